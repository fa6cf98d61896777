#!/bin/bash
# lbrsnap: --summary, --max-rate, compression and pipes keep exact counts
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_lbr

lbrsnap record -o summary.data --summary array_map_alloc_check -- \
	"${poke[@]}" -n 10000 "${bad_map[@]}" + -n 100 bpf 0 "$array_map,8/4=0x80000000" 80
totals err
[ "$stored" -lt 500 ] || fail "--summary stored $stored snapshots"
causes summary
has summary '"totals": \{"snapshots": 10100, "lost": 0,' \
	'"errno": "EINVAL", .*"count": (9[0-9]{3}|10000), .*'"$bad_map_verdict" \
	'"errno": "E2BIG", .*"count": ([89][0-9]|100),'

# Two processes at once, through a ring that fills many times over.
lbrsnap record -o both.data -m 512K array_map_alloc_check -- \
	sh -c '"$@" & "$@" && wait $!' - "${poke[@]}" -c app -n 1000 "${bad_map[@]}"
totals err
equal "stored and lost" $((stored + lost)) 2000
snapshots both
grep -o '"time": [0-9]*' both | sort -c -n -k 2 || fail "snapshots are out of order"

began=$SECONDS
start rate --max-rate 10 --comm app array_map_alloc_check
run 0 "${poke[@]}" -c app -n 500 "${bad_map[@]}"
await_new_rate rate
run 0 "${poke[@]}" -c app -n 500 "${bad_map[@]}"
stop rate
totals rate.log
equal "stored and lost" $((stored + lost)) 1000
has rate.log "$lost lost: over --max-rate"
snapshots rate
lines "20-$((10 * (SECONDS - began + 1)))" rate '"comm": "app",'
calls "10-$stored" rate app '"wasted": [01],' "$bad_map_verdict"

# The command's output must stay out of the pipe.
perf lbrsnap record -o - -z array_map_alloc_check -- \
	"${poke[@]}" -c app -n 200 "${bad_map[@]}" 2>log | tee pipe.data |
	perf lbrsnap report --json -i - >out 2>err
equal "statuses" "${PIPESTATUS[*]}" '0 0 0'
has log '^EINVAL$' ' 200 snapshots, 0 lost'
has out '"snapshots": 200, "lost": 0, .*"partial": false' "$bad_map_verdict"
keep pipe.data

lbrsnap record -o packed.data -z array_map_alloc_check -- \
	"${poke[@]}" -c app -n 1000 "${bad_map[@]}"
[ "$(stat -c %s packed.data)" -lt 400000 ] || fail "-z did not compress: $(<err)"
keep packed.data
