// SPDX-License-Identifier: GPL-2.0
/* Starts a thread under a filter that answers clone3() with EPERM, as old container runtimes do. */
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <linux/filter.h>
#include <linux/seccomp.h>

static void *idle(void *arg)
{
	return arg;
}

int main(void)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone3, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { 4, filter };
	pthread_t thread;

	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
		err(2, "set-up");
	errno = pthread_create(&thread, NULL, idle, NULL);
	if (errno)
		err(1, "pthread_create");
	return pthread_join(thread, NULL);
}
