#!/bin/bash
# lbrsnap: processes, threads, names, users, CPUs and cgroups select calls
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_guest
need_lbr

mkfifo go
bad=(-n 20 "${bad_map[@]}")

# -p takes in new threads and children, -t does not, and neither takes a stranger.
for option in -p -t; do
	"${poke[@]}" -w go -c first "${bad[@]}" + -t thread "${bad[@]}" + \
		-c child -f 2 -n 10 "${bad_map[@]}" >/dev/null &
	pid=$!
	start named "$option" "$pid" array_map_alloc_check
	run 0 "${poke[@]}" -c stranger "${bad[@]}"
	: >go
	ends named 0
	reap "$pid" 0
	snapshots named
	calls 20 named first "\"pid\": $pid, \"tid\": $pid,"
	calls 10-20 named first '"wasted": [01],'
	calls 0 named stranger
	others=$([ "$option" = -p ] && echo 20 || echo 0)
	calls "$others" named thread "\"pid\": $pid,"
	calls "$others" named child
	rm named.log
done

# Every step but one misses one filter. Anyone may make this call, which gives EINVAL.
call=(-n 20 lseek memfd 0 99)
undo() {
	rmdir /sys/fs/cgroup/lbrsnap{/inner,}
}
mkdir -p /sys/fs/cgroup/lbrsnap/inner
start all -G lbrsnap -C 1 --uid nobody --comm worker,a-very-long-name-indeed syscall:lseek
run 0 "${poke[@]}" -C 1 -u 65534 -c worker "${call[@]}"
(
	echo "$BASHPID" >/sys/fs/cgroup/lbrsnap/inner/cgroup.procs
	exec "${poke[@]}" -C 1 -c worker "${call[@]}" + -u 65534 -C 0 "${call[@]}" + \
		-C 1 -c work "${call[@]}" + -c worker2 "${call[@]}" + -c worker "${call[@]}" + \
		-c a-very-long-name-indeed "${call[@]}" + -c a-very-long-nab "${call[@]}"
) >/dev/null
stop all
has all.log ' 40 snapshots, 0 lost'
snapshots all
calls 20 all worker '"cpu": 1,'
calls 20 all a-very-long-nam
calls 10-20 all worker '"wasted": [0-3],' "$bad_whence_verdict"
snapshots all --comms a-very-long-name-indeed
lines 20 all .

# In a PID namespace, ids are that namespace's. The recorder's second thread is number 3.
run 0 unshare --pid --fork --mount-proc \
	perf lbrsnap record -o inside.data array_map_alloc_check -- \
	"${poke[@]}" -c inside "${bad[@]}" + -c child -f 1 "${bad[@]}"
snapshots inside
calls 20 inside inside '"pid": 2, "tid": 2,'
calls 20 inside child '"pid": 4, "tid": 4,'

# The idle tasks all have the id 0.
lbrsnap record -o idle.data --entry --comm swapper/1 --max-events 5 tick_nohz_idle_enter
has err ' 5 snapshots, 0 lost'
snapshots idle
calls 5 idle swapper/1 '"cpu": 1, "pid": 0,'
