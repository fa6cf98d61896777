// SPDX-License-Identifier: GPL-2.0
/*
 * Value range propagation lets a compiler know that err is either 0 or -EINVAL. clang, and
 * gcc from version 14, know that of a callee's result too. They then compile
 * "if (err) return err;" as "if (err) return -EINVAL;", so that the error is made again,
 * and the test looks like a check. The reaching definitions of the tested register show
 * where that can have happened.
 */
#include "lbrsnap/util/errnos.h"
#include "patterns.h"
#include "rematerialized.h"
#include "outcomes.h"

/* In calls. An error that is passed up from further down is not seen to be the only one. */
#define MAX_DEPTH	2
/* In instructions. A definition that is further from the test is not found. */
#define MAX_VISITS	128

static bool has_one_error(const struct lbr_text *text, struct lbr_cfg *cfg, s32 error, int depth);

static bool callee_has_one_error(const struct lbr_text *text, const struct lbr_insn *call,
				 s32 error, int depth)
{
	struct lbr_cfg *callee = lbr_cfg__get(text, lbr_text__callee(text, call->target));

	return callee && !call->hook && has_one_error(text, callee, error, depth);
}

static bool has_one_error(const struct lbr_text *text, struct lbr_cfg *cfg, s32 error, int depth)
{
	struct lbr_outcome_query q = lbr_outcome_query__returns(text, error, sizeof(error));
	struct lbr_emu entry;
	u64 answer;

	q.enough = LBR_GIVES_FAILURE;
	lbr_emu__init(&entry);
	answer = lbr_outcomes__from(cfg, 0, &entry, &q);
	if (answer & (LBR_GIVES_FAILURE | LBR_GIVES_UP))
		return false;
	if ((answer & LBR_GIVES_GOAL) || !(answer & LBR_GIVES_VARIABLE))
		return answer & LBR_GIVES_GOAL;

	/* A result that is no constant may still be this error, computed or from a callee. */
	for (u32 idx = 0; idx < cfg->nr; idx++) {
		const struct lbr_insn *insn = &cfg->insns[idx];

		if (insn->flow == LBR_FLOW_NEXT &&
		    lbr_op__computes_error(lbr_cfg__op(cfg, idx), error))
			return true;
		if ((insn->flow == LBR_FLOW_CALL || insn->flow == LBR_FLOW_TAIL) && depth &&
		    callee_has_one_error(text, insn, error, depth - 1))
			return true;
	}
	return false;
}

/* Does the function give @error, and as far as can be seen no other? */
bool lbr_cfg__has_one_error(const struct lbr_text *text, struct lbr_cfg *cfg, s32 error)
{
	return has_one_error(text, cfg, error, MAX_DEPTH);
}

struct def_search {
	const struct lbr_text *text;
	struct lbr_cfg *cfg;
	s32 error;
	struct {
		u32 idx;
		u8 reg;
	} visited[MAX_VISITS];
	int nr;
};

static bool may_hold_before(struct def_search *s, u32 idx, u8 reg);

/* May @reg hold the error once the instruction at @idx has run? */
static bool may_hold_after(struct def_search *s, u32 idx, u8 reg)
{
	const struct lbr_insn *insn = &s->cfg->insns[idx];
	const struct lbr_op *op = lbr_cfg__op(s->cfg, idx);

	if (insn->flow == LBR_FLOW_CALL && !insn->hook && reg == LBR_REG_RESULT)
		return callee_has_one_error(s->text, insn, s->error, MAX_DEPTH);
	if (insn->flow != LBR_FLOW_NEXT || op->dst.kind != LBR_OPERAND_REG || op->dst.reg != reg ||
	    !lbr_op__writes_dst(op))
		return may_hold_before(s, idx, reg);
	if (lbr_op__picks_operand(op) && may_hold_before(s, idx, reg))
		return true;
	if (!lbr_op__is_move(op) && !lbr_op__extends_sign(op) && !lbr_op__picks_operand(op))
		return lbr_op__computes_error(op, s->error);
	if (op->src.kind == LBR_OPERAND_IMM)
		return (s32)op->src.num == s->error;
	return op->src.kind == LBR_OPERAND_REG && may_hold_before(s, idx, op->src.reg);
}

static bool may_hold_before(struct def_search *s, u32 idx, u8 reg)
{
	const struct lbr_insn *insn = &s->cfg->insns[idx];

	for (int i = 0; i < s->nr; i++) {
		if (s->visited[i].idx == idx && s->visited[i].reg == reg)
			return false;
	}
	if (s->nr == MAX_VISITS)
		return false;
	s->visited[s->nr].idx = idx;
	s->visited[s->nr++].reg = reg;

	if (insn->follows && may_hold_after(s, idx - 1, reg))
		return true;
	for (u32 i = insn->first_jumper; i != LBR_NO_INSN; i = s->cfg->insns[i].next_jumper) {
		if (may_hold_before(s, i, reg))
			return true;
	}
	return false;
}

/* Does that side of the conditional at @idx mean that a value, which may be @error, is not 0? */
bool lbr_cfg__may_test_error(const struct lbr_text *text, struct lbr_cfg *cfg, u32 idx, bool taken,
			     s32 error)
{
	struct def_search s = { .text = text, .cfg = cfg, .error = error };
	u32 compare = lbr_cfg__compare(cfg, idx);
	const struct lbr_op *test;

	if (cfg->insns[idx].flow != LBR_FLOW_JCC || compare == LBR_NO_INSN || !lbr_is_errno(error))
		return false;
	test = lbr_cfg__op(cfg, compare);
	return lbr_cc__means_error(lbr_cfg__condition(cfg, idx), taken) &&
	       lbr_op__tests_register(test) && test->dst.size >= sizeof(error) &&
	       may_hold_before(&s, compare, test->dst.reg);
}
