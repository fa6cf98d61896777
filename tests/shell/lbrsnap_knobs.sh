#!/bin/bash
# lbrsnap: a limit is named before the capability that overrides it
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_root
need_guest
need_vmlinux

settings=(
	kernel.perf_event_paranoid=2 kernel.dmesg_restrict=1 kernel.yama.ptrace_scope=1
	kernel.unprivileged_bpf_disabled=2 fs.protected_hardlinks=1 fs.protected_regular=2
	user.max_user_namespaces=0 user.max_uts_namespaces=0 fs.inotify.max_user_watches=0
	vm.mmap_min_addr=65536 fs.aio-max-nr=10
)
sysctl "${settings[@]%=*}" >old.conf
mkdir cgroup
undo() {
	sysctl -qp old.conf
	ip link delete va
	rmdir cgroup/few
	umount cgroup
}
sysctl -qw "${settings[@]}"
mount -t cgroup2 none cgroup
mkdir cgroup/few
echo 0 >cgroup/few/cgroup.max.descendants
ip link add va up type veth peer name vb
ip link set vb up
ip address add 10.9.0.1/24 dev va
ip address add 10.8.0.1/24 dev vb
sysctl -qw net.ipv4.conf.va.rp_filter=1
chmod 755 .
mkdir -m 1777 sticky
mkdir -m 700 shut
touch sticky/file rooted
chmod 666 sticky/file
chown 1 sticky/file

workload() {
	local poke=("$@") nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)

	prlimit --memlock=4096 --msgqueue=0 --nice=0 --rtprio=0 --nofile=40 \
		"${nobody[@]}" "${poke[@]}" \
		-c memlock mlock page 0x100000 + \
		-c maplock mmap 0 0x100000 3 0x2022 -1 0 + \
		-c nice setpriority 0 0 -5 + \
		-c rtprio sched_setscheduler 0 1 b:0/4=10 + \
		-c deadline sched_setattr 0 b:0/4=48,4/4=6,24/8=1000000,32/8=9000000 0 + \
		-c msgqueue mq_open s:q 0x42 0x1b6 0 + \
		-c pipe fcntl pipe 1031 0x1000000 + \
		-c paranoid perf_event_open b:0/4=1,4/4=128 0 -1 -1 0 + \
		-c dmesg syslog 3 page 100 + \
		-c bpf bpf 0 b:0/4=2,4/4=4,8/4=8,12/4=1 80 + \
		-c lowmap mmap 0x1000 4096 3 0x32 -1 0 + \
		-c hardlink linkat -100 s:rooted -100 s:sticky/hard 0 + \
		-c regular openat -100 s:sticky/file 0x41 0x1b6 + \
		-c shut openat -100 s:shut/f 0 + \
		-c port bind tcp b:0/2=2,2/2=0x5000 16 + \
		-c chroot chroot s:/ + \
		-c aio io_setup 1000 page + \
		-c badmap mmap 0 4096 3 0x20 -1 0 + \
		-c nofile -n 40 dup 1
	prlimit --nproc=1 "${nobody[@]}" "${poke[@]}" -c nproc fork
	"${poke[@]}" -c userns unshare 0x10000000 + \
		-c uts unshare 0x4000000 + \
		-c watches inotify_init1 0 + inotify_add_watch 3 s:. 2 + \
		-c few mkdir s:cgroup/few/a 0x1ed + \
		-c nropen prlimit64 0 7 b:0/8=2000000000,8/8=2000000000 0
	# shellcheck disable=SC2016 # for that shell
	"${nobody[@]}" bash -c 'sleep 600 & "$@" -c yama ptrace 16 $! 0 0; kill $!' - "${poke[@]}"
	! ip route get 10.9.0.1 from 10.8.0.2 iif va
}
export -f workload

# A line for each snapshot, such as "nice: RLIMIT_NICE=0 CAP_SYS_NICE^". A knob that is tentative
# ends in "?", and one that only overrides in "^".
list_knobs() {
	snapshots knobs "$@"
	sed -E 's/.*"comm": "([^"]*)".*"knobs": \[([^]]*)\].*/\1:\2/
		s/(, )?\{"type": "[a-z]*", "name": "([^"]*)", "value": "?([^,"]*)"?/ \2=\3/g
		s/=null//g; s/, "tentative": true/?/g; s/, "only_overrides": true/^/g
		s/, "[a-z_]*": ("[^"]*"|[a-z]*)\}?//g' knobs >list
}

lbrsnap record -o knobs.data --args --deep --errno EPERM,EACCES,EAGAIN,ENOMEM,EMFILE,ENOSPC,EINVAL,EXDEV \
	-- bash -ec 'workload "$@"' - "${poke[@]}"

# These need no debug file.
list_knobs
has list '^memlock: RLIMIT_MEMLOCK=4096 CAP_IPC_LOCK\^$' \
	'^maplock: RLIMIT_MEMLOCK=4096 CAP_IPC_LOCK\^$' \
	'^nice: RLIMIT_NICE=0 CAP_SYS_NICE\^$' \
	'^nproc: RLIMIT_NPROC=1 CAP_SYS_RESOURCE\^ CAP_SYS_ADMIN\^$' \
	'^rtprio:.* RLIMIT_RTPRIO=0\?? .*CAP_SYS_NICE' \
	'^msgqueue: RLIMIT_MSGQUEUE=0\??$' \
	'^port: net.ipv4.ip_unprivileged_port_start=1024 CAP_NET_BIND_SERVICE\^$' \
	'^pipe: fs.pipe-max-size=1048576 CAP_SYS_RESOURCE\^$' \
	'^paranoid: kernel.perf_event_paranoid=2 CAP_PERFMON\^ CAP_SYS_ADMIN\^$' \
	'^dmesg: kernel.dmesg_restrict=1 CAP_SYSLOG\^$' \
	'^bpf: kernel.unprivileged_bpf_disabled=2 CAP_BPF\^$' \
	'^yama: kernel.yama.ptrace_scope=1 .*CAP_SYS_PTRACE\^$' \
	'^hardlink: fs.protected_hardlinks=1$' '^shut: CAP_DAC_OVERRIDE\^$' \
	'^aio: fs.aio-max-nr=10\??$' '^nropen: fs.nr_open=1048576$' \
	'^deadline: CAP_SYS_NICE$' '^chroot: CAP_SYS_CHROOT$' '^badmap:$'

# Without branches, or after an interrupt has overwritten them, other checks may have decided.
has list '^userns: user.max_user_namespaces=0\??$' '^uts: user.max_uts_namespaces=0\??$' \
	'^watches: fs.inotify.max_user_watches=0\??$' '^regular: fs.protected_regular=2\??$' \
	'^lowmap: vm.mmap_min_addr=65536\??$'
if [ "$LBRSNAP_GUEST" = none ]; then
	has list '^userns: .*\?$' '^nofile: RLIMIT_NOFILE=40\?$'
	exit
fi
has list '^nofile: RLIMIT_NOFILE=40$'

list_knobs -k "$vmlinux" --comm few,ip --errno EAGAIN,EXDEV
has list '^few:.* cgroup.max.descendants' '^ip: net.ipv4.conf.\*.rp_filter'
