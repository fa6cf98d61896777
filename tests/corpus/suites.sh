#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What tests/corpus/record runs in the guest: suites.sh PART [FOLDER OF PROGRAMS]

stressors=(
	access acl affinity bad-altstack bind-mount brk cap chattr chdir chmod chown chroot clock close
	copy-file dentry dir dnotify dup epoll eventfd fallocate fanotify fcntl fiemap file-ioctl
	filename flock fpunch fstat futex get getdent getrandom handle hrtimers inode-flags inotify
	io io-uring ioprio itimer kcmp key kill klog landlock lease link locka lockf lockofd madvise
	membarrier memfd mincore mknod mlock mmap mmapfixed mprotect mq mremap msg msync nanosleep
	netdev nice null open personality pidfd pipe pkey poll prctl pty quota rawsock readahead reboot
	remap rename resched rlimit rseq schedpolicy seal seccomp secretmem seek sem-sysv sendfile set
	shm shm-sysv sigfd signal sigpending sigq sigrt sock sockabuse sockdiag sockfd sockpair splice
	swap symlink sync-file sysinfo tee timer timerfd tun udp unshare userfaultfd utime vm-rw
	vm-splice wait xattr aiol
)

# Mistakes that people make at a shell.
everyday() {
	local nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)

	mkdir -p full/sub other ro
	touch file full/sub/file
	mount -t tmpfs -o size=8k,nr_inodes=4 none other
	mount -t tmpfs -o ro none ro
	ln -s loop loop
	unlink nothing; rmdir full; rmdir file; unlink full; mkdir full; cat loop; cat full
	ln file other/link; ln full link; mv -T file full; mv full full/sub; mv nothing else
	readlink -v file; cat file/below; touch ro/file; mkfifo file; touch other/{1..5}
	head -c 99999 /dev/zero >other/1; echo >/dev/full; ./file; truncate -s 1 full
	"${nobody[@]}" sh -c 'touch full/new; chown 1 file; chmod 0 file; kill -0 1; nice -n -5 true'
	"${nobody[@]}" sh -c 'chroot /; hostname x; umount ro; dmesg; mknod null c 1 3; ulimit -Hn 9999999'
	getfattr -n user.none file; setfattr -n bad.name -v 1 file; setfattr -x trusted.none file
	umount file; umount nothing; mount -t nosuchfs none full; mount --move file full
	(cd other && umount ../other); swapon file; swapoff file; chattr +i file; losetup /dev/null file
	echo x >/proc/sys/kernel/pid_max; echo 1 >/proc/sys/kernel/pid_max; echo 1 >/proc/version
	echo 9999 >/proc/self/oom_score_adj; echo +none >/sys/fs/cgroup/cgroup.subtree_control
	echo 999999 >/sys/fs/cgroup/cgroup.procs; echo none >/sys/kernel/tracing/current_tracer
	kill -0 999999; taskset 0x100 true; chrt -f 0 true; ionice -c 9 true; stty -F /dev/null
	ipcrm -q 77; ipcrm -m 77; ipcrm -s 77; keyctl read 77; keyctl request user none
	flock file flock -n file true; fallocate -l 1P file; rmmod none; insmod file
	echo >/dev/tcp/127.0.0.1/1; ip link show none; ip link set lo up; echo >/dev/tcp/127.0.0.1/1
}

# Each program gets an empty folder, and the guest's lasting folders are out of its reach.
alone() {
	local namespaces=-m

	# The small kernels have no others.
	[ ! -e /proc/self/ns/net ] || namespaces=-mni
	# shellcheck disable=SC2016 # for the inner shell
	timeout -s KILL "$1" unshare $namespaces sh -c \
		'mount -t tmpfs none /tmp && cd /tmp && ip link set lo up; exec "$@"' - "${@:2}"
}

exec </dev/null >/dev/null 2>&1
case $1 in
stress)
	for name in "${stressors[@]}"; do
		alone 10 stress-ng "--$name" 1 "--$name-ops" 40 -t 1
	done ;;
strace | selftests)
	for program in "$2"/bin/*; do
		alone 10 "$program"
	done ;;
everyday)
	alone 200 bash -c "$(declare -f everyday); everyday" ;;
esac
true
