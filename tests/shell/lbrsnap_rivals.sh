#!/bin/bash
# lbrsnap: another user of the LBR never makes a verdict wrong
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_guest
need_lbr

start first array_map_alloc_check

# Another lbrsnap with the same filter shares the branch stack.
lbrsnap record -o second.data syscall:lseek -- "${poke[@]}" \
	-c second -n 20 lseek memfd 0 99 + -c shared -n 20 "${bad_map[@]}"
snapshots second
calls 10-20 second second '"wasted": [01],' "$bad_whence_verdict"

run 0 perf record -q -a -N --no-buildid --no-bpf-event --synth no -o /dev/null -j any_call,k -- \
	"${poke[@]}" -c during -n 20 "${bad_map[@]}"
# The first snapshot without branches is how the recorder learns that it must take the LBR back.
for comm in settling after; do
	run 0 "${poke[@]}" -C 0 -c "$comm" -n 10 "${bad_map[@]}" + -C 1 -n 10 "${bad_map[@]}"
	await_round first
done
stop first
snapshots first
calls 10-20 first shared "$bad_map_verdict"
calls 15-20 first after "$bad_map_verdict"
calls 20 first during
calls 20 first settling
grep -E '"comm": "(shared|during|settling|after)"' first |
	grep -oE '"kind": "exact", [^{]*"taken": [a-z]+' | sort -u >verdicts
lines 1 verdicts .
await nothing_attached
