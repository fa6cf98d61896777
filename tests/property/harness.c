// SPDX-License-Identifier: GPL-2.0
/*
 * For each generated function, find an input that fails, and print a line: the
 * function's number, what it returned, and either the deciding statement's lines and
 * operand (with -DTRUTH) or the address of every instruction that ran (without).
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>
#include "harness.h"

#define TRIES		200
#define MAX_STEPS	65536
#define UD2_LEN		2

int sink, held;

#ifdef TRUTH
static int first_line, last_line, operand;

void decide(int first, int last)
{
	first_line = first;
	last_line = last;
	operand = held;
	held = 0;
}

static void print_run(subject_fn *subject, const struct input *in)
{
	subject(in);
	printf(" %d %d %d", first_line, last_line, operand);
}
#else
static unsigned long steps[MAX_STEPS];
static volatile int nr_steps;

static void on_step(int signo, siginfo_t *info, void *context)
{
	if (nr_steps < MAX_STEPS)
		steps[nr_steps++] = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
}

/* The trap flag makes the CPU stop after each instruction. */
static __noinline void step_through(subject_fn *subject, const struct input *in)
{
	asm volatile("pushfq; orq $0x100, (%%rsp); popfq" ::: "memory", "cc");
	subject(in);
	asm volatile("pushfq; andq $~0x100, (%%rsp); popfq" ::: "memory", "cc");
}

static void print_run(subject_fn *subject, const struct input *in)
{
	struct sigaction action = { .sa_sigaction = on_step, .sa_flags = SA_SIGINFO };

	sigaction(SIGTRAP, &action, NULL);
	nr_steps = 0;
	step_through(subject, in);
	for (int i = 0; i < nr_steps; i++)
		printf(" %lu", steps[i]);
}
#endif

/* By its name, a branch in here cuts a record short, as one in the kernel's handler does. */
static void exc_invalid_op(int signo, siginfo_t *info, void *context)
{
	((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] += UD2_LEN;
}

int main(void)
{
	struct sigaction action = { .sa_sigaction = exc_invalid_op, .sa_flags = SA_SIGINFO };

	sigaction(SIGILL, &action, NULL);
	for (int number = 0; subjects[number]; number++) {
		struct input in;
		int result = 0;

		srandom(number);
		for (int tries = 0; !result && tries < TRIES; tries++) {
			for (int i = 0; i < FIELDS; i++)
				in.v[i] = random() % 256;
			result = subjects[number](&in);
		}
		if (!result)
			continue;
		printf("%d %d", number, result);
		print_run(subjects[number], &in);
		printf("\n");
	}
	return 0;
}
