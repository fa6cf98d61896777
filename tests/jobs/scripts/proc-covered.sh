# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# proc is mounted in a user namespace while part of the old one is covered.
mount -t tmpfs none /proc/driver
"$@" unshare -Urpf --mount-proc true
