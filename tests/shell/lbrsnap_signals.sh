#!/bin/bash
# lbrsnap: a signal at any stage leaves a readable file and nothing attached
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_guest
need_lbr

bad=("${poke[@]}" -c app -n 20 "${bad_map[@]}")

# While starting, an earlier recording is not touched.
echo earlier >run.data
launch run array_map_alloc_check
await test -e "/proc/${recorders[run]}/fd/3"
stop run HUP
equal run.data "$(<run.data)" earlier

launch attaching 'syscall:[a-f]*'
await says_or_ended "${recorders[attaching]}" attaching.log 'Attaching: 0 of [0-9]+'
stop attaching INT
lacks attaching.log 'lbrsnap: engine'
await nothing_attached

# The file is whole before the slow detaching begins, so even SIGKILL then does no harm.
start run --comm app 'array_map_*' 'syscall:[a-c]*'
has run.log 'Skipped [0-9]+ of the [0-9]+ functions'
run 0 "${bad[@]}"
kill -TERM "${recorders[run]}"
await says_or_ended "${recorders[run]}" run.log 'Detaching: 0 of'
stop run KILL
causes run
has run '"totals": \{"snapshots": 20, "lost": 0, .*"partial": false'
equal run.data.old "$(<run.data.old)" earlier
await nothing_attached

# With -a the command only sets the time, and is stopped too. The recorder's own polls do not count.
start hup -a --all-returns syscall:poll -- sh -c 'echo $$ >pid; exec sleep 600'
await test -s pid
run 0 "${poke[@]}" -n 20 poll 0 0 0
stop hup HUP
has hup.log ' 20 snapshots, 0 lost'
! kill -0 "$(<pid)" 2>/dev/null || fail "the command outlived the recorder"

# 'why' sums up after a signal.
env --default-signal perf lbrsnap why --comm app array_map_alloc_check >answer 2>why.log &
recorders[why]=$!
await says_or_ended $! why.log 'lbrsnap: engine'
run 0 "${bad[@]}"
stop why
has answer '^ +(1[0-9]|20)  EINVAL from array_map_alloc_check'

# The summary comes before the slow detaching, which a second signal cuts short.
env --default-signal perf lbrsnap why --comm app 'syscall:[a-c]*' >answer 2>twice.log &
recorders[twice]=$!
await says_or_ended $! twice.log 'lbrsnap: engine'
kill -INT $!
await says_or_ended $! twice.log 'Detaching: '
kill -STOP $!
await says "/proc/$!/status" 'State:.T'
has answer '^# 0 snapshots'
progress=$(grep -c '^Detaching' twice.log)
# Two signals within 0.2 s count as one.
sleep 0.3
kill -INT $!
kill -CONT $!
ends twice 130
lines "$progress" twice.log '^Detaching'
await nothing_attached

has_all() {
	causes killed
	says killed '"snapshots": 20,'
}
start killed --comm app array_map_alloc_check
run 0 "${bad[@]}"
await has_all
stop killed KILL
causes killed
has err 'killed.data is unfinished'
has killed '"snapshots": 20, .*"partial": true' "$bad_map_verdict"
await nothing_attached
