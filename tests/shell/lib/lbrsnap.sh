# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # the variables are for the tests
# What the lbrsnap shell tests share. A test runs in a scratch folder, goes on
# after a failed assertion, and fails at its end. tests/run sets these:
#
#   LBRSNAP_GUEST    the emulated CPU's name, in a guest that may be disturbed
#   LBRSNAP_EARLY    not empty, if its kernel should have early snapshots
#   LBRSNAP_KEEP     a folder for recordings that a test on the host will read
#   LBRSNAP_LIVEPATCH  a module that makes getrusage() fail, if the kernel has one
#   LBRSNAP_VMLINUX  the kernel's image. Lines are slow in a guest, so there it is
#                    not in its usual place
#
# A command that fails fails the test, unless the test looks at its status.
#
# An interrupt overwrites about one branch stack in a thousand. Only calls() and
# unspoiled() allow for that, and they print a "Note:" when they do.

set -uE -o pipefail
export LC_ALL=C PERF_PAGER=cat

failures=0
scratch=$(mktemp -d "${TMPDIR:-/tmp}/lbrsnap-test.XXXXXX") || exit 1
cd "$scratch" || exit 1

# The workload, and calls for it. tests/workloads/lbrsnap.c has the syntax.
poke=(perf test -w lbrsnap --)
array_map=b:0/4=2,4/4=4,8/4=8,12/4=1
good_map=(bpf 0 "$array_map" 80)
# EINVAL, from array_map_alloc_check()'s test of BPF_F_PRESERVE_ELEMS.
bad_map=(bpf 0 "$array_map,16/4=2048" 80)
# Regexes for that verdict, and for a snapshot without branches.
bad_map_verdict='"kind": "exact", [^{]*"symbol": "array_map_alloc_check", .*"from_code": false'
no_branches='"branches": \[\]'
# A regex for a snapshot with an interrupt or a context switch in a branch stack. With deep tracing
# the verdict then falls back on other evidence, and only the branches show what happened.
interrupted='"kind": "interrupted"|"from_symbol": "(error_return|irqentry_exit|__irq_exit_rcu'
interrupted+='|perf_pmu_sched_task|finish_task_switch)'
# The most entries of a branch stack that the tracer's own code takes. In Linux 6.18,
# __bpf_prog_enter_recur() has two taken branches, and Skylake may give the newest twice.
few='[01]'
[[ $(uname -r) != 6.18.* && ${LBRSNAP_GUEST:-} != intel-repeat ]] || few='[0-2]'
# The verdict on lseek() with a whence of 99.
bad_whence_verdict='"kind": "exact", [^{]*"symbol": "(ksys|__x64_sys)_lseek"'

# A test that changes the machine defines this anew.
undo() {
	:
}

clean_up() {
	local status=$? job

	trap - ERR
	for job in $(jobs -p); do
		kill -KILL "$job" 2>/dev/null
	done
	undo
	[ -z "${loaded_dm_mod:-}" ] || [ ! -e /sys/module/dm_mod ] || rmmod dm-mod
	cd / && rm -rf "$scratch"
	exit $((failures ? 1 : status))
}
trap clean_up EXIT
trap 'exit 1' INT TERM
# A subshell cannot count a failure, so it is left to the shell that gets its status. 141 is SIGPIPE,
# as in 'yes | head'.
on_error() {
	((BASH_SUBSHELL || $1 == 141)) || fail "status $1 from: $2"
}
trap 'on_error $? "$BASH_COMMAND"' ERR

skip() {
	echo "Skipped: $*"
	exit 2
}

# The place named is the outermost one: the line of the test.
fail() {
	echo "${0##*/}:${BASH_LINENO[-2]}: $*"
	failures=$((failures + 1))
}

# Say what a test has allowed for. tests/run shows it even if the test passes.
note() {
	echo "Note: ${0##*/}:${BASH_LINENO[-2]}: $*"
}

need_root() {
	[ "$EUID" = 0 ] || skip "it needs root"
	[ -e /sys/kernel/btf/vmlinux ] || skip "the kernel has no BTF"
}

# Sets depth.
need_lbr() {
	local caps

	need_root
	for caps in /sys/bus/event_source/devices/cpu{,_core}/caps/branches; do
		[ -e "$caps" ] && read -r depth <"$caps" && [ "$depth" -gt 0 ] && return
	done
	skip "this machine has no LBR"
}

need_guest() {
	[ -n "${LBRSNAP_GUEST:-}" ] || skip "it disturbs the machine, so only tests/run runs it"
}

# With ORC, a hook at a function's exit gets no call chain on these, so the recorder does without.
origins_lack_chains() {
	[[ $(uname -r) == 6.1[4-7].* ]]
}

# A module to trace, until the test ends.
need_dm_mod() {
	modprobe dm-mod || skip "it needs the module dm-mod"
	loaded_dm_mod=1
}

# Sets vmlinux.
need_vmlinux() {
	vmlinux=${LBRSNAP_VMLINUX:-/usr/lib/debug/boot/vmlinux-$(uname -r)}
	[ -e "$vmlinux" ] || skip "it needs $vmlinux"
}

# keep FILE [NAME]
keep() {
	[ -z "${LBRSNAP_KEEP:-}" ] || cp "$1" "$LBRSNAP_KEEP/${2:-$1}"
}

# need_kept FILE...: copy them here.
need_kept() {
	local file

	for file; do
		cp "${LBRSNAP_KEEP:-/nonexistent}/$file" . 2>/dev/null ||
			skip "it reads $file, which a guest of tests/run records"
	done
}

# run STATUS COMMAND...: it must end so. Its output is in the files out and err.
run() {
	local wanted=$1 status=0

	shift
	"$@" >out 2>err || status=$?
	[ "$status" = "$wanted" ] || fail "status $status, not $wanted, from: $*"$'\n'"$(<err)"
}

# lbrsnap ARG...: it must succeed.
lbrsnap() {
	run 0 perf lbrsnap "$@"
}

# has FILE REGEX...: each matches some line.
has() {
	local file=$1 regex

	shift
	for regex; do
		count_lines "$file" "$regex"
		[ "$count" -gt 0 ] || fail "nothing matches '$regex' in:"$'\n'"$(excerpt "$file")"
	done
}

# lacks FILE REGEX...: none matches any line.
lacks() {
	local file=$1 regex

	shift
	for regex; do
		lines 0 "$file" "$regex"
	done
}

# lines N FILE REGEX...: N lines match all of them. N may be a range, as in 18-20.
lines() {
	local wanted=$1

	shift
	count_lines "$@"
	((count >= ${wanted%-*} && count <= ${wanted#*-})) ||
		fail "$count lines, not $wanted, match '${*:2}' in:"$'\n'"$(excerpt "$@")"
	[[ $wanted != [1-9]*-* ]] || no_other_exact "$@"
}

# no_other_exact FILE REGEX...: if a regex is for an exact verdict, no line has another one.
# The regexes before it choose the lines, except that one for "wasted" is ignored.
no_other_exact() {
	local file=$1 regex chosen=('"kind": "exact"') exact

	for regex in "${@:2}"; do
		if [[ $regex == '"kind": "exact", '* ]]; then
			count_lines "$file" "${chosen[@]}"
			exact=$count
			count_lines "$file" "${chosen[@]}" "$regex"
			[ "$count" = "$exact" ] ||
				fail "$((exact - count)) exact verdicts are not '$regex' in:"$'\n'"$(excerpt "$file")"
			return
		fi
		[[ $regex == *'"wasted"'* ]] || chosen+=("$regex")
	done
}

# count_lines FILE REGEX...: set count. A missing file or a bad regex is a failure, and not 0.
count_lines() {
	local file=$1

	while shift && [ $# -gt 1 ]; do
		grep -aE -e "$1" "$file" >"matches$#" || [ $? = 1 ] || fail "cannot search $file for '$1'"
		file=matches$#
	done
	count=$(grep -acE -e "$1" "$file") || [ $? = 1 ] || fail "cannot search $file for '$1'"
}

# excerpt FILE [REGEX]: the lines that match, or else any. Of JSON, only a few.
excerpt() {
	{ grep -aE -e "${2:-}" "$1" || cat "$1"; } |
		sed -E 's/"branches": .*"verdict"/... "verdict"/' | cut -c 1-900 |
		awk 'NR <= 30 && (!/^ *\{/ || json++ < 3)'
}

# equal WHAT FOUND WANTED
equal() {
	[ "$2" = "$3" ] || fail "$1: '$2', not '$3'"
}

# refused STATUS REGEX ARG...: perf lbrsnap says that, and ends so.
refused() {
	run "$1" perf lbrsnap "${@:3}"
	has err "$2"
}

# unspoiled NAME REGEX COMMAND...: run a COMMAND that records NAME.data, in which each failure
# under test happens only once. REGEX matches the JSON of those failures. If one of them has an
# interrupted branch stack and no exact verdict, COMMAND runs again, up to three times in all.
#
# What COMMAND asserts, such as the recorder's status, counts in every try. The caller's assertions
# see only the last try, so the earlier ones must have no exact verdict that the last one lacks.
unspoiled() {
	local name=$1 regex=$2 try

	for try in 1 2 3; do
		"${@:3}"
		perf lbrsnap script -q --json -i "$name.data" | grep -E -e "$regex" >tested
		jq -c 'select(.verdict.kind == "exact") | [.errno, .verdict.symbol, .verdict.offset]' \
			tested | tee exact.last >>"exact.$name"
		sed '/"kind": "exact"/d' tested >inexact
		count_lines inexact "$interrupted"
		((count && try < 3)) || break
		note "a branch stack in $name.data was interrupted, so it is recorded again"
	done
	equal "exact verdicts of earlier tries only" \
		"$(comm -23 <(sort -u "exact.$name") <(sort -u exact.last))" ''
	rm "exact.$name"
}

# await COMMAND...: wait until it succeeds, or give up the test.
await() {
	local deadline=$((SECONDS + 180))

	until "$@"; do
		if [ "$SECONDS" -gt "$deadline" ]; then
			fail "gave up waiting for: $*"
			exit
		fi
		sleep 0.2
	done
}

says() {
	[ -e "$1" ] && [[ $(<"$1") =~ $2 ]]
}

says_or_ended() {
	says "$2" "$3" || ! kill -0 "$1" 2>/dev/null
}

# launch NAME ARG...: record in the background into NAME.data, with messages in NAME.log.
declare -A recorders
launch() {
	env --default-signal perf lbrsnap record -o "$1.data" "${@:2}" >"$1.out" 2>"$1.log" &
	recorders[$1]=$!
}

# start NAME ARG...: launch a recorder, and wait until it is recording.
start() {
	launch "$@"
	await says_or_ended $! "$1.log" 'lbrsnap: engine'
}

# reap PID STATUS [LOG]: wait for a background job, which must end with that status.
reap() {
	local status=0

	wait "$1" 2>/dev/null || status=$?
	[ "$status" = "$2" ] || fail "a job ended with $status, not $2${3:+:$'\n'$(<"$3")}"
}

# ends NAME STATUS: wait for that recorder.
ends() {
	reap "${recorders[$1]}" "$2" "$1.log"
}

# is_in_new_poll PID: does it sleep in another poll() than the one counted in the caller's $sleeps?
is_in_new_poll() {
	local before=$sleeps

	says "/proc/$1/status" $'\nvoluntary_ctxt_switches:\t([0-9]+)' || return
	[ "${BASH_REMATCH[1]}" != "$before" ] || return
	sleeps=${BASH_REMATCH[1]}
	says "/proc/$1/syscall" '^7 '
}

# await_round NAME: wait until that recorder has been through its whole loop, from poll() to poll().
# It has then seen what happened before, such as a module being loaded.
await_round() {
	local sleeps=0

	for _ in 1 2 3; do
		await is_in_new_poll "${recorders[$1]}"
	done
}

# await_new_rate NAME: wait until that recorder has renewed what --max-rate allows for a second.
await_new_rate() {
	sleep 1
	await_round "$1"
}

# The holder thread runs this BPF program once a second, for each wait that it finds.
has_sought_holders() {
	[[ $(bpftool prog show name find_holders) == *run_cnt* ]]
}

# Wait until the only recorder has looked for the holder of what its command waits for.
await_holder_search() {
	sysctl -qw kernel.bpf_stats_enabled=1
	await has_sought_holders
	sysctl -qw kernel.bpf_stats_enabled=0
}

# stop NAME [SIGNAL]: it must die of that signal, as perf record does.
stop() {
	kill "-${2:-INT}" "${recorders[$1]}"
	ends "$1" $((128 + $(kill -l "${2:-INT}")))
}

# snapshots NAME [ARG...]: write NAME.data's snapshots to NAME, a line of JSON each.
snapshots() {
	lbrsnap script --json -i "$1.data" "${@:2}"
	mv out "$1"
}

# causes NAME [ARG...]: write NAME.data's totals and causes to NAME, as JSON.
causes() {
	lbrsnap report --json -i "$1.data" "${@:2}"
	mv out "$1"
}

# calls N NAME COMM [REGEX...]: like lines, for the snapshots of one command. A range such as 10-20
# means all 20, less those whose branch stack was interrupted, but at least 10.
calls() {
	local comm="\"comm\": \"$3\"," missing spoiled

	lines "$1" "$2" "$comm" "${@:4}"
	[[ $1 == *-* ]] || return 0
	count_lines "$2" "$comm" "${@:4}"
	missing=$((${1#*-} - count))
	((missing > 0)) || return 0
	count_lines "$2" "$comm" "$interrupted"
	spoiled=$count
	count_lines "$2" "$comm" "$interrupted" "${@:4}"
	if ((spoiled - count >= missing)); then
		note "$missing of ${1#*-} branch stacks of '$3' were interrupted"
	else
		fail "$missing snapshots of '$3' lack '${*:4}', and $((spoiled - count)) were interrupted:" \
			$'\n'"$(grep -aF "$comm" "$2" | jq -c '[.wasted, .verdict.kind, .verdict.reason]' |
				sort | uniq -c)"
	fi
}

# totals FILE: set stored and lost from the recorder's closing line.
totals() {
	stored=0 lost=0
	if says "$1" '([0-9]+) snapshots?, ([0-9]+) lost'; then
		stored=${BASH_REMATCH[1]} lost=${BASH_REMATCH[2]}
	else
		fail "no closing line in:"$'\n'"$(<"$1")"
	fi
}

# Only in a guest is nobody else tracing.
nothing_attached() {
	! says /sys/kernel/tracing/enabled_functions .
}
