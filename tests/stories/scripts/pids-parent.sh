# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A job's own cgroup has no limit on tasks, but its parent's pids.max is 4.
c=/sys/fs/cgroup; g=$c/tenant$$; had=$(grep -ow pids $c/cgroup.subtree_control)
echo +pids >$c/cgroup.subtree_control; mkdir "$g" "$g/job"; echo +pids >"$g/cgroup.subtree_control"; echo 4 >"$g/pids.max"
"$@" sh -c "echo \$\$ >$g/job/cgroup.procs; for i in 1 2 3 4 5 6; do sleep 500 & done; wait"
echo 1 >"$g/cgroup.kill"; while grep -q 'populated 1' "$g/cgroup.events"; do sleep 0.1; done; rmdir "$g/job" "$g"
[ -n "$had" ] || echo -pids >$c/cgroup.subtree_control
