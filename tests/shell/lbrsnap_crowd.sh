#!/bin/bash
# lbrsnap: tasks that fail at once are all seen, and each keeps its own story
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_guest
need_lbr

lbrsnap record --deep -o crowd.data -- "${poke[@]}" -c crowd -j 150 -n 4 "${bad_map[@]}"
snapshots crowd --errno EINVAL
lines 595-600 crowd '"comm": "crowd",'
# While a task is preempted within the origins' program, the others on its CPU have no hooks.
lines 150-600 crowd '"comm": "crowd",' "$bad_map_verdict"

# The spare program on system calls is detached when it slows others. What is missed then is counted.
lbrsnap check
if says out 'through tracing_multi'; then
	"${poke[@]}" -n 1000000000 lseek memfd 0 0 &
	bystander=$!
	mkfifo gate
	start busy -v -- "${poke[@]}" -w gate -c crowd -j 150 -n 4 "${bad_map[@]}"
	await says busy.log 'dropping the spare program'
	await_round busy
	: >gate
	ends busy 0
	kill $bystander
	reap $bystander 143
	totals busy.log
	snapshots busy --errno EINVAL
	count_lines busy '"comm": "crowd"'
	((count + lost >= 600)) || fail "$count of 600 are stored, and only $lost counted as lost"
fi

# These two have ids that are equal modulo 128. Each gets a message of its own.
cat >pair <<END
for cpu in 0 1; do
	option=\$([ \$cpu = 0 ] && echo size || echo mode)
	echo \$((20000 + 128 * cpu)) >/proc/sys/kernel/ns_last_pid
	${poke[*]} -C \$cpu -c \$option fsopen s:tmpfs 0 + -n 300 fsconfig 3 1 s:\$option s:bad 0 &
done
wait
END
lbrsnap record --deep -o pair.data -- sh pair
snapshots pair --errno EINVAL
for option in size mode; do
	calls 300 pair $option "\"messages\": \[\"[^\"]*Bad value for '$option'\"\]"
done

# An id for each of these threads on each CPU would not fit a record of a stream's header.
"${poke[@]}" -j 4200 pause &
many=$!
has_all_threads() {
	says "/proc/$many/status" 'Threads:.4201'
}
await has_all_threads
prlimit --nofile=100000 perf lbrsnap record -p $many -o - syscall:chdir -- true >stream.data 2>err
lbrsnap report --json -i - <stream.data
has out '"partial": false'
