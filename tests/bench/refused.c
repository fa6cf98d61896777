// SPDX-License-Identifier: GPL-2.0
/*
 * For the guest: make every system call with arguments drawn at random, to fail at many different
 * checks. Each call has a process of its own, which runs as nobody. The seeds are fixed.
 */
#include <err.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define COUNT(array)	(sizeof(array) / sizeof((array)[0]))
#define NR_SYSCALLS	463
#define NOBODY		65534
#define TRIES		50

static const char *const paths[] = {
	"", ".", "file", "file/below", "loop", "none", "none/below", "/", "/etc/passwd",
	"/proc/version", "/sys/kernel", "/dev/null", "user.none",
};
static int words[1024], last_fd;

static void open_one_of_each(void)
{
	static const int families[] = { AF_UNIX, AF_INET, AF_INET6, AF_NETLINK };
	int ends[2];

	if (symlink("loop", "loop") || creat("file", 0644) < 0 || pipe(ends))
		err(1, "file");
	for (size_t i = 0; i < COUNT(paths); i++)
		open(paths[i], O_RDONLY);
	for (size_t i = 0; i < COUNT(families); i++) {
		socket(families[i], SOCK_STREAM | SOCK_NONBLOCK, 0);
		socket(families[i], SOCK_DGRAM | SOCK_NONBLOCK, 0);
	}
	epoll_create1(0);
	eventfd(0, EFD_NONBLOCK);
	last_fd = memfd_create("memory", 0);
}

static long any_argument(void)
{
	switch (random() % 10) {
	case 0:
		return -1;
	case 1:
		return 1L << random() % 33;
	case 2:
		return (long)paths[random() % COUNT(paths)];
	case 3:
	case 4:
		return (long)words;
	case 5:
	case 6:
		return random() % (last_fd + 1);
	default:
		return random() % 3 ? 0 : random() % 4;
	}
}

static void try_once(long number)
{
	static const int levels[] = {
		SOL_SOCKET, IPPROTO_IP, IPPROTO_TCP, IPPROTO_UDP, IPPROTO_IPV6, SOL_NETLINK,
	};
	long a[6];

	for (size_t i = 0; i < 32; i++)
		words[i] = random() % 2 ? 0 : any_argument();
	for (size_t i = 0; i < COUNT(a); i++)
		a[i] = any_argument();
	/* Few of the options would be hit by chance. */
	if (number == SYS_setsockopt || number == SYS_getsockopt) {
		a[0] = last_fd - 3 - random() % 7;
		a[1] = levels[random() % COUNT(levels)];
		a[2] = random() % 80;
	} else if (number == SYS_prctl || number == SYS_keyctl || number == SYS_bpf) {
		a[0] = random() % 72;
	}
	syscall(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

static void interrupt(int number)
{
}

/* One timer ends the calls that block, and another the process if that does not help. */
static void try_syscall(long number, int tries)
{
	struct sigevent end = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL };
	const struct itimerval often = { { 0, 50000 }, { 0, 50000 } };
	const struct itimerspec limit = { .it_value.tv_sec = tries / TRIES };
	const struct sigaction action = { .sa_handler = interrupt };
	timer_t timer;

	if (setgid(NOBODY) || setuid(NOBODY) || timer_create(CLOCK_MONOTONIC, &end, &timer) ||
	    timer_settime(timer, 0, &limit, NULL) || sigaction(SIGALRM, &action, NULL) ||
	    setitimer(ITIMER_REAL, &often, NULL))
		err(1, "setup");
	srandom(number);
	while (tries--)
		try_once(number);
	_exit(0);
}

int main(void)
{
	open_one_of_each();
	for (long number = 0; number < NR_SYSCALLS; number++) {
		int many = number == SYS_setsockopt || number == SYS_getsockopt ||
			   number == SYS_prctl || number == SYS_keyctl || number == SYS_bpf;

		if (number == SYS_fork || number == SYS_vfork || number == SYS_clone ||
		    number == SYS_clone3)
			continue;
		if (!fork())
			try_syscall(number, many ? 30 * TRIES : TRIES);
		wait(NULL);
	}
	return 0;
}
