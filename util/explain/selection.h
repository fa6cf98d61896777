/* SPDX-License-Identifier: GPL-2.0 */
/* Which snapshots a report shows, and in what order. */
#ifndef __LBRSNAP_SELECTION_H
#define __LBRSNAP_SELECTION_H

#include "lbrsnap/util/problem.h"
#include "lbrsnap/util/snapshot.h"
#include "util/time-utils.h"

enum lbr_sort_key {
	LBR_SORT_COUNT,
	LBR_SORT_FUNCTION,
	LBR_SORT_ERRNO,
	LBR_SORT_KIND,
	LBR_SORT_PLACE,
	/* These also split a cause, as in perf report. */
	LBR_SORT_COMM,
	LBR_SORT_PID,
	LBR_SORT_HOST,
	LBR_SORT__NR,
};

struct lbr_selection {
	/* As typed, or NULL. */
	const char		*comms, *pids, *times, *errnos, *order;

	struct strlist		*comm_list;
	struct intlist		*pid_list, *retval_list;
	struct perf_time_interval interval;
	enum lbr_sort_key	keys[LBR_SORT__NR];
	int			nr_keys;
};

int lbr_selection__parse(struct lbr_selection *sel, struct lbr_problem *problem);
void lbr_selection__exit(struct lbr_selection *sel);
bool lbr_selection__wants(struct lbr_selection *sel, const struct lbr_snapshot *snap);
bool lbr_selection__sorts_by(const struct lbr_selection *sel, enum lbr_sort_key key);

#endif /* __LBRSNAP_SELECTION_H */
