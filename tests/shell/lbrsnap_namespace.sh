#!/bin/bash
# lbrsnap: a PID namespace that ends under a recorder does not hang the machine
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_guest

# Where the kernel has that hazard the recorder refuses to start. Elsewhere it is killed.
run 0 timeout 200 unshare -pf --mount-proc bash -c '
	perf lbrsnap record -a -o inside.data array_map_alloc_check 2>inside.log &
	until grep -qE "lbrsnap: engine|deadlock" inside.log; do sleep 0.5; done'
lbrsnap check
if grep -qw tasks_rcu_exit_srcu /proc/kallsyms; then
	has inside.log 'would deadlock if this PID namespace ended'
	has out 'PID namespace'
else
	has inside.log 'lbrsnap: engine'
fi
await nothing_attached
