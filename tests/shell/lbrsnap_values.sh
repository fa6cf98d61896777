#!/bin/bash
# lbrsnap: arguments, the values at a check, helpers and knobs
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_lbr
need_guest
need_vmlinux
lines=(-k "$vmlinux")

rate=/proc/sys/kernel/perf_event_max_sample_rate
old_rate=$(<$rate)
undo() {
	echo "$old_rate" >$rate
}
echo 8000 >$rate

# value NAME NUMBER WHEN: a regex for one entry of a verdict's values.
value() {
	echo "\\{\"name\": \"$1\", \"value\": \"$2\", \"read_at\": \"$3\"\\}"
}

short_write=(write eventfd b: 4)
long_message=(msgsnd 0 b:0/8=1 9000 0)
touch 'a"b'
lbrsnap record -o all.data --args -- "${poke[@]}" \
	-c key -n 5 bpf 0 b:0/4=2,4/4=8,8/4=8,12/4=1 80 + \
	-c other -n 5 bpf 0 b:0/4=2,4/4=12,8/4=8,12/4=1 80 + \
	-c short -n 5 "${short_write[@]}" + \
	-c freq -n 5 perf_event_open b:0/4=1,4/4=128,16/8=9000,40/8=0x400 0 -1 -1 0 + \
	-c message -n 5 "${long_message[@]}" + \
	-c pipe fcntl memfd 1032 0 + \
	-c quote openat -100 's:a"b' 0xc1 0x1a4

# Without DWARF, the names are BTF's.
snapshots all
calls 1 all quote '"args": "dfd=AT_FDCWD, filename=\\"a\\\\\\"b\\", flags=[A-Z_|]*O_EXCL.*, mode=0644"'
calls 1 all pipe '"args": "fd=[0-9]+<[^>]*>, cmd=F_GETPIPE_SZ'
calls 5 all short '"args": "fd=[0-9]+<\[eventfd\]>, buf=.*, count=4"'
calls 3-5 all short '"proof": "count != 8"' "$(value count 0x4 entry)"
calls 3-5 all key '"proof": "attr->key_size != 4"' "$(value 'attr->key_size' 0x8 return)"
calls 3-5 all freq '"type": "sysctl", "name": "kernel.perf_event_max_sample_rate", "value": "8000"'

# Two calls that take one path each keep their own values.
snapshots all "${lines[@]}"
calls 3-5 all key "$(value 'attr->key_size' 0x8 return)"
calls 3-5 all other "$(value 'attr->key_size' 0xc return)"
calls 0 all other '"value": "0x8"'
calls 3-5 all freq "$(value attr.sample_freq 0x2328 return)"
calls 3-5 all message '"name": "kernel.msgmax", "value": "8192"'

# A probe must find what the replay did.
too_many=(bash -c 'ulimit -n 500; ulimit -Sn 600')
limits='new_rlim->rlim_cur = 600, new_rlim->rlim_max = 500'
unspoiled replayed '"syscall": "prlimit64"' \
	run 1 perf lbrsnap why -o replayed.data -- "${too_many[@]}"
lbrsnap report -i replayed.data "${lines[@]}"
has out "because $limits \\(from the arguments' memory, read at return\\)" 'args: pid=0, resource=7'

unspoiled probed '"syscall": "prlimit64"' \
	run 1 perf lbrsnap why --no-args --rerun -o probed.data -- "${too_many[@]}"
has err 'rlim_cur = 600.* \(read at the check\)' 'rlim_max = 500.* \(read at the check\)'
lacks err 'args:'
lbrsnap report -i probed.data "${lines[@]}"
has out "because $limits \\(read at the check\\)"

# With no arguments stored, a probe reads the values of a failure that keeps coming.
write_again() {
	run 0 "${poke[@]}" "${short_write[@]}"
	says_or_ended $! recurring.log 'read at the check'
}
perf lbrsnap why eventfd_write >recurring.log 2>&1 &
await write_again
kill $!
reap $! 143 recurring.log
has recurring.log 'count != 8 was true$' 'count = 4 \(read at the check\)'
lacks /sys/kernel/tracing/kprobe_events lbrsnap

mkdir -p dir/shut/inner
chmod 755 .
chmod 700 dir/shut
ln -s dir/gone/inner link
run 1 perf lbrsnap record -o paths.data --args --deep --comm cat -- setpriv --reuid 1 \
	cat dir/none/inner/f dir/shut/inner/f 'a"b/f' link/f "$(printf './%.0s' {1..120})last" dir/last
lbrsnap script -i paths.data
has out 'the path failed at "dir/none"$' 'the path failed at "dir/shut"$' 'the path failed at "a\\"b"$' \
	'the path failed at "gone", in the target of a symbolic link$' 'the path failed at \.\.\."[./]*last"$' \
	'the path failed at "dir/last"$'
lacks out 'starts from'

low_port="setpriv --bounding-set -net_bind_service ${poke[*]} bind tcp b:0/2=2,2/2=0x5000 16"
unspoiled knobs '"syscall": "[a-z0-9_]+", "errno": "(ENOMEM|EACCES|EPERM)"' \
	lbrsnap record -o knobs.data --args --deep -- sh -c "
		prlimit --as=100000000 dd if=/dev/zero of=/dev/null bs=200M count=1
		$low_port
		unshare -n $low_port
		unshare -Ur ${poke[*]} sethostname s:x 1
		setpriv --bounding-set -sys_time date -s now
		prlimit --nofile=2000000000 true
		${poke[*]} 444 b:0/8=4 8 0 + 446 3 0 + openat -100 s:/etc/passwd 0"
lbrsnap script -i knobs.data --errno ENOMEM,EACCES,EPERM "${lines[@]}"
has out 'inside, mm/mmap.c:[0-9]+ in may_expand_vm\(\)' 'resource limit RLIMIT_AS = 100000000$' \
	'comment: Check against address space limit' 'the security module landlock refused' \
	'CAP_SYS_ADMIN missing in the user namespace current->nsproxy->uts_ns->user_ns; the process has'
lines 2 out 'CAP_NET_BIND_SERVICE missing in the user namespace net->user_ns$'
# That check has no jump, and the other only asks which resource is meant.
has out 'in cap_settime\(\)' 'CAP_SYS_TIME missing' 'sysctl fs.nr_open'
lacks out 'resource limit RLIMIT_NOFILE'
# The value is the recorder's, so it is not shown for another namespace.
lines 1 out 'sysctl net.ipv4.ip_unprivileged_port_start = 1024 \(each'
lines 1 out 'sysctl net.ipv4.ip_unprivileged_port_start \(each'
keep knobs.data

# A missing capability is named without --args too.
unspoiled cap '"syscall": "chroot"' \
	run 125 perf lbrsnap record -o cap.data syscall:chroot -- setpriv --bounding-set -sys_chroot chroot /
lbrsnap report -i cap.data
has out 'CAP_SYS_CHROOT missing'
lacks out 'args:'
