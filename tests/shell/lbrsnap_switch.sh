#!/bin/bash
# lbrsnap: --switch-output loses nothing, and each file stands alone
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_lbr

# has_dumped NAME N
has_dumped() {
	[ "$(grep -c 'lbrsnap: Dump ' "$1.log")" -ge "$2" ]
}

# read_all NAME: the report of each of its files, in NAME.
read_all() {
	local file

	for file in "$1".data.*; do
		lbrsnap report --json -i "$file"
		cat out
	done >"$1"
	[ ! -e "$1.data" ] || fail "$1.data was left without a time in its name"
	lacks "$1" '"partial": true'
}

sum_of() {
	grep -oE "$2" "$1" | awk '{ sum += $NF } END { print sum + 0 }'
}

# Counts refer to snapshots, and those to text and targets, which each file must hold anew.
start signal --switch-output --summary --max-rate 100 -z --comm app array_map_alloc_check
run 0 "${poke[@]}" -c app -n 3000 "${bad_map[@]}"
kill -USR2 "${recorders[signal]}"
await has_dumped signal 1
await_new_rate signal
run 0 "${poke[@]}" -c app -n 40 "${bad_map[@]}"
stop signal
read_all signal
lines 2 signal '"totals"'
lines 2 signal "$bad_map_verdict"
lines 1 signal '"totals": \{"snapshots": 40, "lost": 0,'
equal "calls and losses" \
	$(($(sum_of signal '"totals": \{"snapshots": [0-9]+') + $(sum_of signal '"lost": [0-9]+'))) 3040
for file in signal.data.*; do
	run 0 perf script -i "$file"
	has out 'app .*lbrsnap:array_map_alloc_check'
done

# The calls go on while the files change.
mkfifo gate
start size --switch-output=200K array_map_alloc_check -- \
	"${poke[@]}" -n 500 "${bad_map[@]}" + -w gate -n 1500 "${bad_map[@]}"
await has_dumped size 1
: >gate
ends size 0
has size.log ' 2000 snapshots, 0 lost; wrote .* to size.data.<timestamp>'
read_all size
lines 2-20 size "$bad_map_verdict"
equal calls "$(sum_of size '"totals": \{"snapshots": [0-9]+')" 2000

start time --switch-output=1s --switch-max-files 2 --comm app array_map_alloc_check
await has_dumped time 2
stop time
equal "the files that are kept" "$(echo time.data.*)" \
	"$(grep -o 'time.data.[0-9]\+' time.log | tail -n 2 | xargs)"

refused 129 "a size such as 100M" record --switch-output=10 map_create
refused 129 'needs --switch-output' record --switch-max-files 2 map_create
refused 255 'not a plain file' record --switch-output -o - map_create
