#!/bin/bash
# lbrsnap: other branch filters and events, raw records, and entry snapshots
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_lbr

# perf's -vv shows what each event is opened with.
lbrsnap record -vv -o raw.data -j cond,any_ret -e instructions:k --raw array_map_alloc_check -- \
	"${poke[@]}" -c raw -n 20 "${bad_map[@]}"
tr -s ' \n' ' ' <err | sed 's/perf_event_attr:/\n/g' >attrs
has attrs 'PERF_COUNT_HW_INSTRUCTIONS.*BRANCH_STACK.* exclude_user 1 '
refused 255 "^task-clock: .*branch stack.* Leave out -e" \
	record --engine lbr -e task-clock array_map_alloc_check -- true
snapshots raw
calls 10-20 raw raw '"wasted": [1-9],' "$bad_map_verdict" \
	'"tracer_branches": \[.*"to_symbol": "__bpf_prog_enter' \
	'"branches": \[\{[^}]*"to_symbol": "bpf_trampoline'

# At entry every call counts, and the path shows how it got there.
lbrsnap record -o entry.data --entry array_map_alloc_check -- \
	"${poke[@]}" -c entry -n 10 "${bad_map[@]}" + -n 10 "${good_map[@]}"
snapshots entry --path
calls 20 entry entry '"errno": null, "retval": null' '"channel": "event"' \
	'"callchain": \["(map_create|__sys_bpf)\+'
calls 10-20 entry entry '"wasted": [01],' '"branches": \[\{[^}]*"from_symbol": "(map_create|__sys_bpf)\+' \
	'"path": .*"symbol": "(map_create|__sys_bpf)\+[^}]*"recorded": true'
