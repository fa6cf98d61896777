// SPDX-License-Identifier: GPL-2.0
/* The events are only queried a few times, after the command has ended, so searches are linear. */
#include "tasks.h"

/* Past this many, the older half is dropped. */
#define MAX_EVENTS	262144

int lbr_tasks__add(struct lbr_tasks *tasks, const struct lbr_task_event *event)
{
	if (event->kind == LBRSNAP_STARTED)
		tasks->command = event->pid;
	if (event->kind == LBRSNAP_INTERRUPTED)
		tasks->interrupted_at = event->time;
	if (event->kind == LBRSNAP_WAS_FOLLOWED && tasks->followed.nr < LBRSNAP_DAEMONS &&
	    lbr_array__push(&tasks->followed, *event))
		return -ENOMEM;
	if (tasks->events.nr == MAX_EVENTS) {
		tasks->events.nr /= 2;
		memcpy(tasks->events.at, tasks->events.at + tasks->events.nr,
		       tasks->events.nr * sizeof(*event));
	}
	return lbr_array__push(&tasks->events, *event);
}

void lbr_tasks__exit(struct lbr_tasks *tasks)
{
	lbr_array__free(&tasks->events);
	lbr_array__free(&tasks->followed);
}

/* The newest event of @kind in @life, whose other process is @other unless that is 0; or NULL. */
const struct lbr_task_event *lbr_tasks__last(const struct lbr_tasks *tasks,
					     enum lbrsnap_task_event_kind kind,
					     const struct lbr_life *life, u32 other)
{
	lbr_tasks__for_each_newest(tasks, event) {
		if (event->kind == kind && lbr_life__has(life, event->pid, event->time) &&
		    (!other || event->other == other))
			return event;
	}
	return NULL;
}

/* The fork that made the process which had @pid at the time @alive_at, or NULL. */
const struct lbr_task_event *lbr_tasks__birth(const struct lbr_tasks *tasks, u32 pid, u64 alive_at)
{
	lbr_tasks__for_each_newest(tasks, event) {
		if (event->kind == LBRSNAP_FORKED && event->other == pid && event->time <= alive_at)
			return event;
	}
	return NULL;
}

u32 lbr_tasks__count_forks(const struct lbr_tasks *tasks, const struct lbr_life *life)
{
	u32 nr = 0;

	lbr_array__for_each(&tasks->events, event)
		nr += event->kind == LBRSNAP_FORKED && lbr_life__has(life, event->pid, event->time);
	return nr;
}

/* Does @pid descend from @ancestor, or equal it? */
bool lbr_tasks__descends(const struct lbr_tasks *tasks, u32 pid, u32 ancestor, u64 alive_at)
{
	/* Each fork is older than those of its child, so one pass finds them all. */
	lbr_tasks__for_each_newest(tasks, event) {
		if (pid == ancestor)
			break;
		if (event->kind == LBRSNAP_FORKED && event->other == pid && event->time <= alive_at)
			pid = event->pid;
	}
	return pid == ancestor;
}
