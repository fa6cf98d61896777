/* SPDX-License-Identifier: GPL-2.0 */
/* What the verdicts on arrivals and on drops share: paths, sites, doubt, and callees' results. */
#ifndef __LBRSNAP_JUDGE_H
#define __LBRSNAP_JUDGE_H

#include <linux/kernel.h>
#include "lbrsnap/util/explain/path/callers.h"
#include "lbrsnap/util/explain/verdict/replay.h"
#include "arrival.h"
#include "avoid.h"
#include "flow.h"

struct lbr_judge {
	const struct lbr_query	*query;
	const struct lbr_goal	*goal;
	struct lbr_verdict	*verdict;
	struct lbr_flow_context	flow;
	struct lbr_callers	callers;	/* from the goal's frame outwards */
	struct lbr_arrival	arrival;	/* at the level that is being scanned */
	bool			is_tracepoint;	/* that level is the tracepoint's own */
	struct lbr_replay	replay;		/* it has no path if none was found */
	struct lbr_value	argument;	/* at the snapshot */
	const struct lbr_path	*headline_path;
	u32			nr_unfit;	/* paths that the scan has ruled out */
	int			err;
};

void lbr_judge__init(struct lbr_judge *j, struct lbr_verdict *verdict,
		     const struct lbr_query *query, const struct lbr_goal *goal);
int lbr_judge__run(struct lbr_judge *j, void (*scan)(struct lbr_judge *j));

void lbr_judge__add_site(struct lbr_judge *j, const struct lbr_site *site, s32 step);
void lbr_judge__add_jump(struct lbr_judge *j, s32 i);
bool lbr_cfg__tests_sign(struct lbr_cfg *cfg, u32 idx);
s32 lbr_judge__callee_frame(const struct lbr_judge *j, s32 step, s32 origin);
void lbr_judge__blame_callee(struct lbr_judge *j, s32 first, s64 result);
void lbr_judge__blame_call(struct lbr_judge *j, s32 call);
bool lbr_judge__follow_value(struct lbr_judge *j, s32 step, s32 origin, bool is_decision);
void lbr_judge__accept_step(struct lbr_judge *j, s32 i);
s32 lbr_judge__find_call(const struct lbr_judge *j, const struct lbr_caller *caller);
bool lbr_caller__is_at(const struct lbr_caller *caller, const struct lbr_cfg *cfg, u32 idx);
bool lbr_caller__has_detour(const struct lbr_caller *caller, const struct lbr_text *text, u32 idx);

static inline void lbr_judge__doubt(struct lbr_judge *j, u32 doubts)
{
	j->verdict->confidence.doubts |= doubts;
}

static inline const struct lbr_step *lbr_judge__step(const struct lbr_judge *j, s32 i)
{
	return &j->replay.path->steps.at[i];
}

#endif /* __LBRSNAP_JUDGE_H */
