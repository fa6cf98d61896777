# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A swap file on ext4 has a hole, though it has as many blocks as its size needs.
modprobe loop
truncate -s 32M img
mkfs.ext4 -q -b 4096 img
mkdir m
mount -o loop img m
dd if=/dev/zero of=m/swap bs=1M count=4 status=none
chmod 600 m/swap
mkswap -q m/swap
fallocate -p -o 1M -l 64K m/swap
fallocate -n -o 4M -l 128K m/swap
"$@" swapon m/swap
