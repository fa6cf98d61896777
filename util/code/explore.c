// SPDX-License-Identifier: GPL-2.0
/*
 * Walk every path from one instruction to the function's returns. Calls are not
 * entered, and a conditional goes both ways unless constants settle it. A path
 * that ends in a trap or in a call that never returns gives no answer.
 */
#include <errno.h>
#include "../array.h"
#include "../errnos.h"
#include "explore.h"

#define MAX_STEPS	200000
#define MAX_PENDING	2048
/* Visits to a join with different constants, before all but the value are forgotten there. */
#define MAX_VARIANTS	4

struct pending {
	struct lbr_machine state;
	u32 idx;
};

struct explorer {
	struct lbr_cfg *cfg;
	const struct lbr_question *q;
	LBR_ARRAY(struct pending) pending;
	struct hashmap seen;
	u8 *visits;
	u32 steps, answers;
};

static void postpone(struct explorer *e, u32 idx, const struct lbr_machine *state)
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

static bool is_lost(const struct explorer *e, const struct lbr_machine *state)
{
	return e->q->follow != LBR_ORIGIN_NONE && !lbr_machine__holds(state, e->q->follow);
}

static bool is_new(struct explorer *e, u32 idx, struct lbr_machine *state)
{
	u64 key;

	if (is_lost(e, state))
		return false;
	if (e->visits[idx] >= MAX_VARIANTS)
		lbr_machine__keep_only(state, e->q->value);
	key = lbr_hash__mix(lbr_machine__hash(state, e->q->follow), idx);
	if (hashmap__add(&e->seen, key, 0))
		return false;
	e->visits[idx] += e->visits[idx] < MAX_VARIANTS;
	return true;
}

static u32 judge(const struct lbr_question *q, const struct lbr_value *rax)
{
	u32 answer = rax->origin == q->follow ? LBR_GIVES_FOLLOWED : 0;

	if (lbr_value__is(rax, q->value, q->size))
		return answer | LBR_GIVES_SAME;
	if (rax->known >= 4 && lbr_is_errno((s32)rax->num))
		return answer | LBR_GIVES_ERROR;
	return answer | LBR_GIVES_OTHER;
}

/* A compiler that knows the callee may leave the value in a register that calls usually spoil. */
static void run_call(struct explorer *e, u32 idx, struct lbr_machine *state)
{
	struct lbr_value before[LBR_NR_REGS];

	memcpy(before, state->regs, sizeof(before));
	lbr_machine__call(state, LBR_EXPLORE_STAMP + idx);
	for (int reg = LBR_RAX + 1; reg < LBR_NR_REGS; reg++) {
		if (lbr_is_errno((s32)e->q->value) &&
		    lbr_value__is(&before[reg], e->q->value, e->q->size))
			state->regs[reg] = before[reg];
	}
}

static bool goes_through(const struct explorer *e, const struct lbr_machine *state,
			 const struct lbr_op *op, const struct lbr_operand *operand)
{
	return operand->kind == LBR_OPERAND_MEM && operand->reg != LBR_NO_REG &&
	       op->code != LBR_OP_LEA && op->code != LBR_OP_NONE &&
	       state->regs[operand->reg].origin == e->q->follow;
}

/* Run the instruction at @idx, and return the next one on this path. */
static u32 advance(struct explorer *e, u32 idx, struct lbr_machine *state)
{
	const struct lbr_insn *insn = &e->cfg->insns[idx];
	const struct lbr_op *op = lbr_cfg__op(e->cfg, idx);
	enum lbr_outcome taken;
	struct lbr_inputs in;

	switch (insn->flow) {
	case LBR_FLOW_NEXT:
		/* What is read or written through is no error code. */
		if (goes_through(e, state, op, &op->src) || goes_through(e, state, op, &op->dst))
			return LBR_NO_INSN;
		/* A value that cmov may pick is still in the running. */
		if (op->code == LBR_OP_CMOV && lbr_machine__test(state, op->cc) == LBR_UNKNOWN) {
			struct lbr_machine moved = *state;

			lbr_machine__run(&moved, op, LBR_EXPLORE_STAMP + idx, LBR_TRUE, &in);
			postpone(e, lbr_cfg__next(e->cfg, idx), &moved);
			break;
		}
		lbr_machine__run(state, op, LBR_EXPLORE_STAMP + idx, LBR_UNKNOWN, &in);
		break;
	case LBR_FLOW_CALL:
		if (!insn->hook)
			run_call(e, idx, state);
		break;
	case LBR_FLOW_JCC:
		if (is_lost(e, state))
			return LBR_NO_INSN;
		taken = lbr_machine__test(state, op->cc);
		if (taken == LBR_TRUE)
			return insn->jump;
		if (taken == LBR_FALSE)
			break;
		/* Error exits lie ahead, and give an answer soonest. */
		if (insn->jump > idx && (e->q->enough & LBR_GIVES_ERROR)) {
			postpone(e, lbr_cfg__next(e->cfg, idx), state);
			return insn->jump;
		}
		postpone(e, insn->jump, state);
		break;
	case LBR_FLOW_JMP:
		return insn->jump;
	case LBR_FLOW_RET:
		e->answers |= judge(e->q, &state->regs[LBR_RAX]);
		break;
	case LBR_FLOW_TAIL:
	case LBR_FLOW_TABLE:
		e->answers |= LBR_GIVES_OTHER;
		break;
	default:
		break;
	}
	return lbr_cfg__next(e->cfg, idx);
}

static bool is_join(const struct lbr_cfg *cfg, u32 idx)
{
	return cfg->insns[idx].first_jumper != LBR_NO_INSN ||
	       (idx && lbr_cfg__op((struct lbr_cfg *)cfg, idx - 1)->code == LBR_OP_CMOV);
}

/* A mask of enum lbr_answer. @idx may be LBR_NO_INSN, which gives nothing. */
u32 lbr_explore(struct lbr_cfg *cfg, u32 idx, const struct lbr_machine *state,
		const struct lbr_question *question)
{
	struct explorer e = { .cfg = cfg, .q = question, .visits = calloc(cfg->nr, 1) };
	u32 enough = question->enough | LBR_GIVES_UP;

	if (!e.visits)
		return LBR_GIVES_UP;
	lbr_hash__init(&e.seen);
	postpone(&e, idx, state);
	while (e.pending.nr && !(e.answers & enough)) {
		struct pending at = e.pending.at[--e.pending.nr];

		while (at.idx != LBR_NO_INSN && !(e.answers & enough) &&
		       (!is_join(cfg, at.idx) || is_new(&e, at.idx, &at.state))) {
			if (at.idx == question->watch)
				e.answers |= LBR_GIVES_WATCHED;
			if (++e.steps > MAX_STEPS)
				e.answers |= LBR_GIVES_UP;
			at.idx = advance(&e, at.idx, &at.state);
		}
	}
	hashmap__clear(&e.seen);
	lbr_array__free(&e.pending);
	free(e.visits);
	return e.answers;
}
