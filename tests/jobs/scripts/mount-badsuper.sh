# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# An image with no file system is mounted as ext4.
modprobe loop
truncate -s 16M img
mkdir m
"$@" mount -t ext4 -o loop img m
