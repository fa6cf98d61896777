// SPDX-License-Identifier: GPL-2.0
/*
 * For LD_PRELOAD: make memdup() fail for one of its callers.
 *
 * STARVE is "OFFSET SIZE N": memdup()'s place in perf, in hexadecimal, and which caller it is,
 * in the order of their first calls. perf has frame pointers, which lead to the caller.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>

#define MAX_CALLERS 64

void *__libc_malloc(size_t size);	/* NOLINT: glibc's name */

static unsigned long memdup_start, memdup_size, victim;

static void __attribute__((constructor)) find_memdup(void)
{
	char *words = getenv("STARVE");
	Dl_info perf;

	if (!words || !dladdr((void *)getauxval(AT_ENTRY), &perf))
		abort();
	memdup_start = (unsigned long)perf.dli_fbase + strtoul(words, &words, 16);
	memdup_size = strtoul(words, &words, 16);
	victim = strtoul(words, NULL, 10);
}

static bool is_victim(void *caller)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static void *callers[MAX_CALLERS];
	unsigned long i = 0;

	pthread_mutex_lock(&lock);
	while (i < MAX_CALLERS - 1 && callers[i] && callers[i] != caller)
		i++;
	if (i == victim && !callers[i])
		fputs("starved a caller of memdup()\n", stderr);
	callers[i] = caller;
	pthread_mutex_unlock(&lock);
	return i == victim;
}

void *malloc(size_t size)
{
	unsigned long from = (unsigned long)__builtin_return_address(0);
	void ***frame = __builtin_frame_address(0);

	/* A frame begins with its caller's frame, and the return address follows. */
	if (from - memdup_start < memdup_size && is_victim(frame[0][1]))
		return NULL;
	return __libc_malloc(size);
}
