/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The trail: the chain of processes from a command's exit status to the failure behind it. In "make
 * > sh > cc", it has a step for each of the three, and cc's failure as the reason.
 */
#ifndef __LBRSNAP_TRAIL_H
#define __LBRSNAP_TRAIL_H

#include "failure.h"
#include "tasks.h"

/* Processes further down than this are not looked into. */
#define LBR_MAX_TRAIL 32

enum lbr_step_kind {
	LBR_TRAIL_ENDED,	/* the command, or a child of the previous step, has ended */
	LBR_TRAIL_RUNS,		/* the command, which had not ended when recording did */
	LBR_TRAIL_ASKED,	/* a daemon that got a request from the previous step */
	LBR_TRAIL_ASKED_ENDED,	/* such a daemon, which has ended with a bad status */
};

struct lbr_trail_step {
	enum lbr_step_kind	kind;
	u32			pid;
	int			status;
	const char		*comm;		/* or NULL */
};

struct lbr_trail {
	struct lbr_trail_step		steps[LBR_MAX_TRAIL];
	int				nr_steps;
	struct lbr_life			life;		/* of the last step */

	const struct lbr_failure	*reason;	/* NULL if nothing looks like one */
	const struct lbr_failure	*rival;		/* a nearly as likely reason, or NULL */
	bool				is_unsure;	/* the reason is only the likeliest */
	/* Other parts of the same event, or NULL. One of them may be the reason itself. */
	const struct lbr_failure	*signal, *wait, *drop;
	/* In ns, with the polls that led up to @wait. */
	u64				waited;
};

void lbr_trail__find(struct lbr_trail *trail, const struct lbr_failures *failures,
		     const struct lbr_tasks *tasks, const int *status);

/* In own_failure.c */
void lbr_trail__find_own(const struct lbr_failures *failures, const struct lbr_tasks *tasks,
			 struct lbr_trail *trail, int least_score);
void lbr_trail__by_score(struct lbr_trail *trail, const struct lbr_failures *failures);

/* In waits.c */
const struct lbr_failure *lbr_trail__find_wait(const struct lbr_failures *failures,
					       const struct lbr_tasks *tasks, u32 pid, u64 time);
void lbr_trail__add_wait(const struct lbr_failures *failures, struct lbr_trail *trail,
			 const struct lbr_failure *wait);
void lbr_trail__add_drop(const struct lbr_failures *failures, struct lbr_trail *trail);

/* Is @failure of that process and time? Failures in reruns do not count. */
static inline bool lbr_failure__is_in(const struct lbr_failure *failure,
				      const struct lbr_life *life)
{
	return !failure->run && lbr_life__has(life, failure->snapshot.pid, failure->met_at);
}

#endif /* __LBRSNAP_TRAIL_H */
