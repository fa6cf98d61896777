#!/bin/bash
# lbrsnap: old, damaged, foreign and mismatched recordings
# SPDX-License-Identifier: GPL-2.0

data=$(dirname "$(realpath "$0")")/../data/format-1.data
# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"

cp "$data" good || skip "it needs $data"
command -v jq python3 >/dev/null || skip "it needs jq and python3"
# Keep a vmlinux that happens to match from being found.
export HOME=$scratch PERF_BUILDID_DIR=$scratch

# number FILE OFFSET BYTES
number() {
	od -An -t "u$3" -j "$2" -N "$3" "$1" | tr -d ' '
}

# offset FILE REGEX: of its first match.
offset() {
	grep -boaP -m 1 "$2" "$1" | head -n 1 | cut -d : -f 1
}

# spoil OFFSET BYTES [FILE]: make the file bad, a copy with those bytes, as printf's %b reads them.
spoil() {
	cp "${3:-good}" bad
	printf %b "$2" | dd of=bad bs=1 seek="$1" conv=notrunc status=none
}

# capped STATUS ARG...: under a cap on memory and CPU time.
capped() {
	run "$1" prlimit --as=$((1 << 30)) --cpu=10 perf lbrsnap "${@:2}"
}

unreadable() {
	capped 255 report -i "$1"
	has err "$2"
	equal "output" "$(<out)" ''
}

# partial SNAPSHOTS REGEX: of the file bad.
partial() {
	capped 0 report --json -i bad
	has err "^Partial result: bad .*$2"
	equal "totals" "$(jq -c '.totals | [.snapshots, .partial]' out)" "[$1,true]"
}

start=$(number good 40 8)
end=$((start + $(number good 48 8)))
# The first record of each type.
declare -A first
for ((at = start; at < end; at += $(number good $((at + 6)) 2))); do
	type=$(number good "$at" 4)
	[ "$type" != 20 ] || type=note$(number good $((at + 20)) 4)
	: "${first[$type]:=$at}"
done
sample=${first[9]} huge='\xff\xff\xff\xff\xff\xff\xff\x7f'

test_format_1() {
	lbrsnap report --json -i good
	equal "totals" "$(jq -c '.totals | [.snapshots, .lost, .partial]' out)" '[3,0,false]'
	equal "causes" "$(jq -c '.causes[] | [.function, .errno, .retval, .count, .via[-1]]' out)" \
		'["array_map_alloc_check","EINVAL",-22,3,"map_create"]'
	equal "verdict" "$(jq -c '.causes[].verdict | [.kind, .symbol, .offset, .taken]' out)" \
		'["exact","array_map_alloc_check",156,false]'
	lbrsnap script --json -i - <good
	lines 3 out '"pid": 173, "tid": 173, "comm": "app"' '"wasted": 1,' '\.map_flags = 2048' \
		'"branches": \[\{[^}]*"from_symbol": "array_map_alloc_check\+0x5a"'
	run 0 perf script -i good -F comm,event
	lines 3 out '^ *app +lbrsnap:array_map_alloc_check'
}

# From: record -z --deep --args --errno EINVAL -- ip link set v0 mtu 70000
test_format_2() {
	cp "${data%/*}/format-2.data" two.data
	causes two
	equal "totals" "$(jq -c '[.recordings[0].format, .totals.snapshots, .totals.partial]' two)" \
		'[2,5,false]'
	equal "the main cause" "$(jq -c '.causes[.main] | [.channel, .request, .errno] +
		(.verdict | [.kind, .symbol] + .messages)' two)" \
		'["netlink","RTM_NEWLINK","EINVAL","exact","dev_set_mtu_ext","mtu greater than device maximum"]'
	snapshots two
	equal "its chain" "$(jq -r 'select(.channel == "netlink") | [.chain[].function] | join(" ")' two)" \
		'dev_set_mtu_ext do_setlink __rtnl_newlink rtnl_newlink rtnetlink_rcv_msg'
}

# From: record -z --args -- timeout 2 flock app.lock true
test_format_3() {
	cp "${data%/*}/format-3.data" three.data
	causes three
	equal "totals" "$(jq -c '[.recordings[0].format, .totals.snapshots, .main_is_sure]' three)" \
		'[3,8,true]'
	equal "the main cause" "$(jq -c '.causes[.main] | [.channel, .syscall, .facts[0], .ending[0]]' three)" \
		'["wait","flock","It waited for a lock on /run/app/app.lock, which is locked by backup (pid 173).","flock (pid 179) got SIGTERM. It was sent by timeout (pid 177)."]'
	snapshots three
	calls 1 three flock '"channel": "signal", "request": "SIGTERM"'
	lbrsnap annotate --stdio -i three.data
	lbrsnap report --dot -i three.data
}

test_foreign() {
	unreadable missing "Cannot open missing: No such file.* name a file with -i"
	unreadable . 'Cannot read \.: Is a directory'
	: >empty
	unreadable empty 'empty is empty'
	unreadable /dev/zero 'is not a perf recording'
	echo 'PERFILE is not enough' >text
	unreadable text 'text is not a perf recording'
	printf 'PERFILE2\20\0\0\0\0\0\0\0\11\0\0\0\0\0\20\0sample..' >other
	unreadable other 'other holds no recording of perf lbrsnap'
	spoil "$(offset good version=0x1)" version=0x7
	unreadable bad 'bad has format version 7, and this perf lbrsnap reads up to [0-9]'
}

# The unit suite cuts a smaller file at every byte.
test_cuts() {
	local size

	for size in 1 8 103 $((start - 1)) "$start" $((start + 30)); do
		head -c "$size" good >bad
		unreadable bad 'Make a recording|record it again'
	done
	for size in $(seq "${first[note2]}" 2999 "$sample") $((sample + 9)); do
		head -c "$size" good >bad
		partial 0 'cut short'
	done
	head -c $((end - 1)) good >bad
	partial 3 'cut short'
	# As a recorder that was killed leaves it.
	head -c "${first[note7]}" good >killed
	spoil 48 '\0\0\0\0\0\0\0\0' killed
	partial 3 'is unfinished, as when the recorder is killed'
}

test_merges() {
	local inputs=()

	: >empty
	capped 0 report --stdio -i empty -i good -i empty -i good -i empty
	lines 1 out '^# 2 recordings from .*: engine lbr'
	has out '^# 6 snapshots'
	lines 3 <(cat out err) '^Partial result: empty is empty, and was left out'
	capped 255 report -i empty -i empty
	has err 'empty is empty'

	for ((i = 0; i < 1500; i++)); do
		inputs+=(-i good)
	done
	run 0 prlimit --data=$((300 << 20)) perf lbrsnap report --stdio "${inputs[@]}"
	lines 1 out '^# .*Linux '
	has out '^# 1500 recordings from ' '^# 4500 snapshots'
}

test_sizes() {
	local raw=$((sample + 64 + 8 * $(number good $((sample + 56)) 8)))
	local branches=$((raw + 4 + $(number good "$raw" 4)))

	spoil 40 "$huge"
	unreadable bad 'it ends before its records begin'
	spoil 48 "$huge"
	partial 3 'damaged'
	spoil $((sample + 6)) '\0\0'
	partial 0 "at byte $sample \(a record has an impossible size"
	for at in $((sample + 56)) "$raw" "$branches"; do
		spoil "$at" "$huge"
		partial 0 'a snapshot has impossible sizes'
	done
	spoil $((raw + 4 + 32)) '\xff\xff'
	partial 0 'a snapshot is invalid'
	spoil $((first[note2] + 16)) '\xff\xff'
	partial 0 'a note is larger than its record'
	spoil $((first[note3] + 32)) '\xff\xff\xff\xff\x01'
	partial 0 'a function is invalid'
}

# Every byte but 0, in each kind of name.
test_names() {
	python3 - <<'EOF' || fail "a name broke the output"
import json, subprocess
good = open("good", "rb").read()
for old in b"app\0" + bytes(8), b"map_alloc_check", b"deb12-cloud-amd64", b".map_type = 2,.key":
    size = len(old)
    assert old in good
    for new in [bytes(range(1, 256))[i:i + size] for i in range(0, 255, size)] + [b"$(>ran)`>ran`"]:
        open("bad", "wb").write(good.replace(old, new[:size].ljust(size, b"\\")))
        for view in ["report", "--json"], ["script", "--json"], ["report", "--stdio"]:
            run = subprocess.run(["perf", "lbrsnap", *view, "-i", "bad"], capture_output=True)
            text = (run.stdout + run.stderr).decode()
            assert run.returncode == 0 and run.stdout, (new, view, text)
            assert all(c == "\n" or " " <= c < "\x7f" or c >= "\xa0" for c in text), (new, view)
            if "--json" in view:
                for value in run.stdout.splitlines() if "script" in view else [run.stdout]:
                    json.loads(value)
EOF
	[ ! -e ran ] || fail "a name reached a shell"
}

# Debian sets DEBUGINFOD_URLS for everyone, which perf does not take as consent.
test_no_network() {
	python3 - <<'EOF' || fail "report asked a debuginfod server"
import os, select, socket, subprocess
server = socket.create_server(("127.0.0.1", 0))
os.environ["DEBUGINFOD_URLS"] = "http://127.0.0.1:%d" % server.getsockname()[1]
subprocess.run(["perf", "lbrsnap", "report", "-i", "good"], capture_output=True, check=True)
assert not select.select([server], [], [], 0)[0]
EOF
}

test_notices() {
	spoil $(($(offset good build_id=) + 9)) 00000000
	lbrsnap report -i bad
	has err '^No vmlinux was found'
	lbrsnap report -q -i bad
	equal "notices under -q" "$(<err)" ''

	# A pager gets both streams.
	head -c $((end - 1)) good >bad
	perf lbrsnap script -q -i bad 2>&1 | tail -n 1 >last
	has last '^Partial result: bad '
}

test_wrong_kernel() {
	refused 255 'Cannot read text: .* -k takes the uncompressed vmlinux' report -i good -k text
	refused 255 'has no debug information' report -i good -k "$BASH"
	refused 255 '--source-dir: text is not a directory' report -i good --source-dir text
	if [ ! -e "${LBRSNAP_RECORDING:-}" ] || [ ! -e "${LBRSNAP_VMLINUX:-}" ]; then
		echo "Not tried: a wrong vmlinux or source, which need what tests/run provides"
		return
	fi

	local report=(report --stdio -k "$LBRSNAP_VMLINUX") statement=BPF_F_PRESERVE_ELEMS

	run 255 prlimit --as=150000000 perf lbrsnap "${report[@]}" -i "$LBRSNAP_RECORDING"
	has err 'not enough memory to read .*vmlinux'

	spoil $(($(offset "$LBRSNAP_RECORDING" build_id=) + 9)) 00000000 "$LBRSNAP_RECORDING"
	refused 255 'has build id .*, with build id 00000000' "${report[@]}" -i bad

	report+=(-i "$LBRSNAP_RECORDING")
	lbrsnap "${report[@]}"
	has out 'kernel/bpf/arraymap.c:[0-9]+' "$statement" '^ {14}\^~{37} was true$'
	lbrsnap report --json -k "$LBRSNAP_VMLINUX" -i "$LBRSNAP_RECORDING"
	has out "\"column\": 6, \"condition\": \"attr->map_flags & $statement\""
	mkdir -p tree/kernel/bpf
	yes "wrong(text);" | head -n 9000 >tree/kernel/bpf/arraymap.c
	lbrsnap "${report[@]}" --source-dir tree
	has out 'kernel/bpf/arraymap.c:[0-9]+'
	lacks out 'wrong\(text' "$statement"
	printf '\nVERSION = 5\nPATCHLEVEL = 4\nSUBLEVEL = 3\n' >tree/Makefile
	lbrsnap "${report[@]}" --source-dir tree
	has err 'tree holds Linux 5.4.3, but the recording is of 6'
}

test_format_1
test_format_2
test_format_3
test_foreign
test_cuts
test_merges
test_sizes
test_names
test_no_network
test_notices
test_wrong_kernel
