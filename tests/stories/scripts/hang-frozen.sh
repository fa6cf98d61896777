# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A write to a frozen file system sleeps uninterruptibly, past its time limit, until the thaw.
modprobe loop; truncate -s 16M img; mkfs.ext4 -q img; mkdir m; mount -o loop img m; fsfreeze -f m
{ until [ -e late ]; do sleep 0.2; done; fsfreeze -u m; } &
# shellcheck disable=SC2016 # for that shell
"$@" sh -c 'touch m/new & until grep -q "^State:.D" /proc/$!/status; do sleep 0.2; done
	sleep 1; kill -ALRM $!; : >late; wait $!'
