// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include "operations.h"

#define CALL(name, ...)	{ .syscall = #name, __VA_ARGS__ }
#define PATH(arg)	{ .path = arg }
#define FD(arg)		{ .fd = arg }
#define AT(arg)		{ .fd = arg, .path = (arg) + 1 }

const struct lbr_operation lbr_operations[] = {
	CALL(open, 2, "open $F", LBR_NEEDS_OPEN, { PATH(1) }),
	CALL(openat, 257, "open $F", LBR_NEEDS_OPEN, { AT(1) }),
	CALL(openat2, 437, "open $F", LBR_NEEDS_LOOKUP, { AT(1) }),
	CALL(creat, 85, "create $F", LBR_NEEDS_CREATE, { PATH(1) }),
	CALL(stat, 4, "look up $F", LBR_NEEDS_LOOKUP, { PATH(1) }),
	CALL(lstat, 6, "look up $F", LBR_NEEDS_LOOKUP, { PATH(1) }, true),
	CALL(newfstatat, 262, "look up $F", LBR_NEEDS_LOOKUP, { AT(1) }, true),
	CALL(statx, 332, "look up $F", LBR_NEEDS_LOOKUP, { AT(1) }, true),
	CALL(statfs, 137, "look up $F", LBR_NEEDS_LOOKUP, { PATH(1) }),
	CALL(access, 21, "access $F", LBR_NEEDS_ACCESS, { PATH(1) }),
	CALL(faccessat, 269, "access $F", LBR_NEEDS_ACCESS, { AT(1) }),
	CALL(faccessat2, 439, "access $F", LBR_NEEDS_ACCESS, { AT(1) }),
	CALL(readlink, 89, "read the link $F", LBR_NEEDS_LOOKUP, { PATH(1) }, true),
	CALL(readlinkat, 267, "read the link $F", LBR_NEEDS_LOOKUP, { AT(1) }, true),
	CALL(chdir, 80, "enter the folder $F", LBR_NEEDS_SEARCH, { PATH(1) }),
	CALL(fchdir, 81, "enter the folder $F", LBR_NEEDS_SEARCH, { FD(1) }),
	CALL(chroot, 161, "change its root to $F", LBR_NEEDS_SEARCH, { PATH(1) }),
	CALL(execve, 59, "execute $F", LBR_NEEDS_EXEC, { PATH(1) }),
	CALL(execveat, 322, "execute $F", LBR_NEEDS_EXEC, { AT(1) }),
	CALL(mkdir, 83, "create the folder $F", LBR_NEEDS_CREATE, { PATH(1) }, true),
	CALL(mkdirat, 258, "create the folder $F", LBR_NEEDS_CREATE, { AT(1) }, true),
	CALL(mknod, 133, "create the special file $F", LBR_NEEDS_CREATE, { PATH(1) }, true),
	CALL(mknodat, 259, "create the special file $F", LBR_NEEDS_CREATE, { AT(1) }, true),
	CALL(symlink, 88, "create the symbolic link $F", LBR_NEEDS_CREATE, { PATH(2) }, true),
	CALL(symlinkat, 266, "create the symbolic link $F", LBR_NEEDS_CREATE, { AT(2) }, true),
	CALL(link, 86, "link $F as $G", LBR_NEEDS_LINK, { PATH(1), PATH(2) }, true),
	CALL(linkat, 265, "link $F as $G", LBR_NEEDS_LINK, { AT(1), AT(3) }, true),
	CALL(rename, 82, "rename $F to $G", LBR_NEEDS_RENAME, { PATH(1), PATH(2) }, true),
	CALL(renameat, 264, "rename $F to $G", LBR_NEEDS_RENAME, { AT(1), AT(3) }, true),
	CALL(renameat2, 316, "rename $F to $G", LBR_NEEDS_RENAME, { AT(1), AT(3) }, true),
	CALL(unlink, 87, "remove $F", LBR_NEEDS_DELETE, { PATH(1) }, true),
	CALL(unlinkat, 263, "remove $F", LBR_NEEDS_DELETE, { AT(1) }, true),
	CALL(rmdir, 84, "remove the folder $F", LBR_NEEDS_DELETE, { PATH(1) }, true),
	CALL(chmod, 90, "change the mode of $F", LBR_NEEDS_OWNER, { PATH(1) }),
	CALL(fchmod, 91, "change the mode of $F", LBR_NEEDS_OWNER, { FD(1) }),
	CALL(fchmodat, 268, "change the mode of $F", LBR_NEEDS_OWNER, { AT(1) }),
	CALL(fchmodat2, 452, "change the mode of $F", LBR_NEEDS_OWNER, { AT(1) }),
	CALL(chown, 92, "change the owner of $F", LBR_NEEDS_CHOWN, { PATH(1) }),
	CALL(fchown, 93, "change the owner of $F", LBR_NEEDS_CHOWN, { FD(1) }),
	CALL(lchown, 94, "change the owner of $F", LBR_NEEDS_CHOWN, { PATH(1) }, true),
	CALL(fchownat, 260, "change the owner of $F", LBR_NEEDS_CHOWN, { AT(1) }),
	CALL(utimensat, 280, "set the times of $F", LBR_NEEDS_OWNER, { AT(1) }),
	CALL(setxattr, 188, "set the attribute $2 of $F", LBR_NEEDS_WRITE, { PATH(1) }),
	CALL(lsetxattr, 189, "set the attribute $2 of $F", LBR_NEEDS_WRITE, { PATH(1) }, true),
	CALL(fsetxattr, 190, "set the attribute $2 of $F", LBR_NEEDS_WRITE, { FD(1) }),
	CALL(getxattr, 191, "read the attribute $2 of $F", LBR_NEEDS_LOOKUP, { PATH(1) }),
	CALL(inotify_add_watch, 254, "watch $F", LBR_NEEDS_READ, { PATH(2) }),
	CALL(truncate, 76, "resize $F", LBR_NEEDS_WRITE, { PATH(1) }),
	CALL(ftruncate, 77, "resize $F", LBR_NEEDS_ROOM, { FD(1) }),
	CALL(fallocate, 285, "allocate space for $F", LBR_NEEDS_ROOM, { FD(1) }),
	CALL(read, 0, "read from $1"),
	CALL(write, 1, "write $Dto $F", LBR_NEEDS_ROOM, { FD(1) }),
	CALL(pwrite64, 18, "write $Dto $F", LBR_NEEDS_ROOM, { FD(1) }),
	CALL(writev, 20, "write to $F", LBR_NEEDS_ROOM, { FD(1) }),
	CALL(pwritev, 296, "write to $F", LBR_NEEDS_ROOM, { FD(1) }),
	CALL(sendfile, 40, "write to $F", LBR_NEEDS_ROOM, { FD(1) }),
	CALL(splice, 275, "write to $F", LBR_NEEDS_ROOM, { FD(3) }),
	CALL(copy_file_range, 326, "copy to $F", LBR_NEEDS_ROOM, { FD(3) }),
	CALL(fsync, 74, "flush $F", LBR_NEEDS_ROOM, { FD(1) }),
	CALL(fdatasync, 75, "flush $F", LBR_NEEDS_ROOM, { FD(1) }),
	CALL(mmap, 9, "map $2 bytes of memory", LBR_NEEDS_MAP, { FD(5) }),
	CALL(flock, 73, "lock $F", LBR_NEEDS_LOCK, { FD(1) }),
	CALL(fcntl, 72, "do fcntl($2) on $F", LBR_NEEDS_LOCK, { FD(1) }),
	CALL(ioctl, 16, "do ioctl($2) on $F", LBR_NEEDS_LOOKUP, { FD(1) }),
	CALL(mount, 165, "mount $1 on $F", LBR_NEEDS_MOUNT, { PATH(2), PATH(1) }),
	CALL(umount2, 166, "unmount $F", LBR_NEEDS_UNMOUNT, { PATH(1) }),
	CALL(pivot_root, 155, "make $1 the root, with pivot_root()"),
	CALL(fsconfig, 431, "set the mount option $3 to $4"),
	CALL(swapon, 167, "swap to $F", LBR_NEEDS_LOOKUP, { PATH(1) }),
	CALL(bind, 49, "bind to $F", LBR_NEEDS_BIND, { PATH(2) }, true),
	CALL(connect, 42, "connect to $F", LBR_NEEDS_CONNECT, { PATH(2) }),
	CALL(socket, 41, "make a socket of $1, $2"),
	CALL(sendto, 44, "send to $S"),
	CALL(sendmsg, 46, "send on $S"),
	CALL(sendmmsg, 307, "send on $S"),
	CALL(setsockopt, 54, "set the option $3 of $2 on $1"),
	CALL(fork, 57, "start a process", LBR_NEEDS_TASK),
	CALL(vfork, 58, "start a process", LBR_NEEDS_TASK),
	CALL(clone, 56, "start a process or thread", LBR_NEEDS_TASK),
	CALL(clone3, 435, "start a process or thread", LBR_NEEDS_TASK),
	CALL(unshare, 272, "make new namespaces ($1)"),
	CALL(setns, 308, "enter the namespace $1"),
	CALL(kill, 62, "send $2 to the process $1"),
	CALL(ptrace, 101, "trace the process $2"),
	CALL(setrlimit, 160, "change a resource limit"),
	CALL(prlimit64, 302, "change a resource limit"),
	CALL(mlock, 149, "lock $2 bytes in memory"),
	CALL(finit_module, 313, "load the module $1"),
	CALL(bpf, 321, "do bpf($1)"),
	{}
};

/* NULL for any other call, or for a @syscall of NULL. */
const struct lbr_operation *lbr_operation__find(const char *syscall)
{
	for (const struct lbr_operation *op = lbr_operations; syscall && op->syscall; op++) {
		if (!strcmp(op->syscall, syscall))
			return op;
	}
	return NULL;
}
