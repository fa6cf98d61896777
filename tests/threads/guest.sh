#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In a guest with no PMU: the threads of the recorder and of 'why', with the perf in FOLDER built
# for TSan.
#
#   guest.sh FOLDER

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/../shell/lib/lbrsnap.sh"
need_root
poke[0]=$(command -v perf)
PATH=$1:$PATH

# 'why' makes its report in one thread, and reads the function tracer's pages in another. While
# the command waits for a lock, the holder thread looks for the owner. The signal then sets a
# deadline for the report thread.
exec 8>lock
flock 8
env --default-signal perf lbrsnap why --all --symfs . -- sh -c 'mkdir /proc/x; flock lock true' \
	8>&- 2>why.log &
recorders[why]=$!
await says_or_ended $! /proc/locks '-> FLOCK'
await_holder_search
stop why
has why.log 'with a call record'

# Nobody reads the pipe at first, so the record loop blocks, and only the backlog thread can empty
# the ring. That holds under 60 raw events.
mkfifo pipe
exec 9<>pipe
env --default-signal perf lbrsnap record -o - -m 256K --engine exit --comm app array_map_alloc_check \
	>pipe 9>&- 2>held.log &
recorders[held]=$!
await says_or_ended $! held.log 'lbrsnap: engine'
is_blocked() {
	run 0 "${poke[@]}" -c app -n 15 "${bad_map[@]}"
	says_or_ended "${recorders[held]}" "/proc/${recorders[held]}/wchan" pipe_write
}
await is_blocked
for _ in {1..8}; do
	run 0 "${poke[@]}" -c app -n 15 "${bad_map[@]}"
done
cat pipe 9>&- >held.data &
stop held
exec 9>&-
reap $! 0
has held.log ' 0 lost'
