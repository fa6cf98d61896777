# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# User 4006 reaches a hard block quota of 256 KiB on an ext4 volume that has room.
modprobe -a loop quota_v2; truncate -s 16M img; mkfs.ext4 -q -O quota img; mkdir homes; mount -o loop,usrquota img homes
install -d -o 4006 -g 4006 homes/ann; user-quota homes 4006 256; head -c 1M /dev/zero >thesis.pdf
"$@" setpriv --reuid 4006 --regid 4006 --clear-groups cp --sparse=never thesis.pdf homes/ann/
