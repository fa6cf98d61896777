# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# An ext4 volume has free blocks and no free inode.
modprobe loop; truncate -s 16M img; mkfs.ext4 -q -N 32 img; mkdir m; mount -o loop img m
for i in $(seq 100); do { true >"m/f$i"; } 2>/dev/null || break; done
"$@" touch m/new
