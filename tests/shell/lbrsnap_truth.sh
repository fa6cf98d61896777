#!/bin/bash
# lbrsnap: nothing that is said of a failure is false
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_guest
need_lbr

need_vmlinux
lines=(-k "$vmlinux")
msgmax=/proc/sys/kernel/msgmax
undo() {
	echo 8192 >$msgmax
	umount volume
}

# Two operands of one statement are two causes. Of a union, the command's member is shown.
lbrsnap record --args -o bpf.data -- "${poke[@]}" -n 5 bpf 0 b:0/4=2,4/4=4,8/4=8 80 + \
	-n 5 bpf 0 b:0/4=2,4/4=8,8/4=8,12/4=1 80 + -c lookup bpf 1 b:0/4=99 32 + \
	-c small perf_event_open b:0/4=1,4/4=10,16/8=77 0 -1 -1 0
causes bpf "${lines[@]}"
lines 1 bpf '"count": [3-5],' '"condition": "attr->max_entries == 0"'
lines 1 bpf '"count": [3-5],' '"condition": "attr->key_size != 4"'
snapshots bpf
calls 1 bpf lookup 'uattr=&\{\.map_fd = 99\}'
calls 1 bpf small '"errno": "E2BIG"' 'attr_uptr=0x'

# The recorder is held up, and so reads the sysctl only when that has been put back.
too_long=("${poke[@]}" -c first -n 5 msgsnd 0 b:0/8=1 9000 0)
start late syscall:msgsnd
kill -STOP "${recorders[late]}"
echo 5000 >$msgmax
run 0 "${too_long[@]}"
echo 8192 >$msgmax
kill -CONT "${recorders[late]}"
stop late
snapshots late "${lines[@]}"
calls 3-5 late first '"name": "kernel.msgmax", "value": null'
lacks late '"kernel.msgmax", "value": "8192"'

# Here the sysctl changes after the recorder has saved its first value.
start twice syscall:msgsnd
run 0 "${too_long[@]}"
await grep -qaF kernel.msgmax twice.data
echo 5000 >$msgmax
run 0 "${poke[@]}" -c second -n 5 msgsnd 0 b:0/8=1 9000 0
stop twice
snapshots twice "${lines[@]}"
calls 0 twice second '"kernel.msgmax", "value": "8192"'
calls 3-5 twice second '"name": "kernel.msgmax"'

# The socket is made in another namespace, and bound from this one.
lbrsnap record --deep -o socket.data syscall:bind -- setpriv --bounding-set -net_bind_service \
	"${poke[@]}" unshare 0x40000000 + listen tcp -1 + socket 2 1 0 + setns 9 0 + \
	-n 5 bind 4 b:0/2=2,2/2=0x5000 16 9</proc/self/ns/net
lbrsnap script -i socket.data "${lines[@]}"
has out 'sysctl net.ipv4.ip_unprivileged_port_start \(each'
lacks out 'port_start = '

# No lookup fails here, though one gets over an EPERM on its way.
cp /bin/true server
setcap cap_ipc_lock=ep server
run 126 perf lbrsnap why --symfs . -- setpriv --bounding-set -ipc_lock bash -c './server; exit'
has err 'could not execute ./server: .*EPERM'
lacks err 'the path failed at'

# find_group_orlov() and find_group_other() return -1 for "none".
modprobe loop
truncate -s 16M image
mkfs.ext4 -q -N 16 image
mkdir volume
mount -o loop image volume
run 1 touch volume/{1..20}
run 1 perf lbrsnap why --symfs . --rerun -o full.data -- touch volume/new
has err 'could not open volume/new: .*no free inodes'
lacks err 'after EPERM'
snapshots full --errno ENOSPC
has full '"function": "find_group_[a-z]+", "errno": null'

# The child was there before the recorder.
mkfifo go
sh -c '"$@"; exit' - "${poke[@]}" -c worker -w go -n 20 "${bad_map[@]}" >/dev/null &
parent=$!
await pgrep -x worker >/dev/null
start master -p $parent --user-stack array_map_alloc_check
: >go
ends master 0
reap $parent 0
snapshots master
calls 20 master worker

# follow_advice: do as err says.
follow_advice() {
	sed -n 's/^  next: //p' "$1" | tail -n 1 >advice
	has advice '^perf lbrsnap why '
	lacks advice ' -o |--switch'
	run "$2" bash advice
}
# The FIFO keeps the sleep from starting before cat has.
lbrsnap why --symfs . --min-latency 500ms -- sh -c '{ : >go; sleep 2; } | cat go -'
has err '^wait in read\(\) in cat' '^wait in clock_nanosleep\(\) in sleep'
lbrsnap why --symfs . --min-latency 1000s -- true
has err 'Give a shorter time'
lacks err 'all-returns'
lbrsnap why --symfs . bpf_map_update_elem -- true
has err "next: .*'\?\*_map_update_elem'"

run 1 perf lbrsnap record --symfs . --engine exit --switch-output=1G --switch-max-files 2 -qo parts.data \
	-- mkdir /proc/x
lbrsnap report --stdio -i parts.data.*
follow_advice out 1

# The complaint comes long after the failure.
run 1 perf lbrsnap record -o far.data -- "${poke[@]}" "${bad_map[@]}" + -n 3000 close 999 + \
	write 2 's:Invalid argument' 16 + exit_group 1
causes far
equal "the main cause" "$(jq -r '.causes[.main].syscall' far)" bpf

# With the LBR in other hands, the default engine is the next, and so is the advice.
perf record -q -a -N --no-buildid --no-bpf-event --synth no -o /dev/null -e cycles:D -j any_call,k -- \
	sh -c 'touch holding; exec sleep 600' &
await test -e holding
refused 255 "Another user holds the LBR.*'--engine exit'" record --engine lbr -- true
lbrsnap record -o busy.data -- true
has err 'engine exit'
kill $!
reap $! 143

# TCP keeps its payload in pages. Here the first byte after the headers is a 'Z'.
cat >blocked <<'END'
ip link set lo up
nft 'add table ip t; add chain ip t c { type filter hook input priority 0; }
	add rule ip t c tcp dport 7000 ip length > 100 counter drop'
socat -u TCP-LISTEN:7000 /dev/null &
printf 'Z%0200d' 0 | socat -u - TCP:127.0.0.1:7000,retry=900,interval=0.2
until nft list ruleset | grep -q 'counter packets [1-9]'; do sleep 0.1; done
kill $!
END
run 0 perf lbrsnap record -o paged.data --drops --packet 'tcp[32] = 90' -- unshare -n sh -e blocked
snapshots paged
has paged '"request": "NETFILTER_DROP"'
