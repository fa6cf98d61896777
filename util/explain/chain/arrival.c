// SPDX-License-Identifier: GPL-2.0
/*
 * The snapshot is taken at a call. The check is the newest conditional whose
 * other side would not have come there. Each caller is a level, from the
 * innermost outwards, and a level in which nothing decided is a mere wrapper.
 *
 * Conditionals are taken from the recorded path for as long as it lasts. Before
 * that, and without a record, they are taken from every way that the code has
 * to the call, which often is only one.
 */
#include <linux/kernel.h>
#include "lbrsnap/util/arch/x86/messengers.h"
#include "lbrsnap/util/code/returns.h"
#include "judge.h"

static enum lbr_avoiding weigh_for_error(struct lbr_judge *j, u32 side, u32 other,
					 const struct lbr_emu *state)
{
	u32 answers = lbr_flow__results(&j->flow, j->arrival.cfg, other, state);

	if (!(answers & ~LBR_GIVES_SAME) || lbr_arrival__only_guards(&j->arrival, side, other))
		return LBR_AVOIDS_NOT;
	if (!j->goal->is_sure)
		return LBR_AVOIDS_PERHAPS;
	/* The message shows which way was taken, whatever a callee's result on the other is. */
	if ((answers & LBR_GIVES_DIFFERENT) ||
	    !lbr_flow__reaches(j->arrival.cfg, other, j->arrival.idx, LBR_NO_INSN))
		return LBR_AVOIDS;
	return LBR_AVOIDS_PERHAPS;
}

/* Did the conditional at @idx decide, by going that way from @state? */
static bool decides(struct lbr_judge *j, u32 idx, bool taken, const struct lbr_emu *state)
{
	struct lbr_cfg *cfg = j->arrival.cfg;
	u32 jump = cfg->insns[idx].jump, next = lbr_cfg__next(cfg, idx);
	u32 side = taken ? jump : next, other = taken ? next : jump;
	enum lbr_avoiding avoiding;

	if (j->goal->kind == LBR_GOAL_ERROR)
		avoiding = weigh_for_error(j, side, other, state);
	else
		avoiding = lbr_arrival__is_avoided(&j->arrival, other, state);
	if (avoiding == LBR_AVOIDS_PERHAPS)
		lbr_judge__doubt(j, LBR_DOUBT_UNKNOWN_SIDE);
	return avoiding != LBR_AVOIDS_NOT;
}

/* The way on from @idx is known to have been @to. False if it ends the search. */
static bool passes_statically(struct lbr_judge *j, u32 idx, u32 to)
{
	struct lbr_cfg *cfg = j->arrival.cfg;
	struct lbr_site site = { .cfg = cfg, .idx = idx, .taken = cfg->insns[idx].jump == to };
	struct lbr_emu state;

	if (cfg->insns[idx].flow != LBR_FLOW_JCC)
		return true;
	lbr_flow__state(&j->flow, cfg, idx, &state);
	if (!decides(j, idx, site.taken, &state))
		return true;
	/* Without a path, what it tested may be a decision that was made elsewhere. */
	if (j->goal->kind == LBR_GOAL_ARGUMENT &&
	    (j->arrival.regs[j->goal->reg].known < 4 || lbr_cfg__tests_sign(cfg, idx)))
		lbr_judge__doubt(j, LBR_DOUBT_PASSED_ON);
	lbr_judge__add_site(j, &site, LBR_NO_STEP);
	return false;
}

/* Follow every way to @from backwards, up to its check. True if one has none. */
static bool scan_code(struct lbr_judge *j, u32 from)
{
	const struct lbr_cfg *cfg = j->arrival.cfg;
	u32 *stack = calloc(cfg->nr + 1, sizeof(*stack)), depth = 0;
	bool *seen = calloc(cfg->nr, sizeof(*seen)), unchecked = false;

	if (!stack || !seen)
		j->err = -ENOMEM;
	else
		stack[depth++] = from;
	while (depth) {
		u32 idx = stack[--depth];
		const struct lbr_insn *insn = &cfg->insns[idx];
		u32 before = insn->follows ? idx - 1 : insn->first_jumper;

		unchecked |= !idx;
		/* A jump table or an exception fixup leads here too, or instead. */
		if (idx && (before == LBR_NO_INSN ||
			    (cfg->has_table && lbr_cfg__starts_block(cfg, idx))))
			lbr_judge__doubt(j, LBR_DOUBT_UNLISTED);
		for (bool falls = insn->follows; before != LBR_NO_INSN; falls = false) {
			if (cfg->insns[before].reachable && passes_statically(j, before, idx) &&
			    !seen[before]) {
				seen[before] = true;
				stack[depth++] = before;
			}
			before = falls ? insn->first_jumper : cfg->insns[before].next_jumper;
		}
	}
	free(stack);
	free(seen);
	return unchecked;
}

/* Scan a level from the step of its call. True if it has a way from its entry with no check. */
static bool scan_path(struct lbr_judge *j, s32 call)
{
	s32 frame = j->replay.log[call].frame;
	bool arrived = false;

	for (s32 i = call; i >= frame; i--) {
		const struct lbr_step *step = lbr_judge__step(j, i);
		struct lbr_emu state;

		if (j->replay.log[i].frame != frame || step->cfg != j->arrival.cfg)
			continue;
		arrived |= step->idx == j->arrival.idx;
		if (arrived && i != call && lbr_step__insn(step)->flow == LBR_FLOW_TABLE) {
			lbr_judge__add_jump(j, i);
			return false;
		}
		if (arrived && lbr_step__insn(step)->flow == LBR_FLOW_JCC) {
			lbr_replay__state(&j->replay, i, &state);
			if (decides(j, step->idx, step->taken, &state)) {
				lbr_judge__accept_step(j, i);
				return false;
			}
		}
		if (step->gap || (i == frame && step->idx))
			return scan_code(j, arrived ? step->idx : j->arrival.idx);
		if (!step->idx)
			break;
	}
	return true;
}

static void arrive(struct lbr_judge *j, struct lbr_cfg *cfg, u32 idx, const struct lbr_emu *state)
{
	j->arrival.cfg = cfg;
	if (j->goal->kind == LBR_GOAL_CALL)
		j->verdict->goal_call = (struct lbr_site){ .cfg = cfg, .idx = idx, .is_call = true };
	j->arrival.idx = j->is_tracepoint ? lbr_arrival__static_branch(cfg, idx) : idx;
	memcpy(j->arrival.regs, state->regs, sizeof(j->arrival.regs));
	if (j->arrival.idx != idx)
		memset(j->arrival.regs, 0, sizeof(j->arrival.regs));
}

static bool scan_code_to(struct lbr_judge *j, struct lbr_cfg *cfg, u32 idx)
{
	struct lbr_emu state;

	lbr_flow__state(&j->flow, cfg, idx, &state);
	arrive(j, cfg, idx, &state);
	return scan_code(j, j->arrival.idx);
}

static bool is_signal(const struct lbr_judge *j)
{
	return j->goal->kind == LBR_GOAL_CALL &&
	       lbr_x86__sends_signal(j->query->snap->target->name);
}

/* True if some way through that caller has no check. */
static bool scan_level(struct lbr_judge *j, const struct lbr_caller *caller)
{
	s32 call = lbr_judge__find_call(j, caller);
	bool unchecked = false;
	struct lbr_emu state;

	if (call != LBR_NO_STEP) {
		lbr_replay__state(&j->replay, call, &state);
		arrive(j, caller->cfg, lbr_judge__step(j, call)->idx, &state);
		return scan_path(j, call);
	}
	for (u32 idx = 0; j->goal->kind == LBR_GOAL_CALL && idx < caller->cfg->nr; idx++) {
		const struct lbr_func *next;

		if (!lbr_caller__has_detour(caller, j->query->text, idx))
			continue;
		lbr_judge__doubt(j, LBR_DOUBT_UNSURE_CHAIN);
		next = lbr_text__callee(j->query->text, caller->cfg->insns[idx].target);
		if (next && is_signal(j) && lbr_x86__sends_signal(next->name))
			unchecked |= scan_code_to(j, caller->cfg, idx);
	}
	for (u32 idx = 0; idx < caller->cfg->nr; idx++) {
		if (lbr_caller__is_at(caller, caller->cfg, idx))
			unchecked |= scan_code_to(j, caller->cfg, idx);
	}
	return unchecked;
}

/* Why a signal was sent is not decided by the functions that send it. */
static int first_level(const struct lbr_judge *j)
{
	int level = 0;

	if (!is_signal(j))
		return 0;
	while (level < j->callers.nr && lbr_x86__sends_signal(j->callers.at[level].cfg->func->name))
		level++;
	return level;
}

static void scan_levels(struct lbr_judge *j)
{
	for (int level = first_level(j); level < j->callers.nr; level++) {
		/* What is returned is only known of the goal's own frame. */
		if (j->goal->kind == LBR_GOAL_ERROR && j->callers.at[level].call == LBR_NO_INSN)
			continue;
		if (j->goal->kind != LBR_GOAL_ERROR && j->callers.hides[level])
			lbr_judge__doubt(j, LBR_DOUBT_UNSURE_CHAIN);
		j->is_tracepoint = !j->goal->frame && !level &&
				   j->query->snap->target->hook == LBR_HOOK_TRACEPOINT;
		if (!scan_level(j, &j->callers.at[level]))
			return;
		if (j->goal->kind == LBR_GOAL_ERROR)
			break;
	}
	lbr_judge__doubt(j, LBR_DOUBT_UNLISTED);
}

/* True if where the argument came from settles the matter. */
static bool trace_argument(struct lbr_judge *j)
{
	s32 last = j->replay.path->steps.nr - 1, origin;
	struct lbr_emu state;

	lbr_replay__state(&j->replay, last, &state);
	j->argument = state.regs[j->goal->reg];
	origin = j->argument.origin;
	if (origin >= 0 && j->replay.log[origin].in.load && !j->argument.known &&
	    !j->replay.log[origin].from_stack)
		lbr_judge__doubt(j, LBR_DOUBT_FROM_MEMORY);
	if (!j->goal->is_error)
		return false;
	if (lbr_judge__follow_value(j, last, origin, true))
		return true;
	if (origin >= 0 && j->replay.log[origin].in.select) {
		lbr_judge__add_jump(j, origin);
		return true;
	}
	if (!lbr_value__is(&j->argument, j->goal->value, 4))
		lbr_judge__doubt(j, LBR_DOUBT_TOO_OLD);
	return lbr_verdict__has(j->verdict, LBR_DOUBT_TOO_OLD);
}

static void scan(struct lbr_judge *j)
{
	if (!j->replay.path || j->goal->kind != LBR_GOAL_ARGUMENT || !trace_argument(j))
		scan_levels(j);
}

/* A WARN is a trap, and what its handler does is no part of the question. Returns its frame. */
static u32 find_trap(const struct lbr_query *query)
{
	const struct lbr_snapshot *snap = query->snap;

	for (u32 i = 0; i + 1 < snap->nr_chain; i++) {
		const struct lbr_func *func = lbr_text__find(query->text, snap->chain[i] - 1);

		if (func && lbr_x86__takes_warning(func->name))
			return i + 1;
	}
	return 0;
}

/* The frame of a trap holds the instruction's own address, so it is the one level to scan. */
static void aim_at_trap(struct lbr_judge *j, u64 addr)
{
	const struct lbr_text *text = j->query->text;
	struct lbr_cfg *cfg = lbr_cfg__get(text, lbr_text__owner(text, addr));
	u32 idx = cfg ? lbr_cfg__index(cfg, addr) : LBR_NO_INSN;

	j->callers = (struct lbr_callers){ .at = { { cfg, idx } }, .nr = idx != LBR_NO_INSN };
}

/* The snapshot is at an entry or a tracepoint. Call lbr_verdict__exit() in any case. */
int lbr_arrival__judge(struct lbr_verdict *verdict, const struct lbr_query *query,
		       const struct lbr_goal *goal)
{
	struct lbr_goal aim = *goal;
	struct lbr_judge j;

	if (goal->kind == LBR_GOAL_CALL)
		aim.frame = find_trap(query);
	lbr_judge__init(&j, verdict, query, &aim);
	if (goal->kind == LBR_GOAL_CALL && aim.frame)
		aim_at_trap(&j, query->snap->chain[aim.frame]);
	return lbr_judge__run(&j, scan);
}
