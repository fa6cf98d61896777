// SPDX-License-Identifier: GPL-2.0
/*
 * Finds tests that seem to make an error but only pass one on. When value range propagation shows
 * that err is either 0 or -EINVAL, a compiler may load the constant again (rematerialize it):
 *
 *	if (err)		test %eax, %eax
 *		return err;	je   1f
 *				mov  $-22, %eax
 *
 * The test then looks like a check, although the real check is where err was set. clang, and gcc
 * from version 14, do this for a callee's result too. The reaching definitions of the tested
 * register show where it can have happened.
 */
#include "lbrsnap/util/errnos.h"
#include "patterns.h"
#include "rematerialized.h"
#include "outcomes.h"

/* How many levels of callees are searched for the error. */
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

/* Can the function return @error, and as far as its code shows no other error? */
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

/*
 * Does the conditional jump at @idx, in direction @taken, mean "err != 0" or "err < 0" for a
 * register that may already hold @error?
 */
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
