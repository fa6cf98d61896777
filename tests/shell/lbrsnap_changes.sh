#!/bin/bash
# lbrsnap: CPUs, modules and kernel text change during a recording
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_guest
need_lbr

cpu1=/sys/devices/system/cpu/cpu1/online
tracepoint=/sys/kernel/tracing/events/mmap_lock/mmap_lock_released/enable
undo() {
	echo 1 >"$cpu1"
	echo 0 >"$tracepoint"
}

# mincore() of a hole passes that tracepoint after its check has failed.
hole=(-n 20 mincore 4096 4096 b:)
has_event_on_both() {
	[ "$(find "/proc/${recorders[all]}/fd" -lname '*perf_event*' | wc -l)" -gt "$events" ]
}

# Only while a module is there can the recorder save its code.
has_written() {
	lbrsnap script --json -i all.data --comms "$1"
	[ "$(wc -l <out)" = 20 ]
}

echo 0 >"$cpu1"
start all array_map_alloc_check syscall:ioctl syscall:mincore
events=$(find "/proc/${recorders[all]}/fd" -lname '*perf_event*' | wc -l)
echo 1 >"$cpu1"
await has_event_on_both
run 0 "${poke[@]}" -C 1 -c online -n 20 "${bad_map[@]}" + -c unpatched "${hole[@]}"

# While the recorder is held up, the CPU is back but its LBR is not.
kill -STOP "${recorders[all]}"
echo 0 >"$cpu1"
echo 1 >"$cpu1"
run 0 "${poke[@]}" -C 1 -c stale -n 20 "${bad_map[@]}"
kill -CONT "${recorders[all]}"

modprobe dm-mod
run 0 "${poke[@]}" -c module -n 20 ioctl 9 0 0 9</dev/mapper/control
await has_written module
rmmod dm-mod || fail "the module could not be unloaded"

# While a module loads, it is listed before sysfs has its build id. Hiding sysfs draws that out.
mount -t tmpfs none /sys/module
modprobe dm-mod
await_round all
kill -STOP "${recorders[all]}"
umount /sys/module
run 0 "${poke[@]}" -c loading -n 20 ioctl 9 0 0 9</dev/mapper/control
kill -CONT "${recorders[all]}"
await has_written loading
rmmod dm-mod

# This time it is gone before the recorder has had a look.
kill -STOP "${recorders[all]}"
modprobe dm-mod
run 0 "${poke[@]}" -c gone -n 20 ioctl 9 0 0 9</dev/mapper/control
rmmod dm-mod
kill -CONT "${recorders[all]}"

# Only the CPU that patches reports it, and this one has lost its events twice.
echo 0 >/sys/kernel/tracing/tracing_on
taskset -c 1 echo 1 >"$tracepoint"
run 0 "${poke[@]}" -C 1 -c patched "${hole[@]}" + -c back -n 20 "${bad_map[@]}"
taskset -c 1 echo 0 >"$tracepoint"
run 0 "${poke[@]}" -c restored "${hole[@]}"
stop all
has all.log ' 0 lost' 'have no branches: the LBR was stopped'
# lbrsnap_elsewhere.sh looks at the module and the patched text.
keep all.data changes.data

snapshots all --comms online,stale,back,gone
calls 0 all gone 'fit no path|ctl_ioctl'
calls 10-20 all gone 'code that could not be saved'
calls 10-20 all online "$bad_map_verdict"
calls 20 all stale "$no_branches" '"kind": "none"' '\(LBR\) was not running'
calls 10-20 all back "$bad_map_verdict"
