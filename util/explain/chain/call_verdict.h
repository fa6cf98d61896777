/* SPDX-License-Identifier: GPL-2.0 */
/* A verdict on why a call was reached, while it is being worked out. */
#ifndef __LBRSNAP_CALL_VERDICT_H
#define __LBRSNAP_CALL_VERDICT_H

#include <linux/kernel.h>
#include "lbrsnap/util/explain/verdict/replay.h"
#include "lbrsnap/util/explain/verdict/candidates.h"
#include "goal.h"

struct lbr_call_verdict {
	const struct lbr_query	*query;
	const struct lbr_goal	*goal;
	struct lbr_verdict	*verdict;
	struct lbr_constprops	props;
	struct lbr_callers	callers;	/* from the goal's frame outwards */
	struct lbr_goal_checks	checks;		/* of the caller that decided ... */
	bool			has_caller;	/* ... if one was found */
	bool			is_from_list;	/* a callee only frees a list that it is given */
	bool			(*has_refused)(const char *name);	/* as in the goal */
	u64			unseen;		/* a callee whose result went into the decision */
	struct lbr_replay	replay;		/* it has no path if none was found */
	struct lbr_value	argument;	/* the call's errno or drop reason */
	const struct lbr_path	*headline_path;
	u32			nr_unfit;	/* paths on which @argument has another value */
	int			err;
};

void lbr_call_verdict__init(struct lbr_call_verdict *cv, struct lbr_verdict *verdict,
			    const struct lbr_query *query, const struct lbr_goal *goal);
int lbr_call_verdict__run(struct lbr_call_verdict *cv, void (*scan)(struct lbr_call_verdict *cv));

void lbr_call_verdict__add_site(struct lbr_call_verdict *cv, const struct lbr_site *site, s32 step);
void lbr_call_verdict__add_jump(struct lbr_call_verdict *cv, s32 i);
s32 lbr_call_verdict__callee_frame(const struct lbr_call_verdict *cv, s32 step, s32 def);
void lbr_call_verdict__blame_callee(struct lbr_call_verdict *cv, s32 first, s64 result);
bool lbr_call_verdict__follow_value(struct lbr_call_verdict *cv, s32 step, s32 def,
				    bool is_decision);
void lbr_call_verdict__accept_step(struct lbr_call_verdict *cv, s32 i);

/* In reach_call.c */
bool lbr_call_verdict__find_caller(struct lbr_call_verdict *cv);
int lbr_goal__judge(struct lbr_verdict *verdict, const struct lbr_query *query,
		    const struct lbr_goal *goal);

static inline void lbr_call_verdict__doubt(struct lbr_call_verdict *cv, u32 doubts)
{
	cv->verdict->confidence.doubts |= doubts;
}

static inline const struct lbr_step *lbr_call_verdict__step(const struct lbr_call_verdict *cv,
							    s32 i)
{
	return &cv->replay.path->steps.at[i];
}

#endif /* __LBRSNAP_CALL_VERDICT_H */
