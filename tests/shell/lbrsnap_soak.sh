#!/bin/bash
# lbrsnap: memory stays flat while processes, static keys, modules and BPF programs come and go
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_guest
need_lbr

tracepoint=/sys/kernel/tracing/events/mmap_lock/mmap_lock_released/enable
undo() {
	echo 0 >"$tracepoint"
}
echo 0 >/sys/kernel/tracing/tracing_on

rounds=12 processes=250 switches=20 programs=500
# Each child makes all of these calls. The first passes the tracepoint's static key.
# shellcheck disable=SC2054 # the commas are the workload's
nine_ways=(mincore 4096 4096 b: , "${bad_map[@]}" , close 999 , lseek memfd 0 99 ,
	   kill 0x7fffffff 0 , getpgid 0x7fffffff , access s:missing 0 , dup3 0 0 0 , munmap 1 1)
calls_a_round=$((processes * 9 + switches * 10))

churn() {
	run 0 "${poke[@]}" -c app -f "$processes" "${nine_ways[@]}"
	for ((i = 0; i < switches; i++)); do
		echo $((1 - i % 2)) >"$tracepoint"
		run 0 "${poke[@]}" -c keys -n 10 mincore 4096 4096 b:
	done
	run 0 "${poke[@]}" -p "$programs" getpid
	modprobe dm-mod
	await_round soak
	rmmod dm-mod
}

heap() {
	awk '$1 == "RssAnon:" { print $2 }' "/proc/${recorders[soak]}/status"
}

kernel_counts_nothing() {
	run 0 bpftool --json map dump name repeats
	[ "$(<out)" = '[]' ]
}

start soak --summary -a --comm app,keys
for ((round = 1; round <= rounds; round++)); do
	churn
	[ "$round" != $((rounds / 3)) ] || early=$(heap)
	echo "round $round: $(heap) KiB in memory, $(stat -c %s soak.data) bytes in the file"
done
late=$(heap)
[ "$late" -le $((early + early / 20)) ] || fail "the heap grew from $early KiB to $late"
await kernel_counts_nothing
stop soak
cat soak.log

totals soak.log
says soak.log '([0-9]+) more counted' && counted=${BASH_REMATCH[1]}
equal "stored, counted and lost" $((stored + counted + lost)) $((rounds * calls_a_round))
[ "$stored" -le 2000 ] || fail "it stored $stored snapshots"
causes soak
has soak "\"totals\": \\{\"snapshots\": $((stored + counted)), \"lost\": $lost, .*\"partial\": false"
causes soak --comms keys
has soak '"count": 2[0-9]{3}, .*"kind": "exact", [^{]*"symbol": "do_mincore"'

# The kernel's table holds 32,768 counts. While the recorder is stopped, nothing empties it.
names=35000
start full --summary -m 16M -p $$ --errno ESRCH syscall:kill
kill -STOP "${recorders[full]}"
for ((i = 0; i < names; i++)); do
	echo -n "name$i" >/proc/self/comm
	! kill -0 2147483647 || fail "there is such a process"
done 2>/dev/null
kill -CONT "${recorders[full]}"
stop full
has full.log "[0-9]+ were stored and not only counted: the kernel's table of repeats was full"
causes full
has full "\"totals\": \\{\"snapshots\": $names, \"lost\": 0,"
