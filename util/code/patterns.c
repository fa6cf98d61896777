// SPDX-License-Identifier: GPL-2.0
/* Peephole pattern matching: most functions look only a few instructions around the given one. */
#include "lbrsnap/util/errnos.h"
#include "patterns.h"

/* In instructions. Compilers keep a compare, its operands and its jump much closer than this. */
#define MAX_DISTANCE 48
/* In instructions, from a call to the test of its result. */
#define MAX_TEST_DISTANCE 12

/* The first instruction of @idx's basic block, but at most MAX_DISTANCE instructions back. */
u32 lbr_cfg__block_start(const struct lbr_cfg *cfg, u32 idx)
{
	for (int left = MAX_DISTANCE; left && !lbr_cfg__starts_block(cfg, idx); left--)
		idx--;
	return idx;
}

/* The instruction that set the flags which @idx sees, or LBR_NO_INSN. */
u32 lbr_cfg__compare(struct lbr_cfg *cfg, u32 idx)
{
	for (int left = MAX_DISTANCE; left; left--) {
		const struct lbr_op *op;

		if (!cfg->insns[idx].follows || cfg->insns[idx].first_jumper != LBR_NO_INSN)
			break;
		op = lbr_cfg__op(cfg, --idx);
		if (lbr_op__sets_flags(op))
			return idx;
	}
	return LBR_NO_INSN;
}

/* The instruction of the same block that last wrote @operand before @idx, or LBR_NO_INSN. */
u32 lbr_cfg__writer(struct lbr_cfg *cfg, u32 idx, const struct lbr_operand *operand)
{
	u32 start = lbr_cfg__block_start(cfg, idx);

	while (operand->kind == LBR_OPERAND_REG && idx-- > start) {
		const struct lbr_op *op = lbr_cfg__op(cfg, idx);

		if (cfg->insns[idx].flow == LBR_FLOW_CALL && LBR_CALLER_SAVED & 1 << operand->reg)
			break;
		if (op->dst.kind == LBR_OPERAND_REG && op->dst.reg == operand->reg &&
		    lbr_op__writes_dst(op))
			return idx;
	}
	return LBR_NO_INSN;
}

static bool uses_result(const struct lbr_operand *operand)
{
	if (operand->kind == LBR_OPERAND_MEM && operand->index == LBR_REG_RESULT)
		return true;
	return (operand->kind == LBR_OPERAND_REG || operand->kind == LBR_OPERAND_MEM) &&
	       operand->reg == LBR_REG_RESULT;
}

/*
 * Is the result register written before the call at @call, and not read up to it?
 *
 *	mov  $-22, %eax
 *	call unlock
 *	ret
 *
 * A compiler only emits that if it knows that the callee leaves the register alone.
 */
bool lbr_cfg__keeps_result(struct lbr_cfg *cfg, u32 call)
{
	const struct lbr_operand result = { .kind = LBR_OPERAND_REG, .reg = LBR_REG_RESULT };
	u32 writer = lbr_cfg__writer(cfg, call, &result);

	if (writer == LBR_NO_INSN)
		return false;
	for (u32 idx = writer + 1; idx < call; idx++) {
		const struct lbr_op *op = lbr_cfg__op(cfg, idx);

		if (!lbr_op__is_modelled(op) || uses_result(&op->src) || uses_result(&op->dst))
			return false;
	}
	return true;
}

/* The taken or fall-through successor of the conditional jump at @idx, past any plain jumps. */
u32 lbr_cfg__successor(const struct lbr_cfg *cfg, u32 idx, bool taken)
{
	idx = taken ? cfg->insns[idx].jump : lbr_cfg__next(cfg, idx);
	for (int left = MAX_DISTANCE;
	     left && idx != LBR_NO_INSN && cfg->insns[idx].flow == LBR_FLOW_JMP; left--)
		idx = cfg->insns[idx].jump;
	return idx;
}

/* The one instruction that can run just before @idx, or LBR_NO_INSN. */
u32 lbr_cfg__sole_predecessor(const struct lbr_cfg *cfg, u32 idx)
{
	const struct lbr_insn *insn = &cfg->insns[idx];
	u32 found = insn->follows && insn[-1].reachable ? idx - 1 : LBR_NO_INSN;

	if (insn->is_case)
		return LBR_NO_INSN;
	for (u32 i = insn->first_jumper; i != LBR_NO_INSN; i = cfg->insns[i].next_jumper) {
		if (!cfg->insns[i].reachable)
			continue;
		if (found != LBR_NO_INSN)
			return LBR_NO_INSN;
		found = i;
	}
	return found;
}

/* The first conditional jump that control comes to from @idx on, or LBR_NO_INSN. */
u32 lbr_cfg__next_conditional(const struct lbr_cfg *cfg, u32 idx)
{
	for (int left = MAX_DISTANCE; left && idx != LBR_NO_INSN; left--) {
		const struct lbr_insn *insn = &cfg->insns[idx];

		if (insn->flow == LBR_FLOW_JCC)
			return idx;
		idx = insn->flow == LBR_FLOW_JMP ? insn->jump : lbr_cfg__next(cfg, idx);
	}
	return LBR_NO_INSN;
}

/* If @idx tests a value for being @number, its successor when they are equal; else LBR_NO_INSN. */
u32 lbr_cfg__if_equal(struct lbr_cfg *cfg, u32 idx, u32 number)
{
	u8 cc = lbr_cfg__condition(cfg, idx);
	u32 compare;

	if (!lbr_cc__tests_equality(cc))
		return LBR_NO_INSN;
	compare = lbr_cfg__compare(cfg, idx);
	if (compare == LBR_NO_INSN || !lbr_op__compares_with(lbr_cfg__op(cfg, compare), number))
		return LBR_NO_INSN;
	return lbr_cfg__successor(cfg, idx, lbr_cc__means_equal(cc, true));
}

/* The errno that @idx compares with, as in "if (err == -EAGAIN)", or 0. @idx may be LBR_NO_INSN. */
s32 lbr_cfg__compared_error(struct lbr_cfg *cfg, u32 idx)
{
	u32 compare = idx == LBR_NO_INSN ? idx : lbr_cfg__compare(cfg, idx);
	s32 number;

	if (compare == LBR_NO_INSN)
		return 0;
	number = lbr_cfg__op(cfg, compare)->src.num;
	if (!lbr_is_errno(number) || lbr_cfg__if_equal(cfg, idx, number) == LBR_NO_INSN)
		return 0;
	return number;
}

/* Does the conditional at @idx test for a negative value, as "if (err < 0)" does? */
bool lbr_cfg__tests_sign(struct lbr_cfg *cfg, u32 idx)
{
	u32 compare = lbr_cfg__compare(cfg, idx);

	return compare != LBR_NO_INSN &&
	       lbr_op__tests_sign(lbr_cfg__op(cfg, compare), lbr_cfg__op(cfg, idx)->cc);
}

/* Copies of an instruction may differ in their registers. */
static bool is_alike(const struct lbr_operand *a, const struct lbr_operand *b)
{
	return a->kind == b->kind && a->size == b->size && a->num == b->num;
}

static bool ops_alike(struct lbr_cfg *cfg, u32 one, u32 other)
{
	const struct lbr_op *a, *b;

	if (one == LBR_NO_INSN || other == LBR_NO_INSN)
		return false;
	a = lbr_cfg__op(cfg, one);
	b = lbr_cfg__op(cfg, other);
	if (a->code != b->code || !is_alike(&a->dst, &b->dst) || !is_alike(&a->src, &b->src))
		return false;
	if (a->dst.kind != LBR_OPERAND_REG || a->src.kind != LBR_OPERAND_REG)
		return true;
	/* Registers alone say nothing, so what was put into them must be alike too. */
	return ops_alike(cfg, lbr_cfg__writer(cfg, one, &a->src),
			 lbr_cfg__writer(cfg, other, &b->src));
}

/* Do the two conditionals make the same test, or opposite ones? */
bool lbr_cfg__compares_alike(struct lbr_cfg *cfg, u32 one, u32 other)
{
	return lbr_cc__is_same_or_opposite(lbr_cfg__condition(cfg, one),
					   lbr_cfg__condition(cfg, other)) &&
	       ops_alike(cfg, lbr_cfg__compare(cfg, one), lbr_cfg__compare(cfg, other));
}

/* Are the two instructions conditional moves on the same test? */
bool lbr_cfg__selects_alike(struct lbr_cfg *cfg, u32 one, u32 other)
{
	const struct lbr_op *a = lbr_cfg__op(cfg, one), *b = lbr_cfg__op(cfg, other);

	return lbr_op__picks_operand(a) && lbr_op__picks_operand(b) && a->cc == b->cc &&
	       ops_alike(cfg, lbr_cfg__compare(cfg, one), lbr_cfg__compare(cfg, other));
}

/* For two copies of one test: do they jump on the same condition, and not on opposite ones? */
bool lbr_cfg__jumps_alike(struct lbr_cfg *cfg, u32 idx, u32 copy)
{
	return lbr_cfg__condition(cfg, idx) == lbr_cfg__condition(cfg, copy);
}

/*
 * Compilers duplicate a test into several predecessors. Returns the next conditional jump after
 * @after that makes the same test as @idx and shares its successor for @taken, or LBR_NO_INSN.
 * Pass LBR_NO_INSN as @after to get the first.
 */
u32 lbr_cfg__next_copy(struct lbr_cfg *cfg, u32 idx, bool taken, u32 after)
{
	u32 shared = lbr_cfg__successor(cfg, idx, taken);

	for (u32 copy = after + 1; shared != LBR_NO_INSN && copy < cfg->nr_real; copy++) {
		bool copy_taken;

		if (copy == idx || cfg->insns[copy].flow != LBR_FLOW_JCC)
			continue;
		copy_taken = lbr_cfg__jumps_alike(cfg, idx, copy) == taken;
		if (lbr_cfg__successor(cfg, copy, copy_taken) == shared &&
		    lbr_cfg__compares_alike(cfg, idx, copy))
			return copy;
	}
	return LBR_NO_INSN;
}

/* Can the compiler have merged two tests of the source into @compare, and in what form? */
enum lbr_merge lbr_cfg__merge_at(struct lbr_cfg *cfg, u32 compare)
{
	const struct lbr_op *test = lbr_cfg__op(cfg, compare);
	u32 writer = lbr_cfg__writer(cfg, compare, &test->dst);

	return lbr_op__merge(test, writer == LBR_NO_INSN ? NULL : lbr_cfg__op(cfg, writer));
}

/* The call whose result the conditional at @idx compares with 0, or LBR_NO_INSN. */
u32 lbr_cfg__tested_call(struct lbr_cfg *cfg, u32 idx)
{
	u32 at = lbr_cfg__compare(cfg, idx);
	u8 reg;

	if (at == LBR_NO_INSN || !lbr_op__tests_for_zero(lbr_cfg__op(cfg, at)))
		return LBR_NO_INSN;
	reg = lbr_cfg__op(cfg, at)->dst.reg;
	for (int left = MAX_TEST_DISTANCE; left; left--) {
		const struct lbr_op *op;

		at = lbr_cfg__sole_predecessor(cfg, at);
		if (at == LBR_NO_INSN)
			break;
		if (cfg->insns[at].flow == LBR_FLOW_CALL && (LBR_CALLER_SAVED & 1 << reg))
			return reg == LBR_REG_RESULT ? at : LBR_NO_INSN;
		op = lbr_cfg__op(cfg, at);
		if (op->clobbers & 1 << reg)
			break;
		if (op->dst.kind != LBR_OPERAND_REG || op->dst.reg != reg ||
		    lbr_op__only_compares(op))
			continue;
		if (!lbr_op__is_move(op) || op->src.kind != LBR_OPERAND_REG)
			break;
		reg = op->src.reg;
	}
	return LBR_NO_INSN;
}
