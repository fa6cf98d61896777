#!/bin/bash
# lbrsnap: annotate --stdio, report --diff and --dot, and selecting causes
# SPDX-License-Identifier: GPL-2.0
# views.data is 'record -z --all-returns map_create syscall:lseek vsock_create' of:
#
#   pid  command           calls
#   172  app               20 map_create: EINVAL, for BPF_F_PRESERVE_ELEMS
#   173  app                8 map_create: EINVAL, for the key's size
#   174  other              4 of the same
#   175  app                2 map_create that succeed
#   176  e ESC [2Jvil BEL   7 lseek on a pipe: ESPIPE; an interrupt spoiled one
#   177  other              6 lseek: EINVAL, for the whence
#   178  other              3 lseek that succeed
#   179  app                5 vsock_create, in a module: ESOCKTNOSUPPORT
#
# Its kernel's vmlinux may or may not be installed, so nothing here asks for its places.

data=$(dirname "$(realpath "$0")")/../data
# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
cp "$data"/views{,-empty}.data . || skip "the recordings in tests/data are missing"
export PERF_CONFIG=$scratch/config
: >config

test_annotate() {
	lbrsnap annotate --stdio -i views.data --pid 172,173
	has out '^EINVAL from map_create\(\), 20 times' '^# Path 1 of 1, in 20 of these snapshots' \
		'^ +20 \*\| +5a: ↓ je +99 +\[taken\]$' '^ +20 -\| +26: ↓ je +9e +\[not taken\]$' \
		'^ +\| +5f: ↓ jne +9e$'
	lines 1 out '^>' '^> +20 -\| +9c: ↑ je +66 +\[decided, not taken\]$'
	equal functions "$(awk '$1 == "Count" { printf "%s ", $3 }' out)" \
		'array_map_alloc_check() map_create() memchr_inv() '
	# A loop counts each time round.
	has out '^ +(40|60|80|[0-9]{3}) \*\|.*\[[0-9]+ taken, [0-9]+ not\]$'
	# The text is live: in a file, this calls __fentry__.
	has out ' 4: +nop$'
	# perf has parsed the lines, and knows calls and returns.
	has out ' 3f: → callq +memchr_inv$' ' a3: ← retq$' ' 94: → jmp +<?its_return_thunk>?$'
	lacks out ' int3$'

	mv out stdio
	lbrsnap annotate -i views.data --pid 172,173
	cmp -s out stdio || fail "annotate in a pipe differs from --stdio"

	lbrsnap annotate --stdio -i views.data --errno ESOCKTNOSUPPORT
	has out 'Count  \| vsock_create\(\) \[vsock\]$' \
		'^> +5 -\| +4e: ↓ je +5d +\[decided, not taken\]'

	printf '[annotate]\n\tuse_offset = false\n' >config
	lbrsnap annotate --stdio -i views.data --pid 172,173
	has out '^> +20 -\| +f{8}[0-9a-f]{8}: ↑ je +f{8}[0-9a-f]{8} '
	printf '[annotate]\n\toffset_level = 1\n' >config
	lbrsnap annotate --stdio -i views.data --pid 172,173
	has out '^> +20 -\| +↑ je +66 ' '\| +66: +sarl '
	: >config

	refused 255 'nothing to annotate' annotate --stdio -i views-empty.data
}

test_diff() {
	lbrsnap report --diff -i views.data --pid 176,177,178 --errno ESPIPE
	has out '^ESPIPE from lseek\(\): exact, 6 failing against 3 succeeding$'
	lacks out EINVAL
	lines 1 out "diverge at .*, before the reported check$"
	grep -A 3 "diverge at .*, the reported check$" out >divergence || fail "the check is missing"
	has divergence 'je +ksys_lseek\+0x9d$' 'failing: +6 taken$' 'succeeding: 3 not taken$'

	# The calls that succeed run on until the check has left their branch stack.
	lbrsnap report --diff -i views.data --pid 172,175
	has out "No succeeding call has the reported check among its recorded branches" \
		'next: perf lbrsnap record --all-returns array_map_alloc_check$'
	lacks out 'diverge at'

	lbrsnap report --diff -i views.data -i views.data --pid 177,178,179
	has out 'failing: +12 not taken$' 'succeeding: 6 taken$' \
		'No call of this function succeeded'
	lbrsnap report --diff -i views.data --pid 175
	has out '^No call failed\.$'
	refused 255 'Record with --all-returns' report --diff -i views.data --pid 172
}

# Every edge must join two blocks, and Graphviz must agree if it is here.
check_graph() {
	awk '$2 ~ /^\[label/ { block[$1] } $2 == "->" && !($1 in block && $3 in block)' out >stray ||
		fail "awk failed"
	equal "edges without blocks" "$(<stray)" ''
	# tests/run installs Graphviz, so only a plain 'perf test' may go without it.
	[ -n "${LBRSNAP_KEEP:-}" ] || command -v dot >/dev/null || return 0
	dot -Tcanon out >canon || fail "dot refuses the graph"
}

test_dot() {
	lbrsnap report --dot -i views.data --pid 177,178
	check_graph
	has out '^digraph ' 'label="ksys_lseek\(\)"' '-> .*color=gray60\]' \
		'-> .*color=red3, .*label=" 6 failed"' '-> .*color=green4, .*label=" 3 ok"' \
		'-> .*label=" 6 failed, 3 ok", style=dashed'
	lines 1 out 'the verdict on' '6 failed, 3 ok\\lthe verdict on 6\\l'

	lbrsnap report --dot -i views.data -i views.data --pid 177
	lines 1 out 'label="ksys_lseek\(\)"'
	has out 'the verdict on 12'
	lbrsnap report --dot -i views-empty.data
	check_graph
	lacks out cluster
}

# selects COUNTS ARG...: the causes have these counts, in this order, in text and in JSON.
selects() {
	lbrsnap report -i views.data "${@:2}"
	equal "text of ${*:2}" \
		"$(sed -nE 's/^[^ ]+ from [^,]*, ([0-9]+) time.*/\1/p' out | xargs)" "$1"
	lbrsnap report --json -i views.data "${@:2}"
	equal "JSON of ${*:2}" \
		"$(sed -nE 's/.*"count": ([0-9]+), "verdict".*/\1/p' out | xargs)" "$1"
}

test_selection() {
	selects '20 8 4 6 5' --sort pid --pid 172,173,174,177,179
	selects '20 8 5 2' --comms app
	selects '20 12 6 5' --pid 172,173,174,177,179
	selects '6 5 1' --errno ESPIPE,ESOCKTNOSUPPORT
	selects '12' --time 30.5,31
}

test_control_characters() {
	lbrsnap annotate --stdio -i views.data --errno ESPIPE
	has out 'in e\\x1b\[2Jvil\\x07 '
	lacks out '[[:cntrl:]]'
}

test_source() {
	local fresh=(-f -i "$LBRSNAP_RECORDING" -k "$LBRSNAP_VMLINUX")

	lbrsnap annotate --stdio "${fresh[@]}"
	equal "the line above the verdict" \
		"$(sed -n '/^>/q; s/.*arraymap\.c:[0-9]*  //p' out | tail -n 1 |
		   grep -cE 'BPF_MAP_TYPE_PERF_EVENT_ARRAY|BPF_F_PRESERVE_ELEMS')" 1
	grep -A 1 -E '\|! +[0-9a-f]+: → callq +bpf_trampoline_' out >patched || fail "nothing is patched"
	has patched '\(vmlinux has: callq +__fentry__\)$'
	# KASLR changes addresses in such instructions, and that is no patch.
	has out ' movq +[$]-0x[0-9a-f]{8},'
	lacks out '\|! +[0-9a-f]+: +movq +[$]-0x[0-9a-f]{8},'

	lbrsnap report --diff "${fresh[@]}"
	has out 'kernel/bpf/arraymap\.c:[0-9]+ in array_map_alloc_check' BPF_F_PRESERVE_ELEMS
	lbrsnap report --dot "${fresh[@]}"
	check_graph
	has out 'kernel/bpf/arraymap\.c:[0-9]+\\l.*BPF_.*the verdict on'
}

test_annotate
test_diff
test_dot
test_selection
test_control_characters
if [ -n "${LBRSNAP_RECORDING:-}" ] && [ -n "${LBRSNAP_VMLINUX:-}" ]; then
	test_source
else
	echo "Lines and source are not tested, for lack of LBRSNAP_RECORDING and LBRSNAP_VMLINUX."
fi
