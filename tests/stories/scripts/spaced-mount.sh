# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A volume is full, and its mount point has a space in its name, which mountinfo escapes.
mkdir 'my disk'; mount -t tmpfs -o size=64k none 'my disk'
"$@" dd if=/dev/zero of='my disk/data' bs=64k count=3
