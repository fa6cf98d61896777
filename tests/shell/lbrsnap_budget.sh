#!/bin/bash
# lbrsnap: on a machine with many CPUs, hooks stay within their budget, also behind sleepers
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_guest
need_lbr

kib() {
	awk -v name="$1:" '$1 == name { print $2 }' /proc/meminfo
}

undo() {
	xargs kill <sleepers
}

equal "the possible CPUs" "$(</sys/devices/system/cpu/possible)" 0-31
mkfifo never
before=$(kib VmallocUsed)
share=$(($(kib MemAvailable) / 50))
sleepers=('sleep 2000' 'cat never' 'flock lock flock lock true' 'sleep 2000' 'cat never' 'sleep 2000')
for sleeper in "${sleepers[@]}"; do
	run 2 perf lbrsnap why --symfs . -- sh -c "$sleeper & echo \$! >>sleepers
		until grep -q '^State:.S' /proc/\$!/status; do sleep 0.1; done
		grep VmallocUsed /proc/meminfo >peak; exec ls /nowhere"
	has err ', partly deep' '^ls could not look up /nowhere' \
		'^  (step_into|path_lookupat|walk_component)\+'
	read -r _ during _ <peak
	left=$(($(kib VmallocUsed) - before))
	echo "$sleeper: $((during - before)) KiB during the run, of $share; $left KiB after it"
	((during - before - left <= share)) || fail "the run took $((during - before)) KiB"
	((left <= 32 << 10)) || fail "$left KiB outlive the recorder"
done

# No system call leads to this function but through pointers, so at first it has no hook.
unspoiled moved '"syscall": "mkdir"' \
	run 1 perf lbrsnap why --symfs . --rerun -o moved.data -- mkdir /proc/x
has err 'hooks on [0-9]+ other functions' '^mkdir could not .*ENOENT' '^  proc_lookup_de\+.* exact$'

# load_module() has no hook here. Its message is about its own error, and not about the handler's.
xz -dcf "$(modinfo -n vxlan)" >lonely.ko
run 1 perf lbrsnap why --symfs . -- insmod lonely.ko
has err 'Unknown symbol' '^  (load_module|simplify_symbols)(\.cold)?\+'
