# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A file is still open below the mount.
mkdir m
mount -t tmpfs t m
exec 9>m/held
"$@" umount m
