# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A shell function calls itself without end.
ulimit -c 0
"$@" prlimit --stack=524288 bash -c 'f() { f; }; f'
