#!/bin/bash
# lbrsnap: kept lines, the heading, --baseline, --oneline and the kernel's messages
# SPDX-License-Identifier: GPL-2.0
# colleagues-bad.data is 'why -z -o FILE' on Intel, with the vmlinux and the source, of:
#
#   env API_TOKEN=hunter2 bash -c 'test -e /tmp/lock.$$; ulimit -n 500; ulimit -Sn 600; cat /run/app.conf'
#
# colleagues-good.data is of the same, in another boot with no PMU, where that file
# is there. In messages.data, remap_file_pages() prints its notice and fails. Then 14 packets find
# the conntrack table full, and 14 of another process are dropped by a rule.
#
# Kept lines belong to a verdict's instructions. If those change, the first must be recorded anew.

data=$(dirname "$(realpath "$0")")/../data
# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
cp "$data"/{views,messages}.data . || skip "the recordings in tests/data are missing"
cp "$data/colleagues-bad.data" bad.data || exit 1
cp "$data/colleagues-good.data" good.data || exit 1
export HOME=$scratch PERF_CONFIG=/dev/null
bare=(--symfs .)

limit_verdict='.causes[] | select(.syscall == "prlimit64") | .verdict |
	[.kind, .file, .line, .condition, .outcome, [.values[].value]]'

# gives WHAT FILTER WANTED: jq's FILTER succeeds on the file out, and prints WANTED.
gives() {
	local found

	found=$(jq -c "$2" out) || fail "$1: jq failed"
	equal "$1" "$found" "$3"
}

# damage FILE SCRIPT: write bad.data to FILE, changed by sed's SCRIPT.
damage() {
	sed "$2" bad.data >"$1" || fail "cannot make $1"
	! cmp -s bad.data "$1" || fail "$2 changes nothing"
}

test_kept_lines() {
	local wanted='["exact","kernel/sys.c",1478,"new_rlim->rlim_cur > new_rlim->rlim_max",true,["0x258","0x1f4"]]'

	lbrsnap report --stdio --all "${bare[@]}" -i bad.data
	has out '^  kernel/sys.c:1478 in do_prlimit\(\)' '^  1479 +return -EINVAL;$' '\^~+ was true$' \
		'new_rlim->rlim_cur = 600, new_rlim->rlim_max = 500' \
		'^  or fs/namei.c:[0-9]+ in [a-z_]+\(\): if '
	equal hints "$(<err)" ''
	lbrsnap report --json "${bare[@]}" -i bad.data
	gives "from a file" "$limit_verdict" "$wanted"
	lbrsnap report --json "${bare[@]}" -i - < <(cat bad.data)
	gives "from a pipe" "$limit_verdict" "$wanted"

	# These need lines that are not kept.
	lbrsnap annotate --stdio "${bare[@]}" -i bad.data
	has err '^No vmlinux was found'
	lbrsnap report --stdio "${bare[@]}" -i views.data
	has err '^No vmlinux was found'
}

# Kept notes are not compressed, and each change keeps their lengths.
test_damaged_lines() {
	damage size.data 's/\x00size=8\x00/\x00size=9\x00/g'
	lbrsnap report --json "${bare[@]}" -i size.data
	gives "a value of nine bytes" "$limit_verdict | [.[1], (.[5] | length < 3)]" \
		'["kernel/sys.c",true]'
	damage elsewhere.data 's/\x00addr=-/\x00addr=1/g'
	lbrsnap report --json "${bare[@]}" -i elsewhere.data
	gives "places at other instructions" '[.causes[].verdict.file] | unique' '[null]'
	has err '^No vmlinux was found'
	damage escape.data 's/\(\x001479=\t*\)return/\1\x1b[2Jrn/'
	lbrsnap report --stdio --all "${bare[@]}" -i escape.data
	has out '^  1479 +\\x1b\[2Jrn -EINVAL;$'
}

test_heading() {
	lbrsnap report --stdio "${bare[@]}" -i bad.data -i good.data
	lines 1 out "^# perf lbrsnap 0.1, command: env 'API_TOKEN=<masked>' bash -c 'test -e "
	lbrsnap report --json "${bare[@]}" -i bad.data -i views.data
	gives JSON '[.recordings[] | [.version, .command[:3]]]' \
		'[["0.1",["env","API_TOKEN=<masked>","bash"]],[null,[]]]'
	[ ! -e "$data/../../debian/changelog" ] || has "$data/../../util/tool_version.h" \
		"\"$(sed -En '1s/.*\((.*)\).*/\1/p' "$data/../../debian/changelog")\""
}

test_baseline() {
	lbrsnap report --stdio "${bare[@]}" -i bad.data --baseline good.data
	has out '^# baseline good.data, 9 causes: it has 12 of these too; 1 is new$' \
		'New: the baseline lacks 1 of these' 'filename="/run/app.conf"'
	lacks out 'lock\.173' EINVAL
	lbrsnap report --json "${bare[@]}" -i bad.data --baseline good.data --sort count
	gives "new causes" '[.main, .causes[0].new_count, .baseline.nr_causes,
		[.causes[].new | select(.)], .causes[0].path_failed_at]' \
		'[0,1,9,[true],"\"/run/app.conf\""]'
	# Without a main cause, a new failure is still its cause's example.
	lbrsnap report --json "${bare[@]}" -i good.data -i bad.data --baseline good.data
	gives "the example" '.causes[0].args | contains("/run/app.conf")' true

	lbrsnap report --json "${bare[@]}" -i bad.data --baseline bad.data
	gives "against itself" '[.main, ([.causes[].new] | unique)]' '[null,[false]]'
	lbrsnap report --json "${bare[@]}" -i bad.data
	gives "with none" '[.baseline, ([.causes[].new] | unique)]' '[null,[null]]'

	refused 255 '^--baseline: cannot open missing: No such file' report -i bad.data --baseline missing
	lines 1 err .
	echo text >text
	refused 255 '^--baseline: text is not a perf recording' report -i bad.data --baseline text
	refused 255 'cannot both be standard input' report -i - --baseline - </dev/null
	head -c 100000 good.data >cut.data || fail "cannot make cut.data"
	lbrsnap report --stdio "${bare[@]}" -i bad.data --baseline cut.data
	has err '^The baseline cut.data is unfinished'
}

test_oneline() {
	lbrsnap script --oneline "${bare[@]}" -i bad.data
	lines 67 out '^\[pid 173\] [a-z0-9]+\(.*\) = -1 E[A-Z]+ \('
	has out '^\[pid 173\] openat\(AT_FDCWD, "/run/app.conf", O_RDONLY\) = -1 ENOENT \(No such file or directory\)  fs/namei.c:1477 exact$' \
		'ENOTTY .*\)  perhaps fs/ioctl.c:52 \(1 of 2\) ambiguous$'
	lbrsnap script --oneline "${bare[@]}" -i views.data
	lines 50 out .
	has out '^\[pid 172\] map_create\(\.\.\.\) = -22 EINVAL \(Invalid argument\)  array_map_alloc_check\+0x9c exact$' \
		'^\[pid 176\] lseek\(\.\.\.\) = -1 ESPIPE \(Illegal seek\)  interrupted$'
	lbrsnap script --oneline "${bare[@]}" -i messages.data
	has out '^\[pid 193\] sendto\(.*\)  in the call at net/netfilter/core.c:637 .*callee$'
	lines 28 out '^\[pid 19[13]\] --- drop NETFILTER_DROP \{UDP 127.0.0.1:[0-9]+ > '
}

test_messages() {
	lbrsnap script --json "${bare[@]}" -i messages.data
	jq -r '"\(.pid) \(.syscall) \(.verdict.messages)"' out >said || fail "jq failed"
	lines 1 said '^190 remap_file_pages \[\]$'
	lines 10 said '^191 sendto \["nf_conntrack: .*table full, dropping packet"\]$'
	lines 4 said '^191 sendto \[".*dropping packet \(logged earlier, now rate-limited\)"\]$'
	lines 14 said '^193 sendto \[\]$'
}

test_stock_perf() {
	if [ ! -x /usr/bin/perf ]; then
		echo "The distribution's perf is not tested, as there is no /usr/bin/perf."
		return
	fi
	run 0 /usr/bin/perf script -F comm,event -i bad.data
	lines 67 out ' lbrsnap:'
}

test_kept_lines
test_damaged_lines
test_heading
test_baseline
test_oneline
test_messages
test_stock_perf
