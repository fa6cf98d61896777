// SPDX-License-Identifier: GPL-2.0
#include "activation.h"

/* In instructions. A result that is not read within this many counts as used. */
#define MAX_LOOKAHEAD	24

/* "xor %eax, %eax" has the register as an operand, and still does not depend on it. */
static bool reads_result(const struct lbr_op *op)
{
	if (lbr_op__cancels(op) && op->src.kind == LBR_OPERAND_REG &&
	    op->dst.kind == LBR_OPERAND_REG && op->src.reg == op->dst.reg)
		return false;
	return !lbr_op__does_nothing(op) && lbr_op__operands_read(op) & 1 << LBR_REG_RESULT;
}

static bool is_live(struct lbr_cfg *cfg, u32 idx, int left)
{
	for (; idx != LBR_NO_INSN && left; left--) {
		const struct lbr_insn *insn = &cfg->insns[idx];
		const struct lbr_op *op = lbr_cfg__op(cfg, idx);

		if (insn->flow == LBR_FLOW_RET || insn->flow == LBR_FLOW_TABLE)
			return true;
		if (insn->flow == LBR_FLOW_CALL || insn->flow == LBR_FLOW_TAIL)
			return false;
		if (insn->flow == LBR_FLOW_NEXT && reads_result(op))
			return true;
		if (insn->flow == LBR_FLOW_NEXT && lbr_op__writes_reg(op, LBR_REG_RESULT))
			return false;
		if (insn->flow == LBR_FLOW_JCC && is_live(cfg, insn->jump, left / 2))
			return true;
		idx = insn->flow == LBR_FLOW_JMP ? insn->jump : lbr_cfg__next(cfg, idx);
	}
	return idx != LBR_NO_INSN;
}

/* False if the result of that call or tail jump is of no use, as that of most clean-up is. */
bool lbr_cfg__uses_result(struct lbr_cfg *cfg, u32 call)
{
	return cfg->insns[call].flow == LBR_FLOW_TAIL ||
	       is_live(cfg, lbr_cfg__next(cfg, call), MAX_LOOKAHEAD);
}

/*
 * The callee of the instruction at @idx, if the tracer does not see it and its result matters.
 * Then the record has all the calls that it made, as it has those of @a.
 */
struct lbr_func *lbr_activation__untraced_callee(const struct lbr_activation *a,
						 const struct lbr_text *text, u32 idx)
{
	const struct lbr_insn *insn = &a->cfg->insns[idx];
	struct lbr_func *callee;

	if ((insn->flow != LBR_FLOW_CALL && insn->flow != LBR_FLOW_TAIL) || insn->hook ||
	    a->untraced_depth == LBR_MAX_UNTRACED_DEPTH)
		return NULL;
	callee = lbr_text__callee(text, insn->target);
	if (!callee || callee->is_traced || callee->role != LBR_ROLE_PLAIN)
		return NULL;
	return lbr_cfg__uses_result(a->cfg, idx) ? callee : NULL;
}

/* The index of the last call of @function before the one at @before, or -1. */
long lbr_call_record__newest(const struct lbr_call_record *record, u32 before, u64 function)
{
	while (before--) {
		if (lbr_call__is_of(&record->at[before], function))
			return before;
	}
	return -1;
}
