// SPDX-License-Identifier: GPL-2.0
/*
 * Turns a call chain into the call instructions that were under way. A tail jump leaves no frame,
 * so a call chain lacks the functions that made one; they are recovered from the code.
 */
#include "callers.h"

/* Does @cfg, which may be NULL, have a tail jump to @target? */
bool lbr_cfg__jumps_to(const struct lbr_cfg *cfg, u64 target)
{
	for (u32 idx = 0; cfg && idx < cfg->nr; idx++) {
		if (cfg->insns[idx].flow == LBR_FLOW_TAIL && cfg->insns[idx].target == target)
			return true;
	}
	return false;
}

static void add(struct lbr_callers *callers, struct lbr_cfg *cfg, u32 call, u64 callee, u32 frame)
{
	callers->at[callers->nr] = (struct lbr_caller){ cfg, call, callee };
	callers->frame[callers->nr++] = frame;
}

/* Of the functions that took a recorded branch, the newest that has a tail jump to @callee. */
static struct lbr_cfg *find_recorded_tail_caller(const struct lbr_query *query, u64 callee)
{
	for (u32 i = 0; i < query->snap->nr_branches; i++) {
		struct lbr_func *func = lbr_text__owner(query->text, query->snap->branches[i].from);
		struct lbr_cfg *cfg = lbr_query__visible(query, func);

		if (lbr_query__is_caller(query, func))
			break;
		if (lbr_cfg__jumps_to(cfg, callee))
			return cfg;
	}
	return NULL;
}

/*
 * @call led to @callee, perhaps by way of tail jumps. Add the functions that made those jumps, at
 * most two. Returns the function that @call itself entered, or 0 if that is not certain.
 */
static u64 add_tail_callers(struct lbr_callers *callers, const struct lbr_query *query,
			    const struct lbr_insn *call, u64 callee, u32 frame)
{
	struct lbr_func *called = lbr_text__callee(query->text, call->target);
	struct lbr_cfg *outer = lbr_query__visible(query, called), *inner;

	if (called && (called->start == callee || lbr_role__is_tracing(called->role)))
		return callee;
	if (!lbr_cfg__jumps_to(outer, callee)) {
		inner = find_recorded_tail_caller(query, callee);
		if (!inner)
			return called ? 0 : callee;
		add(callers, inner, LBR_NO_INSN, callee, frame);
		callee = inner->func->start;
		if (!called)
			return callee;
		if (!lbr_cfg__jumps_to(outer, callee))
			return 0;
	}
	add(callers, outer, LBR_NO_INSN, callee, frame);
	return called->start;
}

/* Fill in @callers from frame @first of the call chain outwards, as far as the code is known. */
void lbr_callers__find(struct lbr_callers *callers, const struct lbr_query *query, u32 first)
{
	const struct lbr_snapshot *snap = query->snap;
	const struct lbr_func *below =
		first ? lbr_text__owner(query->text, snap->chain[first - 1] - 1) : NULL;
	u64 callee = below ? below->start : snap->target->addr;

	*callers = (struct lbr_callers){};
	for (u32 i = first; i < snap->nr_chain && callers->nr + 3 <= LBR_MAX_CALLERS; i++) {
		struct lbr_func *func = lbr_text__owner(query->text, snap->chain[i] - 1);
		struct lbr_cfg *cfg = lbr_query__visible(query, func);
		u32 call = cfg ? lbr_cfg__call_before(cfg, snap->chain[i]) : LBR_NO_INSN;
		u64 called;

		if (call == LBR_NO_INSN || cfg->insns[call].hook)
			break;
		called = add_tail_callers(callers, query, &cfg->insns[call], callee, i);
		callers->hides[callers->nr] = !called;
		add(callers, cfg, call, callee, i);
		callee = cfg->func->start;
	}
}
