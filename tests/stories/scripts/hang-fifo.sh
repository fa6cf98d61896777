# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Nobody ever opens a FIFO for writing.
mkfifo jobs.fifo
"$@" timeout 4 cat jobs.fifo
