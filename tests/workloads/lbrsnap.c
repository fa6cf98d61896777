// SPDX-License-Identifier: GPL-2.0
/*
 * Make system calls that are described on the command line, and print each result.
 *
 *   perf test -w lbrsnap -- STEP [+ STEP]...
 *   perf test -w lbrsnap -- known-branches FILTER...
 *
 * A STEP is [OPTION...] CALL [ARG...] [, CALL [ARG...]]... CALL is a system call's
 * name or number, and arguments.c describes ARG. Of several calls, the last
 * one's result is printed. The options take effect in the order given:
 *
 *   -n TIMES   repeat the call
 *   -f N       make the calls in each of N children, and print nothing
 *   -t COMM    make the calls in a new thread of that name
 *   -j N       make the calls in each of N threads at once, and print nothing
 *   -c COMM    take that name, from now on
 *   -C CPU     move to that CPU, likewise
 *   -u UID     become that user, likewise
 *   -a FUNC    attach another tracer's programs to FUNC's entry and exit, likewise
 *   -r FUNC    attach a program that makes FUNC return EPERM, likewise
 *   -p N       load and unload N BPF programs
 *   -k SIGNAL  raise that signal
 *   -w FIFO    wait until someone opens FIFO for writing
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "lbrsnap/util/compat.h"
#include "tests/tests.h"
#include "workload.h"

#define MAX_CALLS 16

struct call {
	long nr, args[6];
};

struct step {
	struct call calls[MAX_CALLS];
	long nr_calls, times, children, crowd, result;
	pthread_barrier_t start;
	const char *thread;
};

static void move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(2, "CPU %d", cpu);
}

static void take_option(struct step *step, char letter, const char *value)
{
	switch (letter) {
	case 'n':
		step->times = atol(value);
		break;
	case 'f':
		step->children = atol(value);
		break;
	case 'j':
		step->crowd = atol(value);
		break;
	case 't':
		step->thread = value;
		break;
	case 'c':
		prctl(PR_SET_NAME, value);
		break;
	case 'C':
		move_to(atoi(value));
		break;
	case 'u':
		if (setuid(atoi(value)))
			err(2, "setuid");
		break;
	case 'a':
		lbr_workload__attach_bystander(value);
		break;
	case 'r':
		lbr_workload__attach_refuser(value);
		break;
	case 'p':
		for (long left = atol(value); left > 0; left--)
			close(lbr_workload__load_checker());
		break;
	case 'k':
		signal(atoi(value), SIG_DFL);
		raise(atoi(value));
		break;
	case 'w':
		if (close(open(value, O_RDONLY)))
			err(2, "cannot wait on %s", value);
		break;
	default:
		errx(2, "unknown option -%c", letter);
	}
}

static long call_number(const char *word)
{
	struct syscalltbl *table;
	int nr;

	if (*word >= '0' && *word <= '9')
		return strtol(word, NULL, 0);
	table = syscalltbl__new();
	nr = table ? syscalltbl__id(table, word) : -1;
	if (nr < 0)
		errx(2, "unknown system call '%s'", word);
	syscalltbl__delete(table);
	return nr;
}

static void *make_calls(void *arg)
{
	struct step *step = arg;

	if (step->thread)
		prctl(PR_SET_NAME, step->thread);
	if (step->crowd)
		pthread_barrier_wait(&step->start);
	for (long i = 0; i < step->times * step->nr_calls; i++) {
		const struct call *call = &step->calls[i % step->nr_calls];
		const long *a = call->args;
		long result = syscall(call->nr, a[0], a[1], a[2], a[3], a[4], a[5]);

		step->result = result < 0 ? errno : 0;
	}
	return NULL;
}

/* In an emulator, copying the page tables would take most of the time. */
static noinline void run_child(struct step *step)
{
	pid_t child = vfork();

	if (!child) {
		make_calls(step);
		_exit(0);
	}
	if (child < 0 || waitpid(child, NULL, 0) != child)
		err(2, "fork");
}

static void run_crowd(struct step *step)
{
	pthread_t *threads = calloc(step->crowd, sizeof(*threads));
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 16);
	pthread_barrier_init(&step->start, NULL, step->crowd);
	for (long i = 0; i < step->crowd; i++) {
		if (!threads || pthread_create(&threads[i], &small, make_calls, step))
			errx(2, "cannot start a thread");
	}
	for (long i = 0; i < step->crowd; i++)
		pthread_join(threads[i], NULL);
	free(threads);
}

static void run_step(struct step *step)
{
	pthread_t thread;

	for (long i = 0; i < step->children; i++)
		run_child(step);
	if (step->crowd)
		run_crowd(step);
	if (step->children || step->crowd)
		return;
	if (!step->thread)
		make_calls(step);
	else if (pthread_create(&thread, NULL, make_calls, step) || pthread_join(thread, NULL))
		errx(2, "cannot start a thread");

	if (!step->result)
		puts("ok");
	else if (strerrorname_np(step->result))
		puts(strerrorname_np(step->result));
	else
		printf("errno %ld\n", step->result);
	fflush(stdout);
}

/* Returns the index of the word that ends the call. */
static int take_call(struct step *step, int i, int argc, const char **argv)
{
	struct call *call;

	if (i == argc || step->nr_calls == MAX_CALLS)
		errx(2, "usage: perf test -w lbrsnap -- [OPTION...] CALL [ARG...] [+ ...]");
	call = &step->calls[step->nr_calls++];
	call->nr = call_number(argv[i++]);
	for (size_t n = 0; i < argc && strcmp(argv[i], "+") && strcmp(argv[i], ","); i++, n++) {
		if (n == ARRAY_SIZE(call->args))
			errx(2, "a system call has at most 6 arguments");
		call->args[n] = lbr_workload__argument((char *)argv[i]);
	}
	return i;
}

static int lbrsnap(int argc, const char **argv)
{
	if (argc && !strcmp(argv[0], "known-branches"))
		return lbr_workload__known_branches(argc - 1, argv + 1);

	for (int i = 0; i <= argc; i++) {
		struct step step = { .times = 1 };

		for (; i + 1 < argc && argv[i][0] == '-'; i += 2)
			take_option(&step, argv[i][1], argv[i + 1]);
		i = take_call(&step, i, argc, argv);
		while (i < argc && !strcmp(argv[i], ","))
			i = take_call(&step, i + 1, argc, argv);
		run_step(&step);
	}
	return 0;
}

DEFINE_WORKLOAD(lbrsnap);
