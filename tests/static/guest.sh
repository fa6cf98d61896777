#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In a guest, with BARE as the root: no library, no debug file and no source is in reach.

# shellcheck source=tests/debuginfo/lib.sh
. "$(dirname "$0")/../debuginfo/lib.sh"
for folder in dev proc sys; do
	mount --rbind "/$folder" "$BARE/$folder"
done
start_debuginfod

bare() {
	run "$1" env -i HOME=/root PATH=/bin /usr/sbin/chroot "$BARE" perf-lbrsnap "${@:2}"
}

bare 0 check
has out 'The default is lbr'
bare 0 list array_map_alloc_check
has out array_map_alloc_check

# 'why' ends with its command's status.
bare 1 why "--debuginfod=$server" -o /tmp/mount.data -- \
	sh -c 'for try in 1 2 3; do mount --make-private /proc/version; done'
has err '^mount could not mount .*EINVAL' "$mount_line.* exact$" "$mount_statement"
grep -m 1 -oE "$mount_line" err >"$BARE/tmp/line"

bare 0 record -z -o /tmp/packed.data path_mount -- sh -c '! mount --make-private /proc/version'
bare 0 script -i /tmp/packed.data
has out 'EINVAL from path_mount'
