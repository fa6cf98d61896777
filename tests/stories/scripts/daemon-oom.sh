# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A request takes the daemon over its cgroup's limit, so the client loses its connection.
ip link set lo up; cp /usr/bin/redis-check-rdb redis-server
group=/sys/fs/cgroup/cache$$; echo +memory >/sys/fs/cgroup/cgroup.subtree_control; mkdir $group
echo 40M >$group/memory.max
sh -c "echo \$\$ >$group/cgroup.procs; exec ./redis-server --bind 127.0.0.1 --port 6398 --save ''" >/dev/null &
until redis-cli -p 6398 ping 2>/dev/null | grep -q PONG; do sleep 1; done
"$@" redis-cli -e -p 6398 eval 'return #string.rep("x", 90000000)' 0
