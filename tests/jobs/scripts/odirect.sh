# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A direct write has an odd length.
modprobe loop
truncate -s 32M img
mkfs.ext4 -qF img
mkdir m
mount -o loop img m
"$@" dd if=/dev/zero of=m/f bs=1000 count=1 oflag=direct
