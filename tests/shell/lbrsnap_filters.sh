#!/bin/bash
# lbrsnap: errors, return values, arguments and latency select calls
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_lbr

# Each step but the first two misses one filter.
filter='attr->map_type == BPF_MAP_TYPE_ARRAY && (attr->value_size > 8 || attr->map_flags & 2048)'
lbrsnap record -o args.data --errno einval,7 --filter "$filter" array_map_alloc_check -- "${poke[@]}" \
	-c flags -n 20 "${bad_map[@]}" + \
	-c size bpf 0 "$array_map,8/4=0x80000000" 80 + \
	-c small bpf 0 "$array_map,12/4=0" 80 + \
	-c percpu bpf 0 "$array_map,0/4=6,16/4=2048" 80 + \
	-c success bpf 0 "$array_map,8/4=16" 80
has err ' 21 snapshots, 0 lost'
snapshots args
calls 10-20 args flags '"wasted": [01],' "$bad_map_verdict"
calls 1 args size '"errno": "E2BIG"'

# An int, a long, an ERR_PTR, NULL and false; then ESRCH, which is not asked for.
lbrsnap record -o types.data --errno EINVAL,ENOENT,NULL,false \
	array_map_alloc_check syscall:lseek do_filp_open find_vpid syscall:getpgid \
	ns_capable_setid -- "${poke[@]}" \
	-c int "${bad_map[@]}" + -c long lseek memfd 0 99 + -c large lseek memfd 0xffffffea 0 + \
	-c pointer openat -100 s:missing 0 + -c null kill 0x7fffffff 0 + \
	-c other getpgid 0x7fffffff + -u 65534 -c false setuid 1
snapshots types
calls 1 types int '"errno": "EINVAL", "retval": -22,'
calls 1 types long '"syscall": "lseek", "errno": "EINVAL", "retval": -22,'
calls 0 types large
calls 1 types pointer '"function": "do_filp_open", .*"errno": "ENOENT", "retval": -2,'
calls 1 types null '"function": "find_vpid", .*"errno": "NULL", "retval": 0,'
calls 0 types other '"errno": "ESRCH"'
calls 1 types false '"function": "ns_capable_setid", .*"errno": "false", "retval": 0,'

lbrsnap record -o slow.data --retval 0,7 --min-latency 900ms syscall:nanosleep syscall:lseek -- \
	"${poke[@]}" -c quick lseek memfd 7 0 + nanosleep b:8/8=1000 0 + \
	-c wrong nanosleep b:8/8=-1 0 + -c slow nanosleep b:0/8=1 0
has err ' 1 snapshot, 0 lost'
snapshots slow
calls 1 slow slow '"retval": 0,' '"duration": [1-9][0-9]{9},'

# A call that has returned leaves nothing in the map of entry times. Outside a guest, another
# recorder could have a map of that name.
if [ -n "${LBRSNAP_GUEST:-}" ]; then
	lbrsnap record -o times.data --min-latency 1s syscall:lseek -- \
		sh -c '"$@" && bpftool --json map dump name entry_times' - "${poke[@]}" lseek memfd 0 0
	has out '^\[\]$'
fi
