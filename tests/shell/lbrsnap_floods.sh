#!/bin/bash
# lbrsnap: why counts a flood of failures, still finds the one that mattered, and leaves no hook
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_lbr

# perl makes every call from the same stack frame. The last failure is thus just like the flood's.
mkdir /run/floods
: >/run/floods/file
cat >search.pl <<'END'
sub search { readlink "/run/floods/missing.$_" for 1 .. shift }
search 1500;
readlink "/run/floods/file";
search 500;
defined readlink "/run/floods/needed" or die "/run/floods/needed: $!\n";
END
run 2 perf lbrsnap why --symfs . -o flood.data -- perl search.pl
if says /sys/kernel/tracing/enabled_functions 'x64_sys_|filename_lookup'; then
	fail "busy functions are still hooked at the prompt"
fi
has err '^perl could not .*/run/floods/needed' '^  Inferred from an earlier call: '
await nothing_attached

causes flood
equal "calls of readlink, by errno" \
	"$(jq -c '[.causes[] | select(.function | test("readlink"))] | group_by(.errno) |
		  map([.[0].errno, (map(.count) | add)])' flood)" '[["EINVAL",1],["ENOENT",2001]]'
(($(jq .totals.only_counted flood) > 500)) || fail "too few were only counted: $(jq -c .totals flood)"
equal "the main cause" "$(jq -c '.causes[.main] | [.errno, .verdict.kind,
	(.verdict.doubts | index("repeat") != null)]' flood)" '["ENOENT","ambiguous",true]'

# The failure of another kind, in the midst of the flood, has its own snapshots.
lbrsnap script --json -i flood.data
lines 1 out '"errno": "EINVAL".*/run/floods/file'
equal "its branches" "$(jq -s 'map(select(.errno == "EINVAL" and (.function | test("readlink"))) |
	.branches | length > 0)' -c out)" '[true]'
lacks out '"kind": "exact".*/run/floods/needed' '/run/floods/needed.*"kind": "exact"'
