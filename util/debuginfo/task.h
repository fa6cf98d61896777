/* SPDX-License-Identifier: GPL-2.0 */
/* A download or an unpacking, which may take long enough to need progress and Ctrl-C. */
#ifndef __LBRSNAP_TASK_H
#define __LBRSNAP_TASK_H

#include <signal.h>
#include <stdbool.h>
#include <linux/types.h>

struct lbr_progress_task;

/* Called a few times a second once a task has proved slow, and a last time when it has ended. */
typedef void (*lbr_progress_fn)(const struct lbr_progress_task *task);

struct lbr_progress_task {
	const char		*title;
	lbr_progress_fn		show;		/* or NULL */
	u64			done, total;	/* in bytes; the total is 0 until it is known */
	unsigned int		nr_shown;
	bool			ended;
	u64			show_at;	/* when to call @show next */
	struct sigaction	on_interrupt;	/* SIGINT's action before the task */
};

void lbr_progress_task__begin(struct lbr_progress_task *task);
bool lbr_progress_task__update(struct lbr_progress_task *task, u64 done, u64 total);
bool lbr_progress_task__end(struct lbr_progress_task *task);

#endif /* __LBRSNAP_TASK_H */
