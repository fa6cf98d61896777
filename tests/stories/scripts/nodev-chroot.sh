# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A chroot's /dev/urandom has the right mode, but lies on a file system that is mounted nodev.
mkdir buildroot; mount -t tmpfs -o nodev,mode=755 none buildroot; mkdir buildroot/dev; mknod -m 666 buildroot/dev/urandom c 1 9
cd buildroot || exit
"$@" dd if=dev/urandom of=seed bs=32 count=1
