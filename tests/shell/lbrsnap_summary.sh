#!/bin/bash
# lbrsnap: --summary stores by path, and counts by process, thread name and second
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_lbr

# counts N ARG...: a report that selects so has that many calls.
counts() {
	causes all "${@:2}"
	has all "\"totals\": \\{\"snapshots\": $1,"
}

now() {
	cut -d ' ' -f 1 /proc/uptime
}

mkfifo go
start all --summary --comm one,two,early,late array_map_alloc_check
run 0 "${poke[@]}" -t one -n 1000 "${bad_map[@]}" + -t two -n 1000 "${bad_map[@]}"
"${poke[@]}" -c early -n 200 "${bad_map[@]}" + -w go -c late -n 200 "${bad_map[@]}" >burst &
pid=$!
await test -s burst
# Counts are kept by the second, so the two bursts must be whole seconds away from this time.
sleep 1.1
between=$(now)
sleep 1.1
: >go
reap "$pid" 0
stop all
totals all.log
[ "$stored" -lt 200 ] || fail "it stored $stored snapshots of 2,400"
counts 2400
counts 1000 --comms one
counts 1000 --comms two
counts 400 --pid "$pid"
counts 200 --pid "$pid" --time "0,$between"
counts 200 --time "$between,"

# The first target's EPERM is not the second one's ENOENT, although their numbers would cancel.
lbrsnap record -o pair.data --summary --engine exit syscall:setpgid syscall:access -- \
	"${poke[@]}" -c app -n 10 setpgid 0 0x7fffffff + -n 30 access s:missing 0
causes pair --comms app
has pair '"errno": "EPERM", .*"count": 10,' '"errno": "ENOENT", .*"count": 30,'
