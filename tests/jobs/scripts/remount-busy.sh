# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A file system is made read-only while a file on it is open for writing.
mkdir m
mount -t tmpfs t m
exec 7>m/f
"$@" mount -o remount,ro m
