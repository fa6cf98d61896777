#!/bin/bash
# lbrsnap: a hook or a probe that could not run is no evidence
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_guest
need_lbr

# The array has its element already. Within that operation, the kernel skips programs on kprobes.
exists=("${poke[@]}" "${good_map[@]}" + -c update -n 5 bpf 2 'b:0/4=3,8/8=page,16/8=page,24/8=1' 32)
lbrsnap record --deep=all -o hooks.data -- "${exists[@]}"
has err ' 5 may lack a part: the kernel skipped a hook'
snapshots hooks
calls 5 hooks update '"errno": "EEXIST"'

lbrsnap record --engine probe -o probes.data array_map_update_elem -- "${exists[@]}"
snapshots probes
calls 5 probes update '"errno": "EEXIST"'
calls 0 probes update '"kind": "exact"' '"from_code": false'

# The governor replaces a link while the command fails, after a module has gone.
cat >busy <<END
rmmod dummy
until [ -e enough ]; do
	${poke[*]} -c app -n 20 ${bad_map[*]}
	[ -e begun ] || touch begun
done >/dev/null
END
modprobe dummy
launch governed -v --deep -- sh busy
await test -e begun
"${poke[@]}" -n 1000000000 lseek memfd 0 0 &
await says governed.log 'deep: dropping'
kill $!
reap $! 143
# Some calls must come after the old link has gone.
await_round governed
rm begun
await test -e begun
touch enough
ends governed 0
snapshots governed --comms app --errno EINVAL
jq '[.below[] | select(.function == "array_map_alloc_check")] | length' governed >sightings
has sightings '^1$'
lacks sightings '^[2-9]'
# Only the call that was under way as the old link went can have lost its hook.
lines 0-1 sightings '^0$'
# The new link has a program of its own, whose branches are trimmed like the old one's.
jq '.below[] | select(.function == "array_map_alloc_check") | .branches[0].from_symbol' governed >newest
has newest array_map_alloc_check
lines 0-2 newest '^null$'
