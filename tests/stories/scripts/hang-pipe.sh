# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A daemon keeps the pipe of a command substitution open.
cp /bin/sleep lingerer
# shellcheck disable=SC2016 # the inner shell expands it
"$@" timeout 5 sh -c 'out=$(./lingerer 100 & echo started); echo "$out"'
