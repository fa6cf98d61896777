// SPDX-License-Identifier: GPL-2.0
/* A dropped packet as a goal, and where probes would tell more about one. */
#include <linux/kernel.h>
#include "lbrsnap/util/code/known_funcs.h"
#include "call_verdict.h"
#include "drop.h"

/* Frames above the function that frees. With two tracers, the loop that calls both has one too. */
#define MAX_TRACER_FRAMES 2

/* Set the goal to the call of the function that frees the packet. False if there is none. */
static bool find_freer(const struct lbr_query *query, struct lbr_goal *goal)
{
	const struct lbr_snapshot *snap = query->snap;

	if (snap->target->hook == LBR_HOOK_ENTRY)
		return lbr_name__frees_packet(snap->target->name, &goal->reg);
	for (u32 i = 0; i < min_t(u32, snap->nr_chain, MAX_TRACER_FRAMES + 1); i++) {
		const struct lbr_func *func = lbr_text__owner(query->text, snap->chain[i] - 1);

		if (func && lbr_name__frees_packet(func->name, &goal->reg)) {
			goal->frame = i + 1;
			return true;
		}
	}
	return false;
}

/* Without --drops, a drop can be traced as an event, whose reason is then not known. */
bool lbr_drop__is_event(const struct lbr_target *target)
{
	u8 reg;

	return !strcmp(target->name, "tp:skb:kfree_skb") ||
	       (target->hook == LBR_HOOK_ENTRY && lbr_name__frees_packet(target->name, &reg));
}

/* Find the check that dropped a packet. Call lbr_verdict__exit() in any case. */
int lbr_drop__judge(struct lbr_verdict *verdict, const struct lbr_query *query)
{
	struct lbr_goal goal = { .kind = LBR_GOAL_DROP, .value = query->snap->retval };

	/* What a driver frees in an interrupt comes to the tracepoint later, from a list. */
	goal.is_deferred = !find_freer(query, &goal);
	if (query->snap->target->channel != LBR_CHANNEL_DROP)
		goal.reg = LBR_NO_REG;
	return lbr_goal__judge(verdict, query, &goal);
}

static void plan_functions(struct lbr_plan *plan, const struct lbr_call_verdict *cv)
{
	const struct lbr_query *query = cv->query;

	for (u32 i = 0; i < cv->goal->frame; i++) {
		const struct lbr_func *freer =
			lbr_text__owner(query->text, query->snap->chain[i] - 1);

		lbr_addresses__add(&plan->callees, freer ? freer->start : 0);
	}
	for (const struct lbr_caller *at = cv->callers.at; at < cv->callers.at + cv->callers.nr;
	     at++)
		lbr_addresses__add(at < cv->checks.caller ? &plan->callees : &plan->callers,
				   at->cfg->func->start);
}

/* Where probes would tell more than @verdict does. @plan stays empty if the code is not known. */
int lbr_drop__plan(struct lbr_plan *plan, const struct lbr_text *text,
		   const struct lbr_snapshot *snap, const struct lbr_verdict *verdict)
{
	const struct lbr_query query = { text, snap, LBR_ENGINE_EXIT, 0 };
	struct lbr_goal goal = { .kind = LBR_GOAL_DROP, .value = snap->retval };
	const struct lbr_func *unseen = lbr_text__callee(text, verdict->unseen);
	struct lbr_verdict unused;
	struct lbr_call_verdict cv;

	if (!find_freer(&query, &goal))
		return 0;
	lbr_call_verdict__init(&cv, &unused, &query, &goal);
	if (lbr_call_verdict__find_caller(&cv)) {
		plan_functions(plan, &cv);
		lbr_addresses__add(&plan->callees, unseen ? unseen->start : 0);
	}
	lbr_goal_checks__exit(&cv.checks);
	return cv.err;
}
