# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# An ext4 volume's only free blocks are those reserved for root, and an ordinary user writes.
modprobe loop; truncate -s 8M img; mkfs.ext4 -q -m 40 img; mkdir uploads; mount -o loop img uploads; chmod 777 uploads
fallocate -l 4M uploads/old
"$@" setpriv --reuid 4005 --regid 4005 --clear-groups dd if=/dev/zero of=uploads/video bs=64k count=16
