#!/bin/bash
# lbrsnap: unmodified perf reads the recordings
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_vmlinux
need_kept sample.data pipe.data packed.data changes.data

# Ours stands for 6.12: its reader is not changed.
for perf in /usr/bin/perf "$(command -v perf)"; do
	[ -x "$perf" ] || skip "it needs the distribution's perf"
	"$perf" version

	run 0 "$perf" evlist -v -i sample.data
	has out 'map_create__exit: .*CALLCHAIN.*BRANCH_STACK.*branch_sample_type: KERNEL\|COND'
	run 0 "$perf" buildid-list -i sample.data
	has out "^$("$perf" buildid-list -i "$vmlinux") \\[kernel.kallsyms\\]"
	run 0 "$perf" report -b --stdio -k "$vmlinux" -i sample.data
	has out '% +app +.*\[k\] array_map_alloc_check +\[k\] array_map_alloc_check'
	run 0 "$perf" script -k "$vmlinux" -i sample.data
	lines 20 out '^ *app .*map_create__exit: .*retval=-22'
	lines 40 out ' __sys_bpf\+0x'

	run 0 "$perf" script -F brstacksym -k "$vmlinux" -i packed.data
	lines 500-1000 out 'array_map_alloc_check\+0x[0-9a-f]+/array_map_alloc_check\+0x'
	run 0 "$perf" script -F comm,event -i - <pipe.data
	lines 200 out '^ *app +lbrsnap:array_map_alloc_check__exit'

	# These come from a CPU that was offline when the header was written.
	run 0 "$perf" script --show-task-events -F comm,cpu -i changes.data
	has out '\[001\] +PERF_RECORD_COMM: patched:'
done
