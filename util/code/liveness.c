// SPDX-License-Identifier: GPL-2.0
/*
 * Register liveness, by backward data flow. Implicit operands, such as the %rcx of "rep movsb",
 * are not seen, so a register may be called dead although it is read. Callers may forget the value
 * of a dead register, but must not prove anything from its being dead.
 */
#include "liveness.h"

#define ALL_REGS 0xffff

/* "xor %eax, %eax" and "sete %al" have the register as an operand, and do not depend on it. */
static u16 regs_read(const struct lbr_op *op)
{
	if (lbr_op__does_nothing(op) || lbr_op__makes_bool(op) ||
	    (lbr_op__cancels(op) && lbr_op__has_same_regs(op)))
		return 0;
	return lbr_op__operands_read(op);
}

static u16 live_before(struct lbr_cfg *cfg, u32 idx, u16 after)
{
	const struct lbr_insn *insn = &cfg->insns[idx];
	const struct lbr_op *op = lbr_cfg__op(cfg, idx);

	if (insn->hook)
		return after;
	if (insn->flow == LBR_FLOW_RET)
		return 1 << LBR_REG_RESULT;
	if (insn->flow == LBR_FLOW_CALL || insn->flow == LBR_FLOW_TAIL)
		return (after & ~LBR_CALLER_SAVED) | LBR_ARGUMENTS;
	if (insn->flow != LBR_FLOW_NEXT)
		return after;
	after &= ~op->clobbers;
	if (op->dst.kind == LBR_OPERAND_REG && lbr_op__writes_dst(op))
		after &= ~(1 << op->dst.reg);
	return after | regs_read(op);
}

static void find_live_regs(struct lbr_cfg *cfg)
{
	for (bool changed = true; changed;) {
		changed = false;
		for (u32 idx = cfg->nr; idx--;) {
			u16 live = 0;

			lbr_cfg__for_each_edge(cfg, idx, edge)
				live |= cfg->live[edge.to];
			live = live_before(cfg, idx, live);
			changed |= live != cfg->live[idx];
			cfg->live[idx] = live;
		}
	}
}

/* A mask of the registers that are live before the instruction at @idx. */
u16 lbr_cfg__live_regs(struct lbr_cfg *cfg, u32 idx)
{
	if (!cfg->live) {
		cfg->live = calloc(cfg->nr, sizeof(*cfg->live));
		if (!cfg->live)
			return ALL_REGS;
		find_live_regs(cfg);
	}
	return cfg->live[idx];
}

/* Is the result of the call or tail jump at @call used? Most clean-up calls' results are not. */
bool lbr_cfg__uses_result(struct lbr_cfg *cfg, u32 call)
{
	u32 next = lbr_cfg__next(cfg, call);

	return cfg->insns[call].flow == LBR_FLOW_TAIL ||
	       (next != LBR_NO_INSN && lbr_cfg__live_regs(cfg, next) & 1 << LBR_REG_RESULT);
}
