# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A command opens more files at once than its soft limit of 24 allows.
for i in {1..40}; do echo "$i" >"column$i"; done
"$@" prlimit --nofile=24:4096 paste column*
