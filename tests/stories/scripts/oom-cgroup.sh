# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# One step of a script outgrows its cgroup's memory limit.
g=/sys/fs/cgroup/small$$; echo +memory >/sys/fs/cgroup/cgroup.subtree_control; mkdir $g; echo 8M >$g/memory.max
"$@" bash -c "echo \$\$ >$g/cgroup.procs; dd if=/dev/zero of=/dev/null bs=32M count=1 || exit"
