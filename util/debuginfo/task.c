// SPDX-License-Identifier: GPL-2.0
/*
 * The recorder answers Ctrl-C only between its rounds, and a reader would die of it and leave half
 * a file in a cache. So a task holds the signal back, stops, cleans up, and then sends it again.
 */
#include <unistd.h>
#include <linux/compiler.h>
#include <linux/time64.h>
#include "task.h"
#include "util/time-utils.h"

/* A task that ends sooner than this is not worth a line. */
#define FIRST_SHOW_MS	500
/* Often enough to look alive, and seldom enough for a serial console. */
#define NEXT_SHOW_MS	200

static volatile sig_atomic_t interrupted;

static void note_interrupt(int signo __maybe_unused)
{
	interrupted = true;
}

/* The caller has set the title and the function that shows it. Tasks run one at a time. */
void lbr_task__begin(struct lbr_task *task)
{
	const struct sigaction action = { .sa_handler = note_interrupt, .sa_flags = SA_RESTART };

	task->show_at = rdclock() + FIRST_SHOW_MS * NSEC_PER_MSEC;
	interrupted = false;
	sigaction(SIGINT, NULL, &task->on_interrupt);
	if (task->on_interrupt.sa_handler != SIG_IGN)
		sigaction(SIGINT, &action, NULL);
}

/* False if the task should stop. */
bool lbr_task__update(struct lbr_task *task, u64 done, u64 total)
{
	task->done = done;
	task->total = total;
	if (task->show && rdclock() >= task->show_at) {
		task->show(task);
		task->nr_shown++;
		task->show_at = rdclock() + NEXT_SHOW_MS * NSEC_PER_MSEC;
	}
	return !interrupted;
}

/* False if it was interrupted. The program may die here, so clean up first. */
bool lbr_task__end(struct lbr_task *task)
{
	struct sigaction current;

	task->ended = true;
	if (task->nr_shown)
		task->show(task);
	/* Another thread may have set a handler of its own meanwhile. */
	if (!sigaction(SIGINT, NULL, &current) && current.sa_handler == note_interrupt)
		sigaction(SIGINT, &task->on_interrupt, NULL);
	if (interrupted)
		kill(getpid(), SIGINT);
	return !interrupted;
}
