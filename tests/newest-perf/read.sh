#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Both builds must say the same of what record.sh has made, and of the recordings in tests/data.
#
#   read.sh FOLDER OUR-BUILD NEWEST-BUILD

data=$(dirname "$(realpath "$0")")/../data
# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/../shell/lib/lbrsnap.sh"
ours=$2/perf newest=$3/perf vmlinux=$2/vm/6.12/vmlinux

# agree FILE ARG...
agree() {
	local view

	for view in 'script --json --path' 'annotate --stdio' 'report --json'; do
		# shellcheck disable=SC2086 # a view is several words
		run 0 "$ours" lbrsnap $view -f -i "$@"
		mv out expected
		# shellcheck disable=SC2086
		run 0 "$newest" lbrsnap $view -f -i "$@"
		cmp -s expected out || fail "$view of $1 differs:"$'\n'"$(diff expected out | head)"
	done
}

for file in "$data"/*.data; do
	# An empty one has nothing to annotate.
	[[ $file == *-empty.data ]] || agree "$file"
done
for file in "$1"/{ours,newest}-{plain,packed,probe}.data; do
	agree "$file" -k "$vmlinux"
	has out '"snapshots": 20,' "$bad_map_verdict"
	# perf's own commands read it too.
	for perf in "$ours" "$newest"; do
		run 0 "$perf" script -f -i "$file" -F comm,ip,brstack
		lines 20 out '^ *app '
		has out '0xffffffff[0-9a-f]+/0xffffffff'
	done
done
