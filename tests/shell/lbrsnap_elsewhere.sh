#!/bin/bash
# lbrsnap: recordings of other machines and boots are read alone, and merged
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_vmlinux
need_kept sample.data changes.data targets.data packed.data
boots=()
for file in "$LBRSNAP_KEEP"/record-*.data; do
	cp "$file" .
	boots+=("${file##*/}")
done

# As someone who can read neither this kernel nor that one.
if [ "$EUID" = 0 ]; then
	cp "$(command -v perf)" .
	chown -R 65534 .
	run 0 setpriv --reuid 65534 --regid 65534 --clear-groups env HOME="$PWD" \
		./perf lbrsnap report -i sample.data
	chown -R 0 .
else
	lbrsnap report -i sample.data
fi
has out '^EINVAL from map_create\(\), (1[0-9]|20) times.* exact$' \
	'^  array_map_alloc_check\+0x[0-9a-f]+: j[a-z]+ '
lines 1 err 'No vmlinux was found.*-k VMLINUX'
refused 255 'build id' report -i sample.data -k "$(command -v perf)"

# The kernel lay elsewhere in each boot, and the tracer's share differs between the CPUs.
lbrsnap report --json -k "$vmlinux" -i sample.data -i packed.data
place=$(grep -m 1 -oE '"file": "kernel/bpf/arraymap.c", "line": [0-9]+,' out)
has out '"totals": \{"snapshots": 1040,' "\"count\": (9[0-9]{2}|1000), .*$place"
release=$(jq -r '.recordings[0].kernel' out)
inputs=()
for file in "${boots[@]}"; do
	[ "$(stat -c %s "$file")" -lt $(((2 << 20) + 1000 * 1100)) ] || fail "$file is too large"
	if [[ $file = *-"$release".data ]]; then
		inputs+=(-i "$file")
	else
		causes "${file%.data}"
		has "${file%.data}" "\"count\": 9[0-9]{2}, .*$bad_map_verdict"
	fi
done
lbrsnap report --json -k "$vmlinux" "${inputs[@]}"
total=$((${#inputs[@]} * 500))
has out "\"totals\": \\{\"snapshots\": $total,"
lines 1 out '"kind": "exact", '"$place"
equal "the commonest cause" "$(jq --argjson total "$total" '.causes[0] |
	.count > $total * 0.9 and .count == ([.hosts[].count] | add)' out)" true

# The module is gone, and its file's name has a '-' where its own has a '_'.
snapshots targets -k "$vmlinux" --comms module
calls 10-20 targets module '"kind": "exact", "file": "drivers/md/dm-ioctl.c", "line": [0-9]+'
snapshots changes -k "$vmlinux" --comms module,loading
for comm in module loading; do
	calls 10-20 changes "$comm" '"from_symbol": "ctl_ioctl\+[^}]*"file": "drivers/md/dm-ioctl.c"'
done
sed '/"kind": "exact"/d' changes >inexact
lines "$(wc -l <inexact)" inexact '"next": "perf lbrsnap '

# The path takes the jump to the tracepoint for as long as that was in the text.
snapshots changes --path --comms unpatched,patched,restored
traced='"path": .*"symbol": "__mmap_lock_do_trace_released\+'
calls 10-20 changes patched "$traced"
for comm in unpatched restored; do
	calls 10-20 changes "$comm" '"kind": "exact", [^{]*"symbol": "do_mincore"'
	calls 0 changes "$comm" "$traced"
done
