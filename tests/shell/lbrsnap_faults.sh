#!/bin/bash
# lbrsnap: a full disk or ring, a closed pipe, and commands that misbehave
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_guest
need_lbr

undo() {
	umount "$scratch/disk"
}
mkdir disk
mount -t tmpfs -o size=700k none disk
run 255 perf lbrsnap record -o disk/full.data array_map_alloc_check -- \
	"${poke[@]}" -n 2000 "${bad_map[@]}"
has err 'No space left on device. What was written can be read' 'could not be written'
totals err
[ "$stored" -gt 0 ] || fail "nothing was stored before the disk was full"
lbrsnap report --json -i disk/full.data
has err 'full.data is unfinished'
has out "\"snapshots\": $stored, .*\"partial\": true" "$bad_map_verdict"

run 255 bash -o pipefail -c '"$@" | head -c 1000' - \
	perf lbrsnap record -o - array_map_alloc_check -- "${poke[@]}" -n 1000000 "${bad_map[@]}"
has err 'the reader closed the pipe'

# A recorder that is held up cannot empty its ring.
start ring -m 16 --comm app array_map_alloc_check
kill -STOP "${recorders[ring]}"
run 0 "${poke[@]}" -c app -n 500 "${bad_map[@]}"
kill -CONT "${recorders[ring]}"
stop ring TERM
totals ring.log
equal "stored and lost" $((stored + lost)) 500
has ring.log "$lost lost: the buffer was full; raise -m"
causes ring
has ring "\"snapshots\": $stored, \"lost\": $lost, .*\"ring_full\": $lost,"

# What the ring has lost does not count towards --max-events.
start few -m 16 --max-events 100 --comm app array_map_alloc_check
kill -STOP "${recorders[few]}"
run 0 "${poke[@]}" -C 0 -c app -n 500 "${bad_map[@]}"
kill -CONT "${recorders[few]}"
fails_until_it_ends() {
	run 0 "${poke[@]}" -c app -n 50 "${bad_map[@]}"
	says few.log snapshots
}
await fails_until_it_ends
ends few 0
has few.log ' 100 snapshots, [0-9]{3} lost'

# A mistake in the options leaves an earlier recording where it is.
refused 255 "no function that may be probed matches 'nowhere'" \
	record -o few.data --also nowhere array_map_alloc_check -- true
[ ! -e few.data.old ] || fail "few.data was moved"

printf '#!/no/such/interpreter\n' >broken
chmod +x broken
refused 255 "Cannot run './broken': No such file" record array_map_alloc_check -- ./broken

# It ends as its command does.
run 139 perf lbrsnap record -o $'child\e.data' array_map_alloc_check -- \
	"${poke[@]}" -f 1000 "${bad_map[@]}" + -k 11 getpid
has err ' 1000 snapshots, 0 lost; .* to child\\x1b.data'
await nothing_attached
