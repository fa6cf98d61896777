# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A mount option is misspelt.
modprobe loop
truncate -s 16M img
mkfs.ext4 -qF img
mkdir m
"$@" mount -t ext4 -o loop,noacls img m
