# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A CPU quota is under a millisecond.
g=/sys/fs/cgroup/q$$
echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
mkdir $g
"$@" bash -c "echo 500 100000 >$g/cpu.max"
# A cgroup v1 mount needs the controller back.
rmdir $g
echo -cpu >/sys/fs/cgroup/cgroup.subtree_control
