#!/bin/bash
# lbrsnap: errors that no system call returns are failures too, and filters apply to them
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_guest
need_lbr

run 2 unshare -n perf lbrsnap record --errno EOPNOTSUPP -o netlink.data -- \
	sh -c 'ip link set lo mtu -1; ip link del lo'
snapshots netlink
lines 1 netlink '"channel": "netlink"'
lines 1 netlink '"errno": "EOPNOTSUPP"' '"channel": "netlink", "request": "RTM_DELLINK"'

# A 32-bit program's close(99), five times, and then its exit().
as --32 -o old.o <<'END' && ld -m elf_i386 -o old32 old.o
	.globl _start
_start:	.rept 5
	mov $6, %eax
	mov $99, %ebx
	int $0x80
	.endr
	mov $1, %eax
	xor %ebx, %ebx
	int $0x80
END
for target in '' syscall:close; do
	lbrsnap record -o old.data ${target:+"$target"} -- ./old32
	snapshots old
	calls 5 old old32 '"syscall": "close", "errno": "EBADF"'
	calls 3-5 old old32 '"kind": "exact", [^{]*"symbol": "(file_close_fd(_locked)?|__ia32_sys_close)"'
done
