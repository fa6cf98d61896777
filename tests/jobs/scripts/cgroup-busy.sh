# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A controller is handed down from a cgroup that has tasks.
g=/sys/fs/cgroup/j$$
echo +memory >/sys/fs/cgroup/cgroup.subtree_control
mkdir $g
sleep 900 &
echo $! >$g/cgroup.procs
"$@" sh -c "echo +memory >$g/cgroup.subtree_control"
kill $!
