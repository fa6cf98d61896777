#!/bin/bash
# lbrsnap: the probe and exit engines (exclusive)
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_root
need_guest
probes=/sys/kernel/tracing/kprobe_events

# The commonest list of branches within array_map_alloc_check().
path_in() {
	jq -c '[.branches[] | select(.from_symbol | test("^array_map_alloc_check")?) |
		[.from_symbol, .to_symbol]]' "$1" | sort | uniq -c | sort -n | tail -n 1 | cut -c 9-
}

both_engines_find_the_same_path() {
	local engine

	for engine in lbr probe; do
		lbrsnap record --engine "$engine" -o "$engine.data" array_map_alloc_check -- \
			"${poke[@]}" -c app -n 20 "${bad_map[@]}"
		snapshots "$engine"
		calls 10-20 "$engine" app "\"engine\": \"$engine\"" "$bad_map_verdict"
	done
	lines 20 probe '"wasted": 0,' "$bad_map_verdict"
	path_in lbr >path
	has path array_map_alloc_check
	equal "the probes' path" "$(path_in probe)" "$(<path)"
}

options_for_probes_select_them() {
	lbrsnap record --dry-run --depth 1 array_map_alloc_check
	has out 'would be probe'
	lacks err 'no effect'
	lbrsnap record --dry-run --max-probes 9 --entry array_map_alloc_check
	has out 'would be lbr'
	has err 'no effect: the engine lbr'
	lbrsnap record --dry-run --max-probes 9 'syscall:f*'
	has out 'would be lbr'
	lbrsnap record --dry-run --depth 1 --engine exit array_map_alloc_check
	has err 'no effect: the engine exit'
}

no_lbr_is_an_error_only_if_asked_for() {
	refused 255 'has no PMU.*--engine probe' record --engine lbr array_map_alloc_check -- true
}

# The check is behind an indirect call, which only a probe on that call can name.
why_descends() {
	local command job

	perf lbrsnap why --max-probes 40 --comm app map_create >descent 2>&1 &
	job=$!
	await says descent 'engine probe'
	for command in descending ' exact'; do
		await fails_until "$command"
	done
	kill -TERM $job
	reap $job 143 descent
	has descent 'slowing every caller' 'descending into array_map_alloc_check' \
		'next: perf lbrsnap why --max-probes 40 --comm app map_create --also array_map_alloc_check' \
		'EINVAL from map_create.*(arraymap.c|array_map_alloc_check).* exact'
	lines 0 "$probes" lbrsnap
	[ ! -e perf.data ] || fail "'why' left a file"
}

# shellcheck disable=SC2317 # reached through await
fails_until() {
	run 0 "${poke[@]}" -c app -n 5 "${bad_map[@]}"
	says descent "$1"
}

only_a_killed_runs_probes_are_swept() {
	local live

	echo 'p:theirs/probe do_prlimit' >>"$probes"
	start live --comm app array_map_alloc_check
	live=$(grep -c lbrsnap "$probes")
	start killed --comm nobody array_map_alloc_check
	stop killed KILL
	lines $((2 * live)) "$probes" lbrsnap

	lbrsnap record -o every.data -- "${poke[@]}" -c app -n 20 "${bad_map[@]}" + \
		-n 20 prlimit64 0 99 0 b:
	has err 'Removing the probes that a killed' 'engine exit .no usable LBR'
	lines "$live" "$probes" lbrsnap
	stop live
	snapshots live
	calls 20 live app "$bad_map_verdict"
	lines 1 "$probes" .
	has "$probes" theirs
	echo '-:theirs/probe' >>"$probes"
}

# Of the recording that the test before has made with no target.
exit_engine_lists_candidates() {
	causes every --comms app
	lines 1 every '"syscall": "bpf"' '"engine": "exit"' '"count": 20,' '"kind": "ambiguous"' \
		'"next": "perf lbrsnap why (.* )?--deep -- '
	lines 1 every '"syscall": "prlimit64"' '"kind": "ambiguous"' '"symbol": "do_prlimit"' \
		'"from_code": true'
}

if [ "$LBRSNAP_GUEST" = none ]; then
	no_lbr_is_an_error_only_if_asked_for
	why_descends
	only_a_killed_runs_probes_are_swept
	exit_engine_lists_candidates
else
	both_engines_find_the_same_path
	options_for_probes_select_them
fi
