// SPDX-License-Identifier: GPL-2.0
/*
 * Ctrl-C needs care during a download or an unpacking. The recorder's handler only sets a flag,
 * which it would not test until the work is done, and a report would die and leave half a file in a
 * cache. So a task catches SIGINT, stops, cleans up, and then raises the signal again.
 */
#include <unistd.h>
#include <linux/compiler.h>
#include <linux/time64.h>
#include "task.h"
#include "util/time-utils.h"

/* A task that ends sooner than this shows no progress. */
#define FIRST_SHOW_MS	500
/* Often enough to look alive, and seldom enough for a serial console. */
#define NEXT_SHOW_MS	200

static volatile sig_atomic_t interrupted;

static void note_interrupt(int signo __maybe_unused)
{
	interrupted = true;
}

/* Set @task->title and @task->show first. Only one task may run at a time. */
void lbr_progress_task__begin(struct lbr_progress_task *task)
{
	const struct sigaction action = { .sa_handler = note_interrupt, .sa_flags = SA_RESTART };

	task->show_at = rdclock() + FIRST_SHOW_MS * NSEC_PER_MSEC;
	interrupted = false;
	sigaction(SIGINT, NULL, &task->on_interrupt);
	if (task->on_interrupt.sa_handler != SIG_IGN)
		sigaction(SIGINT, &action, NULL);
}

/* Note the progress, and show it if that is due. False if Ctrl-C was pressed: stop the task. */
bool lbr_progress_task__update(struct lbr_progress_task *task, u64 done, u64 total)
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

/*
 * Restore the handler of SIGINT. If the task was interrupted, raise the signal again and return
 * false. That may end the program, so clean up first.
 */
bool lbr_progress_task__end(struct lbr_progress_task *task)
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
