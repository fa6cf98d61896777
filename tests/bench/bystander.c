// SPDX-License-Identifier: GPL-2.0
/*
 * bystander LABEL: loop on system calls that succeed, and print "LABEL.LOOP VALUE" lines
 * with what one round costs after the first second. Under -icount that is in instructions.
 */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define WARM_UP_NS	1e9
#define ROUNDS		10000

static int pair[2], there[2], back[2];

static double now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1e9 + time.tv_nsec;
}

static void use_file(void)
{
	int fd = open("/run/bystander", O_RDONLY);
	struct stat st;
	char byte;

	if (fd < 0 || fstat(fd, &st) || read(fd, &byte, 1) != 1 || close(fd))
		err(1, "/run/bystander");
}

static void use_socket(void)
{
	char byte = 0;

	if (write(pair[0], &byte, 1) != 1 || read(pair[1], &byte, 1) != 1)
		err(1, "socket");
}

/* Two context switches, most of which runs with interrupts off. */
static void use_pipes(void)
{
	char byte = 0;

	if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
		err(1, "pipe");
}

static void start_echo(void)
{
	cpu_set_t one;
	char byte;

	CPU_ZERO(&one);
	CPU_SET(0, &one);
	if (sched_setaffinity(0, sizeof(one), &one) || pipe(there) || pipe(back))
		err(1, "pipe");
	if (fork())
		return;
	close(there[1]);
	while (read(there[0], &byte, 1) == 1) {
		if (write(back[1], &byte, 1) != 1)
			break;
	}
	_exit(0);
}

static void measure(const char *label, const char *name, void (*round)(void))
{
	double start = now(CLOCK_THREAD_CPUTIME_ID);

	for (int i = 0; i < ROUNDS; i++)
		round();
	printf("%s.%s %.0f\n", label, name, (now(CLOCK_THREAD_CPUTIME_ID) - start) / ROUNDS);
}

int main(int argc, char **argv)
{
	double start = now(CLOCK_MONOTONIC);

	if (argc != 2 || socketpair(AF_UNIX, SOCK_STREAM, 0, pair))
		return 2;
	start_echo();
	while (now(CLOCK_MONOTONIC) - start < WARM_UP_NS) {
		for (int i = 0; i < 100; i++) {
			use_file();
			use_socket();
			use_pipes();
		}
	}
	measure(argv[1], "file", use_file);
	measure(argv[1], "socket", use_socket);
	measure(argv[1], "pipe", use_pipes);
	return 0;
}
