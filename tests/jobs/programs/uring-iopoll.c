// SPDX-License-Identifier: GPL-2.0
/* Submits a buffered write to a polled ring. With an argument, a worker thread gets it. */
#include <err.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <linux/io_uring.h>

int main(int argc, char **argv)
{
	struct io_uring_params params = { .flags = IORING_SETUP_IOPOLL };
	int ring = syscall(SYS_io_uring_setup, 4, &params);
	int fd = open("file", O_CREAT | O_WRONLY, 0600), result;
	struct io_uring_sqe *sqe;
	char *rings;

	if (ring < 0 || fd < 0)
		err(2, "set-up");
	rings = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQ_RING);
	sqe = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQES);
	*sqe = (struct io_uring_sqe){
		.opcode = IORING_OP_WRITE, .fd = fd, .addr = (long)"data", .len = 4,
		.flags = argc > 1 ? IOSQE_ASYNC : 0,
	};
	*(unsigned int *)(rings + params.sq_off.tail) = 1;
	if (syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, 0, 0) != 1)
		err(2, "enter");
	/* A polled ring does not wait for a request that is still with a worker. */
	while (!*(volatile unsigned int *)(rings + params.cq_off.tail))
		syscall(SYS_io_uring_enter, ring, 0, 1, IORING_ENTER_GETEVENTS, 0, 0);
	result = ((struct io_uring_cqe *)(rings + params.cq_off.cqes))->res;
	if (result < 0)
		errx(1, "cqe: %s", strerror(-result));
	return 0;
}
