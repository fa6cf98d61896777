#!/bin/bash
# lbrsnap: the TUI, driven in tmux from the list to annotate
# SPDX-License-Identifier: GPL-2.0
# lbrsnap_views.sh says what views.data holds.

data=$(dirname "$(realpath "$0")")/../data
# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
command -v tmux >/dev/null || skip "it needs tmux"
command -v python3 >/dev/null || skip "it needs python3"
cp "$data"/{views,views-empty,format-3}.data . || skip "the recordings in tests/data are missing"
export PERF_CONFIG=$scratch/config LC_ALL=C.UTF-8
unset NO_COLOR
: >config

tmux() {
	command tmux -u -S "$scratch/socket" -f /dev/null "$@" || fail "tmux $1 failed"
}

undo() {
	command tmux -S "$scratch/socket" kill-server 2>/dev/null
}

# open COMMAND...: run it in a new 80x24 terminal. All that it writes goes to the file raw too.
sessions=0
open() {
	pane=t$((++sessions)):
	: >raw
	tmux new-session -d -s "${pane%:}" -x 80 -y 24 -c "$scratch" \
		sh -c 'read -r _; TERM=screen "$@"; echo "status $?"; read -r _' - "$@" \; \
		pipe-pane -t "$pane" "cat >>'$scratch/raw'" \; send-keys -t "$pane" Enter
	[ "$sessions" = 1 ] || tmux kill-session -t "t$((sessions - 1))"
}

press() {
	tmux send-keys -t "$pane" "$@"
}

# look screen|cursor REGEX...: do all match the screen, or the row under the cursor?
look() {
	local regex

	tmux capture-pane -p -t "$pane" >screen
	if [ "$1" = cursor ]; then
		tmux capture-pane -p -e -t "$pane" >colors
		sed -nE '/\x1b\[([0-9]+;)*(43|7)m/ { s/\x1b\[[0-9;]*m|[\x0e\x0f]//g; p; q }' colors >cursor
	fi
	for regex in "${@:2}"; do
		grep -qE -e "$regex" "$1" || return
	done
}

# wait_for COMMAND...: keys after a wrong screen would mean nothing, so giving up ends the test.
wait_for() {
	local deadline=$((SECONDS + 180))

	until "$@"; do
		if [ "$SECONDS" -gt "$deadline" ]; then
			fail "gave up waiting for: $*"$'\n'"$(<screen)"
			exit
		fi
		sleep 0.05
	done
}

shows() {
	wait_for look screen "$@"
}

points_at() {
	wait_for look cursor "$@"
}

is_hidden() {
	! look screen "$1"
}

has_rows() {
	look screen && [ "$(grep -cE '^\+ .*%' screen)" = "$1" ]
}

# While a file is read, a preview shows the same rows. Only the finished list has this title.
shows_list() {
	shows '^Snapshots: ' "$@"
}

# quit [KEY...]: leave, by q unless told otherwise. The status must be 0, and raw is then complete.
quit() {
	press "${@:-q}"
	shows '^status [0-9]+'
	has screen '^status 0$'
	wait_for grep -q 'status [0-9]' raw
}

verdict='^> +20 -. +9c:.*je +66 +\[decided, not taken\]'

test_list_to_annotate() {
	open perf lbrsnap report -i views.data
	shows '^Snapshots: 55, Lost: 0, Causes: 8' 'Share +Count +Function +Errno +Kind +Place' \
		'9\.09% +5 +vsock_create +ESOCKTNOSUPPORT +exact' '^ENTER: paths  a: annotate'
	points_at '^\+ 36\.36% +20 +map_create +EINVAL +exact +.*(\+0x9c|:69)'
	wait_for has_rows 8

	press Enter
	shows '^EINVAL from map_create\(\): exact, 20 times in app' '^   map_create\(\):' \
		'^> 1: 100\.00% +20 .*back to the function.s entry' '^     memchr_inv\(\):'
	press H
	points_at '^>- .*\[not taken\]'
	press / 'the first 16' Enter
	shows '^  __sys_bpf\+0x' '^Snapshots: the first 16 of 20' '^29\.838369  app 172/172 \[000\]'

	press a
	shows '^array_map_alloc_check  EINVAL from map_create\(\), path 1/1, step '
	points_at "$verdict"
	press BTab
	points_at '^ +20 \*. +5a:.*je +99 +\[taken\]'
	press Enter
	points_at ' 99: .*andb'
	press ']'
	points_at "$verdict"
	press Tab Tab
	shows '^map_create  '
	points_at '^ +20 \*.*\[taken\]'
	press '<'
	shows '^array_map_alloc_check  '
	press H
	points_at "$verdict"
	press o
	points_at '^> +20 -. +74 c8 +9c:.*je .*\[decided, not taken\]'
	press o O
	points_at '^> +20 -. +[^ 0-9a-f]*je +66 '
	press O O h
	shows 'Next/previous function of the path'
	press Space
	# A resize would close the help too, and the Space would then scroll the listing.
	wait_for is_hidden 'Next/previous function of the path'

	tmux resize-window -t "$pane" -x 60 -y 10
	points_at "$verdict"
	shows '^TAB, shift\+TAB: .* h: help$'
	tmux resize-window -t "$pane" -x 80 -y 24
	shows '^TAB, .* q: back'
	press q
	shows '^EINVAL from map_create\(\): exact'
	press q
	shows '^Snapshots: 55'
}

test_list_keys() {
	press Down +
	shows '^- 21\.82%' 'via __x64_sys_bpf > __sys_bpf > map_create' 'in app \(8\), other \(4\)'
	press t
	shows 'Zoom into other\(174\), which has 4 of these'
	press Down Enter
	shows '^Snapshots: 4, .*Process: other\(174\)' '^\+ 100\.00% +4 +map_create'
	press t
	shows '^Snapshots: 55'

	press / vsock Enter
	shows 'Causes: 1 of 8, Filter: vsock'
	points_at vsock_create
	wait_for has_rows 1
	press a
	points_at '^> +5 -. +4e:.*\[decided, not taken\]'
	press q / 'no such text' Enter
	shows '^No cause has that text'

	press / vil Enter E
	shows 'Causes: 2 of 8' 'in e\\x1b\[2Jvil\\x07'
	press Enter End
	shows '^ESPIPE from lseek.* in e\\x1b\[2Jvil\\x07' '^31\.[0-9]+  e\\x1b\[2Jvil\\x07 176/176'
	press q i
	shows '^# .*engine lbr, 32 entries'
	press q '?'
	shows 'Zoom into one of its processes' 'Kind is how sure that is' 'no check was found'
	press Space
	quit
	lacks raw $'\a' $'\e''\[2Jvil'
}

test_selection() {
	open perf lbrsnap report -i views.data --sort pid --comms other,app --pid 173,174,177,179 \
		--errno EINVAL --time 30.6,
	shows_list 'Causes: 2' 'Count +Process +Function' ' 6 +177:other +lseek'
	points_at ' 4 +174:other +map_create'
	quit
}

# Each file gives the cause a path of its own.
test_two_paths() {
	open perf lbrsnap report -i views.data -i views.data --pid 172
	shows_list
	points_at '100\.00% +40 '
	press Enter Tab
	points_at '^> 2: +50\.00% +20 '
	shows '^Path 2, oldest first'
	press Up Enter
	shows '^> 1: ' '^Path 1, oldest first'
	press Tab / 'memchr_inv()' Enter Down Enter
	shows '^memchr_inv  .*, path 2/2, step '
	quit q q q
}

test_annotate_without_color() {
	open env NO_COLOR=1 perf lbrsnap annotate -i views.data --pid 172
	points_at "$verdict"
	press '>' / memchr_inv Enter
	points_at 'callq +memchr_inv'
	press Enter
	shows '^memchr_inv  '
	press q
	points_at 'callq +memchr_inv'
	lacks colors $'\e''\[([0-9]+;)*[34][0-7]m'
	quit
}

test_text_instead() {
	printf '[tui]\n\treport = off\n' >config
	open env PERF_PAGER='sed s/^/paged:/' perf lbrsnap report -i views.data --pid 172
	shows '^paged:EINVAL from map_create\(\), 20 times' '^status 0'
	open perf lbrsnap report --tui -i views-empty.data
	shows_list 'Causes: 0' 'There are no snapshots to show'
	press Down End Enter a t + E D
	quit
	: >config

	open sh -c 'perf lbrsnap report -i - --pid 172 <views.data'
	shows '^EINVAL from map_create\(\), 20 times' '^status 0'
	open perf lbrsnap report -i missing.data
	shows '^Cannot open missing.data' '^status 255'
}

# The first snapshot of views.data in 10,000 processes, from a CPU that counts cycles.
make_crowd() {
	python3 - views.data crowd.data <<'END'
import ctypes
import struct
import sys
from collections.abc import Iterator

SAMPLE, COMPRESSED = 9, 81
PID, NR_IPS = 24, 56
MISPREDICTED, CYCLES_SHIFT = 1, 4


def records(data: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at < len(data):
        kind, _, size = struct.unpack_from("<IHH", data, at)
        yield kind, data[at:at + size]
        at += size


def unpack(packed: bytes) -> bytes:
    zstd = ctypes.CDLL("libzstd.so.1")
    zstd.ZSTD_createDStream.restype = ctypes.c_void_p
    source, room = ctypes.create_string_buffer(packed), ctypes.create_string_buffer(1 << 24)
    given = (ctypes.c_size_t * 3)(ctypes.addressof(source), len(packed), 0)
    made = (ctypes.c_size_t * 3)(ctypes.addressof(room), len(room), 0)
    stream = ctypes.c_void_p(zstd.ZSTD_createDStream())
    while given[2] < given[1]:
        assert zstd.ZSTD_decompressStream(stream, made, given) >= 0
    return room.raw[:made[2]]


def crowd(record: bytes) -> Iterator[bytes]:
    sample = bytearray(record)
    raw = NR_IPS + 8 + 8 * struct.unpack_from("<Q", sample, NR_IPS)[0]
    stack = raw + 4 + struct.unpack_from("<I", sample, raw)[0]
    for i in range(struct.unpack_from("<Q", sample, stack)[0]):
        struct.pack_into("<Q", sample, stack + 32 + 24 * i, 37 << CYCLES_SHIFT | MISPREDICTED)
    for pid in range(1, 10001):
        struct.pack_into("<II", sample, PID, pid, pid)
        yield bytes(sample)


with open(sys.argv[1], "rb") as original, open(sys.argv[2], "wb") as out:
    whole = original.read()
    start, size = struct.unpack_from("<QQ", whole, 40)
    outer = list(records(whole[start:start + size]))
    inner = list(records(unpack(b"".join(r[8:] for kind, r in outer if kind == COMPRESSED))))
    out.write(b"PERFILE2" + struct.pack("<Q", 16))
    out.writelines(r for kind, r in inner[:-1] if kind != SAMPLE)
    out.writelines(crowd(next(r for kind, r in inner if kind == SAMPLE)))
    out.write(inner[-1][1])
END
}

test_crowd() {
	make_crowd || fail "cannot make crowd.data"
	open perf lbrsnap report -i crowd.data --sort pid
	shows '^Snapshots: 10000, Lost: 0, Causes: 10000'
	lacks screen partial
	press End
	points_at '0\.01% +1 +10000:app +map_create'
	tmux resize-window -t "$pane" -x 70 -y 12
	shows '^ENTER: paths .* q: ?$'
	points_at ' 10000:app '
	tmux resize-window -t "$pane" -x 80 -y 24
	shows '^ENTER: .* q: quit'
	press Enter H
	shows '^EINVAL .* in app \(pid 10000\)' '^ \* .*\[taken, 37 cycles, mispredicted\]'
	press a BTab
	points_at 'je +99 +\[taken, 37 cycles, mispredicted\]'
	quit q q q
}

# A preview is drawn only as a record arrives, so keep the records coming until there is one.
feed_and_look() {
	dd bs=16k count=1 status=none <&6 >&5 || fail "cannot write to the pipe"
	look screen "$@"
}

# The pipe stays open and unfinished, so only a preview can put these rows on the screen.
test_preview() {
	mkfifo slow || fail "cannot make a FIFO"
	open perf lbrsnap report -i slow
	exec 5>slow 6<crowd.data
	shows '^Reading the recording'
	wait_for feed_and_look '^So far, Snapshots: [0-9]+, Causes: 1' \
		'100\.00% +[0-9]+ +map_create +EINVAL +exact'
	cat <&6 >&5 || fail "cannot write to the pipe"
	exec 5>&- 6<&-
	shows '^Snapshots: 10000, Lost: 0, Causes: 1'
	quit
}

# The source is a copy of one file, with an escape sequence and a bell in its conditions.
test_source() {
	local tree=${LBRSNAP_VMLINUX%/*}/source file=kernel/bpf/arraymap.c

	mkdir -p "source/${file%/*}"
	sed 's|&&$|\&\& /* \x1b[2Jx\x07 */|' "$tree/$file" >"source/$file" ||
		fail "no $file in $tree"
	open perf lbrsnap report -f -i "$LBRSNAP_RECORDING" -k "$LBRSNAP_VMLINUX" \
		--source-dir source --errno EINVAL
	shows_list
	points_at 'map_create +EINVAL +exact +.*bpf/arraymap\.c:[0-9]+'
	press +
	shows 'attr->map_flags & BPF_F_PRESERVE_ELEMS' '\\x1b\[2Jx\\x07' ' \^~{37} '
	press Enter H
	points_at "^>. +$file:[0-9]+ +(if \\(attr->map_type|attr->map_flags)"
	press a
	points_at '^> .*\[decided, '
	shows 'arraymap\.c:[0-9]+  .*(BPF_MAP_TYPE_PERF|BPF_F_PRESERVE)'
	press l
	shows "^$file:[0-9]+ *\$"
	press s Home
	shows '! +[0-9a-f]+:.*(callq +bpf_trampoline_|nop)' '\(vmlinux has: callq +__fentry__\)'
	wait_for is_hidden 'arraymap\.c'
	quit q q q
	lacks raw $'\a' $'\e''\[2Jx'
}

test_ending() {
	open perf lbrsnap report -i format-3.data
	shows_list
	points_at 'main +flock'
	shows 'flock was blocked in flock\(\)' 'locked by backup' ' routine '
	press Enter
	shows 'wait in flock\(\)' 'flock was blocked' 'locked by backup' 'exited with status 124'
	press q
	shows 'Causes: 6'
	quit
}

test_list_to_annotate
test_list_keys
test_selection
test_two_paths
test_annotate_without_color
test_text_instead
test_crowd
test_preview
test_ending
if [ -n "${LBRSNAP_RECORDING:-}" ] && [ -n "${LBRSNAP_VMLINUX:-}" ]; then
	test_source
else
	echo "Lines and source are not tested, for lack of LBRSNAP_RECORDING and LBRSNAP_VMLINUX."
fi
