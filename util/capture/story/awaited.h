/* SPDX-License-Identifier: GPL-2.0 */
/* What a system call that sleeps is waiting for, by its number and arguments. */
#ifndef __LBRSNAP_AWAITED_H
#define __LBRSNAP_AWAITED_H

#include <fcntl.h>
#include "lbrsnap/bpf_skel/syscall_numbers.h"
#include "lbrsnap/util/capture/engine/bpf.h"

static inline bool lbr_awaited__is_write(const struct lbrsnap_wait *wait)
{
	return wait->syscall == NR_WRITE || wait->syscall == NR_WRITEV ||
	       wait->syscall == NR_PWRITE64 || wait->syscall == NR_PWRITEV ||
	       wait->syscall == NR_PWRITEV2;
}

static inline bool lbr_awaited__is_lock(const struct lbrsnap_wait *wait)
{
	u32 command = wait->words[1];

	return wait->syscall == NR_FLOCK ||
	       (wait->syscall == NR_FCNTL && (command == F_SETLKW || command == F_OFD_SETLKW));
}

/*
 * Does the call wait on a file? The BPF program looks up the first argument of any call as a file
 * descriptor, so @wait->inode means something only for these calls. It is 0 for a 32-bit call.
 */
static inline bool lbr_awaited__is_file(const struct lbrsnap_wait *wait)
{
	static const int calls[] = {
		NR_READ, NR_READV, NR_PREAD64, NR_PREADV, NR_PREADV2, NR_RECVFROM,
		NR_RECVMSG, NR_RECVMMSG, NR_SENDTO, NR_SENDMSG, NR_SENDMMSG, NR_SENDFILE,
		NR_ACCEPT, NR_ACCEPT4, NR_CONNECT, NR_FLOCK, NR_FCNTL, NR_IOCTL, NR_SPLICE,
		NR_VMSPLICE, NR_TEE, NR_FSYNC, NR_FDATASYNC, NR_POLL, NR_PPOLL, NR_SELECT,
		NR_PSELECT6, NR_EPOLL_WAIT, NR_EPOLL_PWAIT, NR_EPOLL_PWAIT2,
	};
	bool takes_file = lbr_awaited__is_write(wait);

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		takes_file |= wait->syscall == calls[i];
	return wait->inode && takes_file;
}

#endif /* __LBRSNAP_AWAITED_H */
