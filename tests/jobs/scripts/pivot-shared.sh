# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The new root has a shared parent.
mkdir r
mount -t tmpfs r r
mkdir r/old
mount --make-shared .
"$@" pivot_root r r/old
