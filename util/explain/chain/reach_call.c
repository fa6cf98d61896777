// SPDX-License-Identifier: GPL-2.0
/*
 * Answers "why did we get here?" for a snapshot that was taken at a call: a log call, a dropped
 * packet, a signal, a function's entry or a tracepoint.
 *
 * The code says which checks can lead to the call; see goal.c. The branch stack then says which of
 * them it was. Often it cannot: the kernel answers the sender before it drops a packet, and that
 * overwrites the branch stack. But the call site and the value seldom leave more than one or two.
 *
 * A function that always makes the call, or makes it with a value that it was given, is a wrapper.
 * The check is then looked for in its caller.
 */
#include <linux/kernel.h>
#include "lbrsnap/util/code/known_funcs.h"
#include "lbrsnap/util/code/patterns.h"
#include "lbrsnap/util/code/rules.h"
#include "call_verdict.h"

/* Add the checks by which the function at @addr can return the drop reason. */
static void add_callee_checks(struct lbr_call_verdict *cv, u64 addr)
{
	const struct lbr_text *text = cv->query->text;
	struct lbr_func *callee = lbr_text__callee(text, addr);
	struct lbr_candidates found = {};

	if (callee && callee->bytes && !cv->err)
		cv->err = lbr_candidates__find(&found, text, callee, cv->goal->value, sizeof(u32));
	lbr_array__for_each(&found.checks, site)
		lbr_call_verdict__add_site(cv, site, LBR_NO_STEP);
	lbr_candidates__exit(&found);
}

/* Without a path, add every check that can lead to the call. */
static void scan_code(struct lbr_call_verdict *cv)
{
	const struct lbr_goal_checks *checks = &cv->checks;
	const struct lbr_check_edges *edges = &checks->edges;
	bool is_sure = edges->all.nr && edges->all.at->is_sure;
	struct lbr_cfg *cfg = checks->caller->cfg;

	lbr_array__for_each(&checks->value_calls, call) {
		if (cv->goal->kind == LBR_GOAL_DROP && !is_sure)
			add_callee_checks(cv, cfg->insns[*call].target);
	}
	if (checks->may_differ || checks->is_unsure || edges->is_unchecked || cv->is_from_list)
		lbr_call_verdict__doubt(cv, LBR_DOUBT_UNSURE_GOAL);
	if (edges->outcomes & LBR_GIVES_UNKNOWN)
		lbr_call_verdict__doubt(cv, LBR_DOUBT_UNKNOWN_SIDE);
	for (u32 idx = 0; idx < cfg->nr; idx++) {
		if (lbr_caller__may_go_via(checks->caller, checks->text, idx))
			lbr_call_verdict__doubt(cv, LBR_DOUBT_UNSURE_CHAIN);
	}
	lbr_array__for_each(&edges->all, check) {
		struct lbr_site site = lbr_site__of_check(cfg, check);

		/* If some checks surely give this reason, leave out those with an unknown one. */
		if (is_sure && !check->is_sure)
			break;
		/*
		 * A check may only follow the real one: if it picks among reasons and the older
		 * check is not listed with it, or if it tests a callee's result.
		 */
		if ((check->is_suspect && is_sure != edges->all.at[edges->all.nr - 1].is_sure) ||
		    (check->tests_result && checks->reg != LBR_NO_REG))
			lbr_call_verdict__doubt(cv, LBR_DOUBT_PASSED_ON);
		lbr_call_verdict__add_site(cv, &site, LBR_NO_STEP);
	}
}

/* The last function that was seen to run behind the indirect call at @call, or LBR_NO_STEP. */
static s32 frame_behind(const struct lbr_call_verdict *cv, s32 call)
{
	int depth = lbr_call_verdict__step(cv, call)->depth;
	s32 frame = LBR_NO_STEP;

	for (s32 i = call + 1;
	     i < (s32)cv->replay.path->steps.nr && lbr_call_verdict__step(cv, i)->depth > depth;
	     i++) {
		if (lbr_call_verdict__step(cv, i)->depth == depth + 1)
			frame = cv->replay.log[i].frame;
	}
	return frame;
}

static void note_unseen(struct lbr_call_verdict *cv, s32 def)
{
	if (def >= 0 && lbr_call_verdict__step(cv, def)->opaque && !cv->unseen)
		cv->unseen = lbr_call_verdict__step(cv, def)->callee;
}

/* If a callee made the value of @def, itself or behind a pointer, add the checks in there. */
static bool follow_callee(struct lbr_call_verdict *cv, s32 step, s32 def)
{
	s32 frame = def >= 0 && lbr_call_verdict__step(cv, def)->opaque ?
		    frame_behind(cv, def) : LBR_NO_STEP;
	const struct lbr_value *result = frame < 0 ? NULL : &cv->replay.log[frame].result;

	if (!result || result->known < sizeof(u32) || !(u32)result->num)
		return lbr_call_verdict__follow_value(cv, step, def, true);
	lbr_call_verdict__doubt(cv, LBR_DOUBT_UNSURE_CHAIN);
	lbr_call_verdict__blame_callee(cv, frame, (s32)result->num);
	return true;
}

/*
 * Does step @i test the very packet that @call frees? Then it is seldom the reason:
 *
 *	while ((skb = skb_dequeue(list)) != NULL)
 *		kfree_skb_reason(skb, reason);
 */
static bool tests_what_is_freed(struct lbr_call_verdict *cv, s32 i, s32 call)
{
	s32 compare = cv->replay.log[i].in.flags, tested = lbr_replay__tested(&cv->replay, i);
	const struct lbr_step *step = lbr_call_verdict__step(cv, max(compare, 0));
	struct lbr_emu state;

	if (cv->goal->kind != LBR_GOAL_DROP || compare < 0 ||
	    !lbr_op__tests_pointer(lbr_step__op(step)))
		return false;
	lbr_replay__state(&cv->replay, call, &state);
	for (int reg = 0; reg < LBR_NR_REGS; reg++) {
		if ((LBR_ARGUMENTS & 1 << reg) && !state.regs[reg].known &&
		    tested >= 0 && state.regs[reg].def == tested)
			return true;
	}
	return false;
}

static void accept_check(struct lbr_call_verdict *cv, s32 i, const struct lbr_check_edge *check)
{
	s32 def = lbr_replay__tested(&cv->replay, i);

	note_unseen(cv, def);
	if (check->taken < 0) {
		lbr_call_verdict__add_jump(cv, i);
		return;
	}
	/* A qdisc hands back the packets that it refuses, with the reason stored in each. */
	if (!check->is_sure || cv->is_from_list) {
		lbr_call_verdict__doubt(cv, LBR_DOUBT_UNSURE_GOAL);
		if (follow_callee(cv, i, def))
			return;
	}
	if (cv->checks.is_unsure)
		lbr_call_verdict__doubt(cv, LBR_DOUBT_UNSURE_GOAL);
	if (check->tests_result && cv->checks.reg != LBR_NO_REG &&
	    (def < 0 || lbr_call_verdict__step(cv, def)->opaque))
		lbr_call_verdict__doubt(cv, LBR_DOUBT_PASSED_ON);
	lbr_call_verdict__accept_step(cv, i);
}

/* The check at step @i, unless constants of this very function had already settled it. */
static const struct lbr_check_edge *check_at(struct lbr_call_verdict *cv, s32 i, s32 call)
{
	const struct lbr_step *step = lbr_call_verdict__step(cv, i);
	const struct lbr_check_edge *check =
		lbr_check_edges__at(&cv->checks.edges, step->idx, step->taken);
	struct lbr_emu state;

	if (!check || check->taken < 0 || check->compare == LBR_NO_INSN ||
	    lbr_op__tests_pointer(lbr_cfg__op(step->cfg, check->compare)) ||
	    lbr_call_verdict__callee_frame(cv, call, lbr_replay__tested(&cv->replay, i)) >= 0)
		return check;
	lbr_replay__state(&cv->replay, i, &state);
	if (lbr_emu__test(&state, lbr_step__op(step)->cc) != LBR_UNKNOWN)
		return NULL;
	return check;
}

static bool is_own_step(const struct lbr_call_verdict *cv, s32 i, s32 call)
{
	return cv->replay.log[i].frame == cv->replay.log[call].frame &&
	       lbr_call_verdict__step(cv, i)->cfg == cv->checks.caller->cfg;
}

/*
 * Go back from the step @call to the newest check, and add it. Then add the tests between the two,
 * which only pick among failures.
 */
static void scan_path(struct lbr_call_verdict *cv, s32 call)
{
	const struct lbr_check_edge *check = NULL;
	s32 i = call;

	for (; i >= cv->replay.log[call].frame; i--) {
		if (!is_own_step(cv, i, call))
			continue;
		check = check_at(cv, i, call);
		if ((check && !check->is_suspect) || lbr_call_verdict__step(cv, i)->gap)
			break;
	}
	if (i < cv->replay.log[call].frame || (check && tests_what_is_freed(cv, i, call)))
		lbr_call_verdict__doubt(cv, LBR_DOUBT_UNLISTED);
	if (check && !check->is_suspect)
		accept_check(cv, i, check);
	else
		scan_code(cv);
	for (s32 later = call; later > i; later--) {
		if (is_own_step(cv, later, call) && check_at(cv, later, call))
			accept_check(cv, later, check_at(cv, later, call));
	}
}

/* If a callee returned the drop reason, add the checks in that callee and return true. */
static bool follow_reason(struct lbr_call_verdict *cv, s32 call)
{
	const struct lbr_logged *log = cv->replay.log;
	s32 def = cv->argument.def, frame;

	if (def < 0)
		return false;
	note_unseen(cv, def);
	/* A function that has other results too returns a reason with a minus sign. */
	if (lbr_op__negates(lbr_step__op(lbr_call_verdict__step(cv, def))) &&
	    log[def].in.values[0] >= 0) {
		frame = lbr_call_verdict__callee_frame(cv, def, log[def].in.values[0]);
		if (frame != LBR_NO_STEP &&
		    lbr_value__is(&log[frame].result, -cv->goal->value, 4)) {
			lbr_call_verdict__blame_callee(cv, frame, -cv->goal->value);
			return true;
		}
	}
	if (!cv->argument.known) {
		size_t before = cv->verdict->candidates.nr;

		frame = lbr_call_verdict__callee_frame(cv, call, def);
		if (frame != LBR_NO_STEP)
			add_callee_checks(cv, lbr_call_verdict__step(cv, frame)->cfg->func->start);
		else if (lbr_call_verdict__step(cv, def)->opaque)
			add_callee_checks(cv, lbr_call_verdict__step(cv, def)->callee);
		if (cv->verdict->candidates.nr > before)
			lbr_call_verdict__doubt(cv, LBR_DOUBT_UNLISTED);
	}
	return follow_callee(cv, call, def);
}

/*
 * Follow the errno that the call was given back to its def. True if no scan is needed after that: a
 * callee or a select made it, or the path does not show it.
 */
static bool trace_error(struct lbr_call_verdict *cv)
{
	s32 last = cv->replay.path->steps.nr - 1, def;
	struct lbr_emu state;

	lbr_replay__state(&cv->replay, last, &state);
	cv->argument = state.regs[cv->goal->reg];
	def = cv->argument.def;
	if (lbr_call_verdict__follow_value(cv, last, def, true))
		return true;
	if (def >= 0 && cv->replay.log[def].in.select) {
		lbr_call_verdict__add_jump(cv, def);
		return true;
	}
	if (lbr_value__is(&cv->argument, cv->goal->value, sizeof(s32)))
		return false;
	lbr_call_verdict__doubt(cv, LBR_DOUBT_TOO_OLD);
	return true;
}

/*
 * The check is the test of a request that is known to have been refused. Memory runs out long
 * before the OOM killer is called, and the tests in between only ask whether that would help:
 *
 *	if (page_counter_try_charge(&memcg->memory, batch, &counter))
 *		goto done_restock;
 */
static void scan_for_refusal(struct lbr_call_verdict *cv)
{
	struct lbr_cfg *cfg = cv->checks.caller->cfg;

	for (u32 idx = 0; idx < cfg->nr; idx++) {
		const struct lbr_insn *insn = &cfg->insns[idx];
		u32 call = insn->flow == LBR_FLOW_JCC && insn->reachable ?
			   lbr_cfg__tested_call(cfg, idx) : LBR_NO_INSN;
		const struct lbr_func *callee = call == LBR_NO_INSN ? NULL :
			lbr_text__callee(cv->query->text, cfg->insns[call].target);
		struct lbr_site site = { .cfg = cfg, .idx = idx };

		if (!callee || !cv->has_refused(callee->name))
			continue;
		site.taken = lbr_cfg__if_equal(cfg, idx, 0) == insn->jump;
		lbr_call_verdict__add_site(cv, &site, LBR_NO_STEP);
	}
	if (cv->verdict->candidates.nr)
		return;
	lbr_call_verdict__doubt(cv, LBR_DOUBT_UNSURE_GOAL);
	scan_code(cv);
}

/* The step at which @caller made the call that has not returned yet, or LBR_NO_STEP. */
static s32 find_call(const struct lbr_call_verdict *cv, const struct lbr_caller *caller)
{
	int depth = INT_MAX;

	for (s32 i = cv->replay.path ? (s32)cv->replay.path->steps.nr - 1 : -1; i >= 0; i--) {
		const struct lbr_step *step = lbr_call_verdict__step(cv, i);

		depth = min_t(int, depth, step->depth);
		if (step->depth == depth && lbr_caller__is_at(caller, step->cfg, step->idx))
			return i;
	}
	return LBR_NO_STEP;
}

/* Add the candidates that the current path gives, or that the code gives if there is no path. */
static void scan(struct lbr_call_verdict *cv)
{
	struct lbr_emu state;
	s32 call;

	if (cv->goal->kind == LBR_GOAL_HANDOVER && cv->replay.path && trace_error(cv))
		return;
	if (!cv->has_caller) {
		lbr_call_verdict__doubt(cv, cv->goal->kind == LBR_GOAL_DROP ? LBR_DOUBT_TOO_OLD :
								     LBR_DOUBT_UNLISTED);
		return;
	}
	if (cv->has_refused) {
		scan_for_refusal(cv);
		return;
	}
	call = find_call(cv, cv->checks.caller);
	if (call == LBR_NO_STEP) {
		scan_code(cv);
		return;
	}
	cv->argument = lbr_value__unknown(LBR_DEF_NONE);
	if (cv->checks.reg != LBR_NO_REG) {
		lbr_replay__state(&cv->replay, call, &state);
		cv->argument = state.regs[cv->checks.reg];
	}
	if (cv->argument.known >= sizeof(u32) && (u32)cv->argument.num != (u32)cv->goal->value)
		cv->nr_unfit++;
	else if (cv->goal->kind != LBR_GOAL_DROP || !follow_reason(cv, call))
		scan_path(cv, call);
}

/*
 * Does the function only free a list, with "while (skb)" as its only check? That compiles to a test
 * of an argument, and then a test of each next pointer.
 */
static bool walks_list(const struct lbr_goal_checks *checks)
{
	struct lbr_cfg *cfg = checks->caller->cfg;
	bool tests_argument = false;

	lbr_array__for_each(&checks->edges.all, check) {
		if (check->compare == LBR_NO_INSN ||
		    !lbr_op__tests_pointer(lbr_cfg__op(cfg, check->compare)))
			return false;
		tests_argument |= check->tests_argument;
	}
	return tests_argument && checks->goal->kind == LBR_GOAL_DROP &&
	       lbr_rule__fires(LBR_RULE_FREES_LIST, cfg, checks->edges.all.at->idx);
}

/* Why a signal was sent is not decided by the functions that send it. */
static bool is_passed_over(const struct lbr_call_verdict *cv, const struct lbr_caller *caller)
{
	if (cv->goal->kind == LBR_GOAL_LOG)
		return caller->call == LBR_NO_INSN;
	return cv->goal->is_signal && lbr_name__sends_signal(caller->cfg->func->name);
}

/*
 * Go outwards past the wrappers to the caller that decided, and fill in @cv->checks for it. False
 * if there is none, or if its code is not known.
 */
bool lbr_call_verdict__find_caller(struct lbr_call_verdict *cv)
{
	const struct lbr_goal *goal = cv->goal;
	bool has_value = goal->kind == LBR_GOAL_DROP || goal->kind == LBR_GOAL_HANDOVER;
	u8 reg = has_value ? goal->reg : LBR_NO_REG;
	int level = 0;

	for (; level < cv->callers.nr && is_passed_over(cv, &cv->callers.at[level]); level++) {
		if (lbr_name__is_oom_killer(cv->callers.at[level].cfg->func->name))
			cv->has_refused = lbr_name__grants_memory;
	}
	for (; level < cv->callers.nr; level++) {
		const struct lbr_caller *outer = &cv->callers.at[level + 1];
		const struct lbr_check_edges *edges = &cv->checks.edges;

		lbr_goal_checks__exit(&cv->checks);
		cv->checks = (struct lbr_goal_checks){
			.text = cv->query->text, .goal = goal, .caller = &cv->callers.at[level],
			.reg = reg,
			.is_tracepoint = !goal->frame && !level &&
					 cv->query->snap->target->hook == LBR_HOOK_TRACEPOINT,
		};
		cv->err = lbr_goal_checks__find(&cv->checks);
		if (cv->err || (edges->outcomes & LBR_GIVES_UP))
			return false;
		/* The result is only known for the goal's own frame, so go no further. */
		if (goal->kind == LBR_GOAL_LOG)
			return true;
		if (cv->callers.hides[level])
			lbr_call_verdict__doubt(cv, LBR_DOUBT_UNSURE_CHAIN);
		reg = cv->checks.passed_in;
		if (walks_list(&cv->checks))
			cv->is_from_list = true;
		else if (reg == LBR_NO_REG && (!edges->is_unchecked || edges->all.nr))
			return true;
		/* No conditional picks a function behind a pointer, so the search ends in it. */
		if (goal->kind == LBR_GOAL_DROP &&
		    (level + 1 == cv->callers.nr ||
		     (outer->call != LBR_NO_INSN && !outer->cfg->insns[outer->call].target)))
			return true;
	}
	return false;
}

/* A WARN() is a trap. Returns the frame that trapped, past those of the handler; or 0. */
static u32 find_trap(const struct lbr_query *query)
{
	const struct lbr_snapshot *snap = query->snap;

	for (u32 i = 0; i + 1 < snap->nr_chain; i++) {
		const struct lbr_func *func = lbr_text__find(query->text, snap->chain[i] - 1);

		if (func && lbr_name__is_warn_entry(func->name))
			return i + 1;
	}
	return 0;
}

/* The frame of a trap holds the instruction's own address, so it is the one level to scan. */
static void start_at_trap(struct lbr_call_verdict *cv, u64 addr)
{
	const struct lbr_text *text = cv->query->text;
	struct lbr_cfg *cfg = lbr_cfg__get(text, lbr_text__owner(text, addr));
	u32 idx = cfg ? lbr_cfg__index(cfg, addr) : LBR_NO_INSN;

	cv->callers = (struct lbr_callers){ .at = { { cfg, idx } }, .nr = idx != LBR_NO_INSN };
}

/* Note the goal's call in the verdict. A drop without a check gets it as the headline. */
static void name_call(struct lbr_call_verdict *cv, const struct lbr_caller *caller)
{
	struct lbr_verdict *v = cv->verdict;

	for (u32 idx = 0; !v->goal_call.cfg && idx < caller->cfg->nr; idx++) {
		if (lbr_caller__is_at(caller, caller->cfg, idx))
			v->goal_call = lbr_site__of_call(caller->cfg, idx, 0);
	}
	if (cv->goal->kind != LBR_GOAL_DROP || v->headline.cfg)
		return;
	v->confidence = (struct lbr_confidence){ .doubts = LBR_DOUBT_TOO_OLD };
	v->headline = v->goal_call;
}

/*
 * Find the check that led to the entry or tracepoint at which the snapshot was taken. Returns 0 or
 * a negative errno. Call lbr_verdict__exit() in any case.
 */
int lbr_goal__judge(struct lbr_verdict *verdict, const struct lbr_query *query,
		    const struct lbr_goal *goal)
{
	struct lbr_goal adjusted = *goal;
	struct lbr_call_verdict cv;

	if (goal->kind == LBR_GOAL_EVENT) {
		adjusted.frame = find_trap(query);
		adjusted.is_signal = lbr_name__sends_signal(query->snap->target->name);
	}
	lbr_call_verdict__init(&cv, verdict, query, &adjusted);
	if (goal->kind == LBR_GOAL_EVENT && adjusted.frame)
		start_at_trap(&cv, query->snap->chain[adjusted.frame]);
	cv.has_caller = !goal->is_deferred && lbr_call_verdict__find_caller(&cv);
	lbr_call_verdict__run(&cv, scan);
	if (cv.callers.nr && goal->kind != LBR_GOAL_HANDOVER)
		name_call(&cv, cv.checks.caller ?: cv.callers.at);
	if (lbr_verdict__kind(verdict) != LBR_EXACT && lbr_engine__uses_probes(query->engine) &&
	    cv.unseen)
		verdict->unseen = cv.unseen;
	lbr_goal_checks__exit(&cv.checks);
	return cv.err;
}
