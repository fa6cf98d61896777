// SPDX-License-Identifier: GPL-2.0
/*
 * A path-sensitive walk from one instruction to the function's returns. Calls are
 * not entered, and a conditional goes both ways unless constants settle it or the
 * query holds it. A path that ends in a BUG() or in a call that never returns gives
 * no answer.
 *
 * Callers take an answer other than the value as proof that the value can be
 * avoided. So whatever the walk cannot follow is LBR_GIVES_UNKNOWN: the targets of
 * a jump table, a trap that may be a WARN(), and a result that may be the value
 * itself, back from a callee that was given it or from memory that one could write.
 */
#include <errno.h>
#include "lbrsnap/util/array.h"
#include "lbrsnap/util/errnos.h"
#include "patterns.h"
#include "returns.h"

/* These come to about 10 ms and 2 MB. Past either, the answer is LBR_GIVES_UP. */
#define MAX_STEPS	200000
#define MAX_PENDING	2048
/* Visits to a join with different constants, before all but the value are forgotten there. */
#define MAX_VARIANTS	4

/* The origin of what may or may not still be the value. */
#define ORIGIN_IN_DOUBT	(LBR_RETURNS_STAMP - 2)

struct pending {
	struct lbr_emu state;
	u32 idx;
};

struct analysis {
	struct lbr_cfg *cfg;
	const struct lbr_returns_query *q;
	LBR_ARRAY(struct pending) pending;
	struct lbr_keymap seen;
	struct lbr_key key;
	u8 *visits;
	u32 steps, answers;
	bool in_memory;		/* the walk began with the value in a slot */
};

static void postpone(struct analysis *e, u32 idx, const struct lbr_emu *state)
{
	struct pending *next;

	if (idx == LBR_NO_INSN)
		return;
	next = e->pending.nr < MAX_PENDING ? lbr_array__add(&e->pending) : NULL;
	if (!next) {
		e->answers |= LBR_GIVES_UP;
		return;
	}
	next->state = *state;
	next->idx = idx;
}

static bool is_lost(const struct analysis *e, const struct lbr_emu *state)
{
	return e->q->follow != LBR_ORIGIN_NONE && !lbr_emu__holds(state, e->q->follow);
}

static bool is_new(struct analysis *e, u32 idx, struct lbr_emu *state)
{
	int fresh;

	if (is_lost(e, state))
		return false;
	if (e->visits[idx] >= MAX_VARIANTS)
		lbr_emu__keep_only(state, e->q->value);
	lbr_emu__make_key(state, idx, e->q->made ? ORIGIN_IN_DOUBT : e->q->follow, &e->key);
	fresh = lbr_keymap__visit(&e->seen, &e->key);
	if (fresh < 0)
		e->answers |= LBR_GIVES_UP;
	if (fresh <= 0)
		return false;
	e->visits[idx] += e->visits[idx] < MAX_VARIANTS;
	return true;
}

static u32 judge(const struct lbr_returns_query *q, const struct lbr_value *result)
{
	u32 answer = result->origin == q->follow ? LBR_GIVES_FOLLOWED : 0;

	if (lbr_value__is(result, q->value, q->size))
		return answer | LBR_GIVES_SAME;
	if (result->known >= 4 && lbr_is_errno((s32)result->num))
		return answer | LBR_GIVES_ERROR;
	if (result->origin == ORIGIN_IN_DOUBT)
		return answer | LBR_GIVES_UNKNOWN;
	if (!result->known)
		answer |= LBR_GIVES_VARIABLE;
	if (result->origin < LBR_RETURNS_STAMP)
		answer |= LBR_GIVES_OLDER;
	return answer | LBR_GIVES_OTHER;
}

/* What a function that ends in @state has left as its result. */
static struct lbr_value result_of(const struct lbr_returns_query *q, const struct lbr_emu *state)
{
	if (!q->result_in.size)
		return state->regs[LBR_REG_RESULT];
	for (int i = 0; i < LBR_NR_SLOTS; i++) {
		const struct lbr_slot *slot = &state->slots[i];

		if (slot->size && slot->base == q->result_in.base &&
		    slot->offset == q->result_in.offset)
			return slot->value;
	}
	return lbr_value__unknown(LBR_ORIGIN_OLDER);
}

static bool may_be_value(const struct analysis *e, const struct lbr_value *value)
{
	return value->origin == ORIGIN_IN_DOUBT || lbr_value__is(value, e->q->value, e->q->size);
}

/* Was the value put into an argument for the call at @idx, and not merely left there? */
static bool is_given_value(const struct analysis *e, u32 idx, const struct lbr_emu *state)
{
	while (e->q->made && !lbr_cfg__starts_block(e->cfg, idx) &&
	       e->cfg->insns[--idx].flow == LBR_FLOW_NEXT) {
		const struct lbr_operand *to = &lbr_cfg__op(e->cfg, idx)->dst;

		if (to->kind == LBR_OPERAND_REG && (LBR_ARGUMENTS & 1 << to->reg) &&
		    may_be_value(e, &state->regs[to->reg]))
			return true;
	}
	return false;
}

static void run_call(struct analysis *e, u32 idx, struct lbr_emu *state)
{
	bool given = is_given_value(e, idx, state);
	struct lbr_value before[LBR_NR_REGS];

	memcpy(before, state->regs, sizeof(before));
	lbr_emu__call(state, LBR_RETURNS_STAMP + idx);
	if (given)
		state->regs[LBR_REG_RESULT] = lbr_value__unknown(ORIGIN_IN_DOUBT);
	/* A compiler that knows the callee may leave the value where calls usually spoil it. */
	for (int reg = 0; reg < LBR_NR_REGS; reg++) {
		if (lbr_is_errno((s32)e->q->value) &&
		    lbr_value__is(&before[reg], e->q->value, e->q->size) &&
		    (reg != LBR_REG_RESULT || lbr_cfg__keeps_result(e->cfg, idx)))
			state->regs[reg] = before[reg];
	}
}

/* Run a call or a plain instruction. Memory that it only may have changed is then in doubt. */
static void run_insn(struct analysis *e, u32 idx, struct lbr_emu *state, enum lbr_outcome force)
{
	struct lbr_slot before[LBR_NR_SLOTS];
	struct lbr_inputs in;

	if (e->in_memory)
		memcpy(before, state->slots, sizeof(before));
	if (e->cfg->insns[idx].flow != LBR_FLOW_NEXT)
		run_call(e, idx, state);
	else
		lbr_emu__run(state, lbr_cfg__op(e->cfg, idx), LBR_RETURNS_STAMP + idx, force, &in);

	for (int i = 0; e->in_memory && i < LBR_NR_SLOTS; i++) {
		struct lbr_slot *slot = &state->slots[i];

		if (!before[i].size || !may_be_value(e, &before[i].value))
			continue;
		if (slot->size && !slot->overwritten &&
		    (slot->base != before[i].base || slot->offset != before[i].offset))
			e->answers |= LBR_GIVES_UNKNOWN;
		if (!slot->size || slot->overwritten) {
			*slot = before[i];
			slot->value = lbr_value__unknown(ORIGIN_IN_DOUBT);
		}
	}
}

static bool goes_through(const struct analysis *e, const struct lbr_emu *state,
			 const struct lbr_op *op, const struct lbr_operand *operand)
{
	return operand->kind == LBR_OPERAND_MEM && operand->reg != LBR_NO_REG &&
	       op->code != LBR_OP_LEA && op->code != LBR_OP_NONE &&
	       state->regs[operand->reg].origin == e->q->follow;
}

/* Which way the conditional or select at @idx goes, as far as that is settled. */
static enum lbr_outcome outcome_of(struct analysis *e, u32 idx, const struct lbr_emu *state)
{
	enum lbr_outcome natural = lbr_emu__test(state, lbr_cfg__op(e->cfg, idx)->cc);
	u8 *hold = e->q->holds ? &e->q->holds[idx] : NULL;

	if (!hold || !*hold)
		return natural;
	*hold |= LBR_HOLD_REACHED;
	if (natural != LBR_UNKNOWN)
		return natural;
	return *hold & LBR_HOLD_TRUE ? LBR_TRUE : LBR_FALSE;
}

static u32 advance_plain(struct analysis *e, u32 idx, struct lbr_emu *state)
{
	const struct lbr_op *op = lbr_cfg__op(e->cfg, idx);
	enum lbr_outcome outcome = outcome_of(e, idx, state);
	u32 next = lbr_cfg__next(e->cfg, idx);

	/* What is read or written through is no error code. */
	if (goes_through(e, state, op, &op->src) || goes_through(e, state, op, &op->dst))
		return LBR_NO_INSN;
	/* A value that cmov may pick is still in the running. */
	if (op->code == LBR_OP_CMOV && outcome == LBR_UNKNOWN) {
		struct lbr_emu moved = *state;

		run_insn(e, idx, &moved, LBR_TRUE);
		postpone(e, next, &moved);
		return next;
	}
	run_insn(e, idx, state, outcome);
	return next;
}

static u32 advance_conditional(struct analysis *e, u32 idx, struct lbr_emu *state)
{
	u32 jump = e->cfg->insns[idx].jump, next = lbr_cfg__next(e->cfg, idx);
	enum lbr_outcome taken = outcome_of(e, idx, state);

	if (is_lost(e, state))
		return LBR_NO_INSN;
	if (taken != LBR_UNKNOWN)
		return taken == LBR_TRUE ? jump : next;
	/* Error exits lie ahead, and give an answer soonest. */
	if (jump > idx && (e->q->enough & LBR_GIVES_ERROR)) {
		postpone(e, next, state);
		return jump;
	}
	postpone(e, jump, state);
	return next;
}

/* Only a table leads to code that nothing else does, but it may lead anywhere else too. */
static void advance_table(struct analysis *e, const struct lbr_emu *state)
{
	e->answers |= LBR_GIVES_UNKNOWN;
	for (u32 idx = 1; idx < e->cfg->nr_real; idx++) {
		if (lbr_cfg__is_case(e->cfg, idx))
			postpone(e, idx, state);
	}
}

/* Run the instruction at @idx, and return the next one on this path. */
static u32 advance(struct analysis *e, u32 idx, struct lbr_emu *state)
{
	const struct lbr_insn *insn = &e->cfg->insns[idx];
	struct lbr_value result;

	switch (insn->flow) {
	case LBR_FLOW_NEXT:
		return advance_plain(e, idx, state);
	case LBR_FLOW_JCC:
		return advance_conditional(e, idx, state);
	case LBR_FLOW_JMP:
		return insn->jump;
	case LBR_FLOW_CALL:
		if (!insn->hook)
			run_insn(e, idx, state, LBR_UNKNOWN);
		return lbr_cfg__next(e->cfg, idx);
	case LBR_FLOW_TAIL:
		run_insn(e, idx, state, LBR_UNKNOWN);
		fallthrough;
	case LBR_FLOW_RET:
		result = result_of(e->q, state);
		e->answers |= judge(e->q, &result);
		break;
	case LBR_FLOW_TABLE:
		advance_table(e, state);
		break;
	default:
		if (insn->may_warn)
			e->answers |= LBR_GIVES_UNKNOWN;
		break;
	}
	return LBR_NO_INSN;
}

static bool is_join(struct lbr_cfg *cfg, u32 idx)
{
	return cfg->insns[idx].first_jumper != LBR_NO_INSN ||
	       (cfg->has_table && lbr_cfg__is_case(cfg, idx)) ||
	       (idx && lbr_cfg__op(cfg, idx - 1)->code == LBR_OP_CMOV);
}

/* A mask of enum lbr_answer. @idx may be LBR_NO_INSN, which gives nothing. */
u32 lbr_returns__analyze(struct lbr_cfg *cfg, u32 idx, const struct lbr_emu *state,
			 const struct lbr_returns_query *query)
{
	struct analysis e = { .cfg = cfg, .q = query, .visits = calloc(cfg->nr, 1) };
	u32 enough = query->enough | LBR_GIVES_UP;

	if (!e.visits)
		return LBR_GIVES_UP;
	for (int i = 0; query->made && i < LBR_NR_SLOTS; i++)
		e.in_memory |= state->slots[i].size && may_be_value(&e, &state->slots[i].value);
	lbr_keymap__init(&e.seen);
	postpone(&e, idx, state);
	while (e.pending.nr && !(e.answers & enough)) {
		struct pending at = e.pending.at[--e.pending.nr];

		while (at.idx != LBR_NO_INSN && !(e.answers & enough) &&
		       (!is_join(cfg, at.idx) || is_new(&e, at.idx, &at.state))) {
			if (at.idx == query->watch)
				e.answers |= LBR_GIVES_WATCHED;
			if (++e.steps > MAX_STEPS)
				e.answers |= LBR_GIVES_UP;
			at.idx = advance(&e, at.idx, &at.state);
		}
	}
	lbr_keymap__exit(&e.seen);
	lbr_key__exit(&e.key);
	lbr_array__free(&e.pending);
	free(e.visits);
	return e.answers;
}
