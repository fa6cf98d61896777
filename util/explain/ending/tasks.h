/* SPDX-License-Identifier: GPL-2.0 */
/* The forks, exits, waits for children, and requests to daemons of a recording's processes. */
#ifndef __LBRSNAP_TASKS_H
#define __LBRSNAP_TASKS_H

#include "lbrsnap/bpf_skel/lbrsnap_data.h"
#include "lbrsnap/util/array.h"
#include "lbrsnap/util/recording/format.h"

struct lbr_tasks {
	LBR_ARRAY(struct lbr_task_event) events;	/* oldest first */
	LBR_ARRAY(struct lbr_task_event) followed;	/* the LBRSNAP_WAS_FOLLOWED events */
	u32	command;		/* its process id, or 0 if there are no such events */
	u64	interrupted_at;		/* when the recorder got a signal, or 0 */
};

/* One process during a span of time. A pid alone is not enough, as pids are reused. */
struct lbr_life {
	u32	pid;
	u64	from, until;
};

#define lbr_tasks__for_each_newest(tasks, event)					\
	for (const struct lbr_task_event *event = (tasks)->events.at + (tasks)->events.nr;	\
	     event != (tasks)->events.at && (event--, true);)

int lbr_tasks__add(struct lbr_tasks *tasks, const struct lbr_task_event *event);
void lbr_tasks__exit(struct lbr_tasks *tasks);
const struct lbr_task_event *lbr_tasks__last(const struct lbr_tasks *tasks,
					     enum lbrsnap_task_event_kind kind,
					     const struct lbr_life *life, u32 other);
const struct lbr_task_event *lbr_tasks__birth(const struct lbr_tasks *tasks, u32 pid, u64 alive_at);
u32 lbr_tasks__count_forks(const struct lbr_tasks *tasks, const struct lbr_life *life);
bool lbr_tasks__descends(const struct lbr_tasks *tasks, u32 pid, u32 ancestor, u64 alive_at);

static inline bool lbr_life__has(const struct lbr_life *life, u32 pid, u64 time)
{
	return pid == life->pid && time >= life->from && time <= life->until;
}

#endif /* __LBRSNAP_TASKS_H */
