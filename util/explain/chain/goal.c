// SPDX-License-Identifier: GPL-2.0
/*
 * Lists the checks in one function that lead to a call. code/check_edges.c does the work, on the
 * graph of outcomes. This file tells it, for each kind of goal, which instructions end that graph,
 * and whether each is the goal or another outcome.
 */
#include <linux/kernel.h>
#include "lbrsnap/util/code/known_funcs.h"
#include "lbrsnap/util/code/constprop.h"
#include "lbrsnap/util/errnos.h"
#include "goal.h"

/* A longer run of tail jumps is taken to lead anywhere. */
#define MAX_JUMPS	4
/* The code that sets up a tracepoint's arguments is no longer than this. */
#define MAX_BLOCK	64

struct goal_query {
	struct lbr_outcome_query	query;
	struct lbr_goal_checks		*checks;
	struct lbr_cfg			*cfg;
	u32				static_branch;	/* of a tracepoint, or LBR_NO_INSN */
	struct lbr_emu			at_call;	/* an event's call always has these */
	/* A bit for each register that the value may come in by, or LBR_NO_REG's if by none. */
	u32				value_regs;
	int				err;
};

/* Is the instruction at @idx the call, or the tail jump, that @caller stands for? */
bool lbr_caller__is_at(const struct lbr_caller *caller, const struct lbr_cfg *cfg, u32 idx)
{
	const struct lbr_insn *insn = &cfg->insns[idx];

	if (cfg != caller->cfg)
		return false;
	if (caller->call != LBR_NO_INSN)
		return idx == caller->call;
	return insn->flow == LBR_FLOW_TAIL && insn->target == caller->callee;
}

/* Could a jump to @target go on, by more such jumps, to @callee? */
static bool may_jump_on(const struct lbr_text *text, u64 target, u64 callee, int depth)
{
	struct lbr_func *func = lbr_text__callee(text, target);
	const struct lbr_cfg *cfg = func ? lbr_cfg__get(text, func) : NULL;

	if (!cfg || !depth || func->start == callee)
		return true;
	for (u32 idx = 0; idx < cfg->nr; idx++) {
		if (cfg->insns[idx].flow == LBR_FLOW_TAIL &&
		    may_jump_on(text, cfg->insns[idx].target, callee, depth - 1))
			return true;
	}
	return false;
}

/* A call chain does not show tail jumps. Could the one at @idx also have led to the callee? */
bool lbr_caller__may_go_via(const struct lbr_caller *caller, const struct lbr_text *text, u32 idx)
{
	const struct lbr_insn *insn = &caller->cfg->insns[idx];

	return caller->call == LBR_NO_INSN && insn->flow == LBR_FLOW_TAIL && insn->reachable &&
	       insn->target != caller->callee &&
	       may_jump_on(text, insn->target, caller->callee, MAX_JUMPS);
}

static bool leads_soon(const struct lbr_cfg *cfg, u32 from, u32 to, int *steps)
{
	while (from != LBR_NO_INSN && --*steps > 0) {
		const struct lbr_insn *insn = &cfg->insns[from];
		int left = *steps / 2;

		if (from == to ||
		    (insn->flow == LBR_FLOW_JCC && leads_soon(cfg, insn->jump, to, &left)))
			return true;
		from = insn->flow == LBR_FLOW_JMP ? insn->jump : lbr_cfg__next(cfg, from);
	}
	return false;
}

/*
 * A tracepoint has tests of its own, of the CPU and of its list of probes, which are no checks.
 * They lie behind its static branch, so that jump is the goal in place of the call:
 *
 *	jmp  1f			the static branch
 *  2:	...
 *  1:	bt   %rax,__cpu_online_mask
 *	jnc  2b
 *	call __SCT__tp_func_x
 *	jmp  2b
 *
 * Returns the jump, or LBR_NO_INSN.
 */
static u32 find_static_branch(const struct lbr_cfg *cfg, u32 call)
{
	u32 best = LBR_NO_INSN;
	int least = 0;

	for (u32 idx = 0; call != LBR_NO_INSN && idx + 1 < cfg->nr_real; idx++) {
		int there = MAX_BLOCK, back = MAX_BLOCK;

		if (cfg->insns[idx].flow == LBR_FLOW_JMP &&
		    leads_soon(cfg, cfg->insns[idx].jump, call, &there) &&
		    leads_soon(cfg, lbr_cfg__next(cfg, call), idx + 1, &back) && there > least) {
			best = idx;
			least = there;
		}
	}
	return best;
}

static bool is_call(const struct lbr_insn *insn)
{
	return insn->flow == LBR_FLOW_CALL || insn->flow == LBR_FLOW_TAIL;
}

static bool has_other_constant(const struct goal_query *g, const struct lbr_emu *state)
{
	for (int reg = 0; reg < LBR_NR_REGS; reg++) {
		const struct lbr_value *ours = &g->at_call.regs[reg], *theirs = &state->regs[reg];

		if ((LBR_ARGUMENTS & 1 << reg) && ours->known >= sizeof(u32) &&
		    theirs->known >= sizeof(u32) && (u32)ours->num != (u32)theirs->num)
			return true;
	}
	return false;
}

static u64 end_of_event(const struct lbr_outcome_query *query, u32 idx, const struct lbr_emu *state)
{
	const struct goal_query *g = container_of(query, struct goal_query, query);
	const struct lbr_caller *caller = g->checks->caller;
	const struct lbr_insn *insn = &g->cfg->insns[idx];
	const struct lbr_func *callee;

	if (g->static_branch != LBR_NO_INSN)
		return idx == g->static_branch ? LBR_GIVES_GOAL : 0;
	callee = is_call(insn) && insn->target ? lbr_text__callee(query->text, insn->target) : NULL;
	if (g->checks->goal->is_sender)
		return callee && g->checks->goal->is_sender(callee->name) ? LBR_GIVES_GOAL : 0;
	if (lbr_caller__is_at(caller, g->cfg, idx))
		return LBR_GIVES_GOAL;
	if (!is_call(insn) || !insn->target)
		return 0;
	/* A compiler may copy a call. With other constants, a call is another event. */
	if (caller->call != LBR_NO_INSN && insn->target == g->cfg->insns[caller->call].target)
		return has_other_constant(g, state) ? LBR_GIVES_OTHER : LBR_GIVES_GOAL;
	if (!g->checks->goal->is_signal || !callee)
		return 0;
	/* seccomp kills a process with a signal, or else one thread of it with do_exit(). */
	if (!strcmp(callee->name, "do_exit") ||
	    (lbr_name__sends_signal(callee->name) &&
	     lbr_caller__may_go_via(caller, query->text, idx)))
		return LBR_GIVES_GOAL;
	return 0;
}

/* The outcome of a call that is given something other than the goal's value in @reg. */
static u64 other_value(const struct goal_query *g, const struct lbr_emu *state, u8 reg)
{
	bool is_known = reg != LBR_NO_REG && state->regs[reg].known >= sizeof(u32);

	if (g->checks->goal->kind == LBR_GOAL_HANDOVER && !(is_known && (u32)state->regs[reg].num))
		return LBR_GIVES_OTHER;
	return is_known ? lbr_outcome__failure(state->regs[reg].num) : LBR_GIVES_FAILURE;
}

static void add_value_call(struct goal_query *g, s32 def)
{
	u32 call = def - LBR_WALK_STAMP;

	if (def < LBR_WALK_STAMP || g->cfg->insns[call].flow != LBR_FLOW_CALL)
		return;
	lbr_array__for_each(&g->checks->value_calls, known) {
		if (*known == call)
			return;
	}
	if (lbr_array__push(&g->checks->value_calls, call))
		g->err = -ENOMEM;
}

static u64 end_at_our_call(struct goal_query *g, const struct lbr_emu *state)
{
	struct lbr_goal_checks *checks = g->checks;
	const struct lbr_value *value;

	if (checks->reg == LBR_NO_REG)
		return LBR_GIVES_GOAL;
	value = &state->regs[checks->reg];
	g->value_regs |= 1U << lbr_def__register(value->def);
	if (lbr_value__is(value, g->query.value, g->query.size))
		return LBR_GIVES_GOAL;
	if (value->known >= g->query.size)
		return other_value(g, state, checks->reg);
	add_value_call(g, value->def);
	checks->may_differ = true;
	return checks->goal->kind == LBR_GOAL_DROP ? LBR_GIVES_PERHAPS : LBR_GIVES_OTHER;
}

static u64 end_with_value(const struct lbr_outcome_query *query, u32 idx,
			  const struct lbr_emu *state)
{
	struct goal_query *g =
		container_of((struct lbr_outcome_query *)query, struct goal_query, query);
	const struct lbr_goal_checks *checks = g->checks;
	const struct lbr_func *callee;
	u8 reg;

	if (!is_call(&g->cfg->insns[idx]))
		return 0;
	if (lbr_caller__is_at(checks->caller, g->cfg, idx))
		return end_at_our_call(g, state);
	callee = lbr_text__callee(query->text, g->cfg->insns[idx].target);
	if (callee && checks->goal->kind == LBR_GOAL_DROP &&
	    lbr_name__frees_packet(callee->name, &reg))
		return other_value(g, state, reg);
	if (callee && callee->start == checks->caller->callee)
		return other_value(g, state, checks->reg);
	return 0;
}

static int find_on_graph(struct lbr_goal_checks *checks, bool is_event)
{
	const struct lbr_caller *caller = checks->caller;
	struct goal_query g = {
		.query = lbr_outcome_query__returns(checks->text, checks->goal->value, sizeof(u32)),
		.checks = checks, .cfg = caller->cfg, .static_branch = LBR_NO_INSN,
	};
	struct lbr_constprop prop = {};
	int err;

	g.query.end_at = is_event ? end_of_event : end_with_value;
	g.query.reg = checks->reg;
	/* Any value will do, so ask for one that no code loads. */
	if (checks->reg == LBR_NO_REG)
		g.query.value = INT32_MAX;
	if (checks->is_tracepoint)
		g.static_branch = find_static_branch(g.cfg, caller->call);
	if (is_event && g.static_branch == LBR_NO_INSN)
		g.query.watch = caller->call;
	if (!is_event || caller->call == LBR_NO_INSN || lbr_constprop__init(&prop, g.cfg) ||
	    !lbr_constprop__state(&prop, caller->call, &g.at_call))
		lbr_emu__init(&g.at_call);
	lbr_constprop__exit(&prop);

	err = lbr_check_edges__find(&checks->edges, g.cfg, &g.query);
	if (__builtin_popcount(g.value_regs) == 1)
		checks->passed_in = __builtin_ctz(g.value_regs);
	return err ?: g.err;
}

/*
 * If only the error can follow a log call, the check is one of those for the error that lead past
 * the call. Any other log call only shows the test that guards the message.
 */
static int find_before_log(struct lbr_goal_checks *checks)
{
	struct lbr_outcome_query query =
		lbr_outcome_query__returns(checks->text, checks->goal->value, sizeof(s32));
	int err = 0;

	query.watch = checks->caller->call;
	if (checks->goal->is_sure)
		err = lbr_check_edges__find(&checks->edges, checks->caller->cfg, &query);
	checks->is_unsure = !checks->edges.all.nr;
	return err || !checks->is_unsure ? err : find_on_graph(checks, true);
}

/* Fill in the second half of @checks. Call lbr_goal_checks__exit() in any case. */
int lbr_goal_checks__find(struct lbr_goal_checks *checks)
{
	checks->passed_in = LBR_NO_REG;
	if (checks->goal->kind == LBR_GOAL_LOG)
		return find_before_log(checks);
	return find_on_graph(checks, checks->goal->kind == LBR_GOAL_EVENT);
}

void lbr_goal_checks__exit(struct lbr_goal_checks *checks)
{
	lbr_array__free(&checks->edges.all);
	lbr_array__free(&checks->value_calls);
}
