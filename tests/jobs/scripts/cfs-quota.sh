# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A cgroup v1 child asks for more CPU than its parent has.
mkdir c
mount -t cgroup -o cpu none c
g=c/pod$$
mkdir -p $g/ctr
echo 7000 >$g/cpu.cfs_quota_us
"$@" bash -c "echo 7300 >$g/ctr/cpu.cfs_quota_us"
