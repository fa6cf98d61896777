// SPDX-License-Identifier: GPL-2.0
/*
 * What the analysis assumes of a call that it does not follow. The call returns, preserves the
 * callee-saved registers, and may change any memory except stack slots whose address was never
 * taken. Its result can be anything, including success, unless the callee's saved code shows that
 * it always returns one error.
 */
#include <linux/kernel.h>
#include "lbrsnap/util/errnos.h"
#include "calls.h"
#include "patterns.h"

/* In instructions. A function that can only fail is short: a stub, or a log call and a return. */
#define MAX_STUB	64
/* How many levels of calls are followed to find such a function. */
#define MAX_DEPTH	2

/* Apply the effects of the call at @idx to @state. What the call clobbers gets the def @stamp. */
void lbr_cfg__run_call(struct lbr_cfg *cfg, u32 idx, struct lbr_emu *state, s32 stamp)
{
	struct lbr_value before[LBR_NR_REGS];

	memcpy(before, state->regs, sizeof(before));
	lbr_emu__call(state, stamp);
	/*
	 * With -fipa-ra, gcc knows which caller-saved registers a callee in the same file leaves
	 * alone, and may keep an error in one across the call. So keep errors. If the callee does
	 * clobber such a register, no code reads it afterwards, and no harm is done.
	 */
	for (int reg = 0; reg < LBR_NR_REGS; reg++) {
		if (before[reg].known >= sizeof(s32) && lbr_is_errno((s32)before[reg].num) &&
		    (reg != LBR_REG_RESULT || lbr_cfg__keeps_result(cfg, idx)))
			state->regs[reg] = before[reg];
	}
}

static s32 sole_error_of(const struct lbr_text *text, u64 target, int depth);

/* The constant error that the function always returns through the exit at @idx, or 0. */
static s32 error_at_exit(const struct lbr_text *text, struct lbr_cfg *cfg, u32 idx, int depth)
{
	if (cfg->insns[idx].flow == LBR_FLOW_TAIL)
		return sole_error_of(text, cfg->insns[idx].target, depth - 1);
	for (int left = MAX_STUB; left && idx; left--) {
		const struct lbr_op *op;

		idx = lbr_cfg__sole_predecessor(cfg, idx);
		if (idx == LBR_NO_INSN)
			break;
		if (cfg->insns[idx].flow == LBR_FLOW_CALL)
			return sole_error_of(text, cfg->insns[idx].target, depth - 1);
		op = lbr_cfg__op(cfg, idx);
		if (lbr_op__writes_reg(op, LBR_REG_RESULT))
			return lbr_op__moves_constant(op) && lbr_is_errno((s32)op->src.num) ?
			       op->src.num : 0;
	}
	return 0;
}

static s32 sole_error_of(const struct lbr_text *text, u64 target, int depth)
{
	struct lbr_func *func = target && depth >= 0 ? lbr_text__callee(text, target) : NULL;
	struct lbr_cfg *cfg = NULL;
	s32 error = 0;

	/* The size in bytes saves decoding most callees. */
	if (func && func->size <= MAX_STUB * LBR_CALL_LEN && func->role == LBR_ROLE_PLAIN)
		cfg = lbr_cfg__get(text, func);
	for (u32 i = 0; cfg && i < cfg->nr_exits; i++) {
		s32 own = error_at_exit(text, cfg, cfg->exits[i], depth);

		if (!own || (i && own != error))
			return 0;
		error = own;
	}
	return error;
}

/* The error that the callee of the call at @idx always returns, or 0. */
s32 lbr_cfg__sole_error(const struct lbr_text *text, const struct lbr_cfg *cfg, u32 idx)
{
	return sole_error_of(text, cfg->insns[idx].target, MAX_DEPTH);
}
