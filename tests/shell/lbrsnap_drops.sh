#!/bin/bash
# lbrsnap: dropped packets, warnings and signals are explained, and packets can be chosen
# SPDX-License-Identifier: GPL-2.0

drops=$(realpath "$(dirname "$0")")/../drops/make-drops
# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_guest
need_lbr
[ -x "$drops" ] || skip "it needs tests/drops"

undo() {
	ip netns delete drops-host
	ip netns delete drops-wire
}

refused 129 'Add --drops' record --packet udp -- true
refused 255 "--packet: .*syntax error" record --drops --packet 'udp prot 9' -- true
refused 255 "--packet: 'protochain'" record --drops --packet 'ip6 protochain 6' -- true
refused 255 "'nowhere' is not a network namespace" record --drops --netns nowhere -- true

run 0 "$drops" --build
netns=$(stat -c %i /run/netns/drops-host)

# The answers to some of these are dropped too, but in the other namespace.
lbrsnap record -o chosen.data --drops --netns drops-host \
	--packet 'icmp or udp dst port 7001 or ip[8] < 2 or tcp port 7020 or (ip6 and udp port 9)' -- \
	"$drops" ip-checksum ttl nftables udp-closed tcp-checksum udp6-closed
snapshots chosen
lines 20 chosen "in netns $netns"
lines 20 chosen '"channel": "drop"'
calls 5 chosen ttl '"request": "IP_INHDR"' '"kind": "exact", [^{]*"symbol": "ip_forward"' \
	'"packet": "UDP 192.0.2.2:4000 > 198.51.100.2:9, ttl 1, 36 bytes, on in0,'
calls 5 chosen nftables '"request": "NETFILTER_DROP"' \
	'at netfilter hook input, table guard, base chain door"'
calls 5 chosen tcp-checksum '"request": "TCP_CSUM"' \
	'"packet": "TCP 192.0.2.2:4000 > 192.0.2.1:7020 \[\.\], ttl 64, 140 bytes, on in0,'
calls 5 chosen udp6-closed '"request": "NO_SOCKET"' '"packet": "UDP \[2001:db8:1::2\]:4000 > '

TIMES=200 lbrsnap record -o summary.data --drops --netns drops-host --summary --packet udp -- \
	"$drops" ip-truncated
causes summary
lines 1 summary '"request": "PKT_TOO_SMALL"' '"count": (1[5-9][0-9]|200),' '"symbol": "ip_rcv_core"'
snapshots summary
lines 3-60 summary '"channel": "drop"'

# Packets that are not wanted do not use up the rate.
TIMES=200 lbrsnap record -o rate.data --drops --netns drops-host --max-rate 10 --packet 'ip[8] < 2' -- \
	"$drops" ip-checksum ttl
totals err
equal 'stored and lost' $((stored + lost)) 200
((stored >= 10 && lost)) || fail "$stored were stored, and $lost lost"

# Several checks in ip_rcv_core() give this reason, and only probes tell them apart.
RECUR=600 perf lbrsnap why --drops --engine probe --symfs . -o probed.data -- \
	"$drops" ip-version 2>probed.log &
await says_or_ended $! probed.log 'drop IP_INHDR +exact'
kill $!
reap $! 143 probed.log
has probed.log 'drop IP_INHDR +ambiguous' 'probing ip_rcv_core'
lacks /sys/kernel/tracing/kprobe_events lbrsnap
lbrsnap report --stdio -i probed.data
has out 'Later drops from here were traced more closely'
snapshots probed
lines 1-1000 probed '"comm": "ip-version",' '"kind": "exact", [^{]*"symbol": "ip_rcv_core"' \
	'"from_code": false'

lbrsnap record -o event.data --entry --comm ip-checksum tp:skb:kfree_skb -- "$drops" ip-checksum
snapshots event
calls 3-5 event ip-checksum '"kind": "exact", [^{]*"symbol": "ip_rcv_core"'

# "sig" is an argument, and "comm" and "filename" are fields: one in place, and one at the end.
lbrsnap record -o pipe.data --args --filter 'sig == 13 && comm == "yes"' 'tp:signal:*_generate' -- \
	sh -c 'yes | true; cat /dev/zero | true'
snapshots pipe
lines 1 pipe '"channel": "event"'
calls 1 pipe yes '"kind": "(exact|ambiguous)", [^{]*"symbol": "(anon_)?pipe_write"' \
	'"fields": "sig=13 errno=0 code=0 comm=yes pid=[0-9]+ ' '"args": "sig=13, '
lbrsnap record -o exec.data --filter 'filename == "/usr/bin/true"' tp:sched:sched_process_exec -- \
	sh -c '/usr/bin/false; /usr/bin/true'
snapshots exec
lines 1 exec '"channel": "event"'
calls 1 exec true '"fields": null' '"branches": \[\{'
refused 255 'The fields are filename, pid, old_pid' record --filter comm tp:sched:sched_process_exec

# An OOM kill is put down to the charge that failed, and not to the killer's own tests.
echo +memory >/sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup/small
echo 16M >/sys/fs/cgroup/small/memory.max
lbrsnap record -o oom.data --filter 'sig == 9' tp:signal:signal_generate -- sh -c \
	'(echo 0 >/sys/fs/cgroup/small/cgroup.procs; exec tail /dev/zero); true'
rmdir /sys/fs/cgroup/small
snapshots oom
if [[ $(uname -r) = 6.12.* ]]; then
	calls 1 oom tail '"kind": "exact", [^{]*"symbol": "try_charge_memcg"'
else
	# In this build two tests lead to the kill, and the branch stack no longer holds either.
	calls 1 oom tail '"kind": "ambiguous", [^{]*"symbol": "try_charge_memcg"' \
		'"candidates": \[(\{[^{}]*"symbol": "try_charge_memcg"[^{}]*\}(, )?){2}\]'
fi

# The page allocator warns once of a size that it can never give.
net=/proc/sys/net/core
lbrsnap record -o warn.data --entry __warn -- sh -c \
	"echo 16777216 >$net/flow_limit_table_len; echo 1 >$net/flow_limit_cpu_bitmap; true"
echo 4096 >"$net/flow_limit_table_len"
# Any other warning in the kernel's log fails a test.
dmesg -c >kernel.log
lines 1 kernel.log 'WARNING: (CPU|mm/)|BUG:|Oops'
snapshots warn
calls 1 warn sh '"kind": "exact", [^{]*"symbol": "__alloc_(frozen_)?pages'
