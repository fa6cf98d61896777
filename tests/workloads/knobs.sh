#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Run into one limit after another, each under a name of its own. Only for a test guest.

poke=(perf test -w lbrsnap --)
nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)

case $1 in
set)
	sysctl -qw kernel.perf_event_paranoid=2 kernel.dmesg_restrict=1 kernel.yama.ptrace_scope=1 \
		kernel.unprivileged_bpf_disabled=2 fs.protected_{hardlinks,symlinks}=1 \
		fs.protected_regular=2 user.max_{user,uts}_namespaces=0 fs.inotify.max_user_watches=0 \
		user.max_fanotify_groups=0 vm.mmap_min_addr=65536 fs.aio-max-nr=10
	mkdir -m 1777 sticky
	mkdir -m 700 shut
	touch sticky/file rooted fixed
	chmod 666 sticky/file
	ln -s file sticky/link
	chown -h 1 sticky/file sticky/link
	mkdir /sys/fs/cgroup/{few,flat}
	echo 0 >/sys/fs/cgroup/few/cgroup.max.descendants
	echo 0 >/sys/fs/cgroup/flat/cgroup.max.depth
	ip link add va type veth peer name vb
	ip address add 10.9.0.1/24 dev va
	ip address add 10.8.0.1/24 dev vb
	ip link set va up
	ip link set vb up
	sysctl -qw net.ipv4.conf.va.rp_filter=1
	;;
run)
	prlimit --memlock=4096 --msgqueue=0 --sigpending=0 --nice=0 --rtprio=0 --nofile=40 --fsize=10 \
		"${nobody[@]}" "${poke[@]}" \
		-c memlock mlock page 0x100000 + \
		-c maplock mmap 0 0x100000 3 0x2022 -1 0 + \
		-c nice setpriority 0 0 -5 + \
		-c rtprio sched_setscheduler 0 1 b:0/4=10 + \
		-c deadline sched_setattr 0 b:0/4=48,4/4=6,24/8=1000000,32/8=9000000 0 + \
		-c msgqueue mq_open s:q 0x42 0x1b6 0 + \
		-c sigpending timer_create 0 0 page + \
		-c dup2 dup2 1 100 + \
		-c dupfd fcntl 1 0 100 + \
		-c pipe fcntl pipe 1031 0x1000000 + \
		-c paranoid perf_event_open b:0/4=1,4/4=128 0 -1 -1 0 + \
		-c dmesg syslog 3 page 100 + \
		-c bpf bpf 0 b:0/4=2,4/4=4,8/4=8,12/4=1 80 + \
		-c lowmap mmap 0x1000 4096 3 0x32 -1 0 + \
		-c hardlink linkat -100 s:rooted -100 s:sticky/hard 0 + \
		-c symlink openat -100 s:sticky/link 0 + \
		-c regular openat -100 s:sticky/file 0x41 0x1b6 + \
		-c shut openat -100 s:shut/f 0 + \
		-c port bind tcp b:0/2=2,2/2=0x5000 16 + \
		-c chroot chroot s:/ + \
		-c aio io_setup 1000 page + \
		-c badmap mmap 0 4096 3 0x20 -1 0 + \
		-c nofile -n 40 dup 1
	prlimit --memlock=0 "${nobody[@]}" "${poke[@]}" -c nolock mlock page 4096
	prlimit --nproc=1 "${nobody[@]}" "${poke[@]}" -c nproc fork
	"${poke[@]}" -c userns unshare 0x10000000 + \
		-c uts unshare 0x4000000 + \
		-c watches inotify_init1 0 + inotify_add_watch 3 s:. 2 + \
		-c fanotify fanotify_init 0 0 + \
		-c few mkdir s:/sys/fs/cgroup/few/a 0x1ed + \
		-c flat mkdir s:/sys/fs/cgroup/flat/a 0x1ed + \
		-c nropen prlimit64 0 7 b:0/8=2000000000,8/8=2000000000 0 + \
		-c keysize bpf 0 b:0/4=2,4/4=8,8/4=8,12/4=1 80
	prlimit --nofile=100 "${nobody[@]}" "${poke[@]}" -c hard prlimit64 0 7 b:0/8=200,8/8=200 0
	"${nobody[@]}" bash -c 'sleep 20 & "$@" -c yama ptrace 16 $! 0 0; kill $!' - "${poke[@]}"
	ip route get 10.9.0.1 from 10.8.0.2 iif va
	ip route get 10.8.0.2 from 10.9.0.2 iif va
	;;
esac
