#!/bin/bash
# lbrsnap: each failing call gives a snapshot, and the tracer wastes one entry
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_lbr

# bpf_obj_name_cpy() loops over the map's name, "aaaaaaaaaaaaaa!", and refuses its end.
bad_name=(bpf 0 "$array_map,28/8=0x6161616161616161,36/8=0x21616161616161" 80)

lbrsnap record -o all.data array_map_alloc_check bpf_obj_name_cpy -- "${poke[@]}" \
	-c bulk -n 960 "${bad_map[@]}" + -c good -n 20 "${good_map[@]}" + \
	-c few -n 20 "${bad_map[@]}" + -c loop -n 20 "${bad_name[@]}"
has err "engine lbr, $depth entries" ' 1000 snapshots, 0 lost'
equal mode "$(stat -c %a all.data)" 600
keep all.data "record-${LBRSNAP_GUEST:-native}-$(uname -r).data"

snapshots all --comms good,few,loop
calls 0 all good
calls 20 all few '"function": "array_map_alloc_check", "syscall": null, "errno": "EINVAL"' \
	'"retval": -22, "engine": "lbr"' '"callchain": \["(map_create|__sys_bpf)\+'
calls 10-20 all few "\"wasted\": $few," "$bad_map_verdict" \
	'"branches": \[\{[^}]*"from_symbol": "(array_map_alloc_check|map_create)\+'
calls 20 all loop '"function": "bpf_obj_name_cpy"'
calls 10-20 all loop "\"wasted\": $few," '("from_symbol": "bpf_obj_name_cpy\+.*){6}' \
	'"kind": "exact", [^{]*"symbol": "bpf_obj_name_cpy"'
lacks all '"from": "0x0"'

# A wrong-path entry that was kept would make one path look like several.
if [ -n "${LBRSNAP_GUEST:-}" ]; then
	most=$(sed -nE '/"comm": "few"/ s/.*"branches": \[(([^]]*\]){6}).*/\1/p' all |
	       sort | uniq -c | sort -rn | awk 'NR == 1 { print $1 }')
	[ "${most:-0}" -ge 15 ] || fail "only $most of 20 equal calls have the same branches"
fi
echo "wasted:" "$(grep -o '"wasted": [0-9]*' all | sort | uniq -c)"
