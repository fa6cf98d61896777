# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A process has its working directory in a mount.
mkdir m; mount -t tmpfs none m; cp /bin/sleep indexer; (cd m && exec ../indexer 900) & until [ "$(cat /proc/$!/comm)" = indexer ]; do sleep 0.2; done
"$@" umount m
kill $!
