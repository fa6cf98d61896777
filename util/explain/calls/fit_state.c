// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "lbrsnap/util/arch/x86/effects.h"
#include "fit_state.h"

static struct lbr_value new_unknown(struct lbr_fitter *f)
{
	return lbr_value__unknown(++f->stamp);
}

/* A rerun may have had breakpoints in a function that runs once. False if one says otherwise. */
bool lbr_fit_state__pass_breakpoint(struct lbr_fit_state *way, bool is_taken)
{
	for (u32 i = 0; i < way->f->nr_breakpoints; i++) {
		const struct lbr_breakpoint *at = &way->f->breakpoints[i];
		u8 cc = lbr_cfg__condition(way->cfg, way->idx);

		if (at->addr != way->cfg->insns[way->idx].addr || cc == LBR_NO_CC)
			continue;
		way->stops |= 1 << i;
		return at->nr_hits > 1 ||
		       (at->nr_hits && lbr_flags__test(at->flags, cc) == is_taken);
	}
	return true;
}

bool lbr_fit_state__has_passed_breakpoints(const struct lbr_fit_state *way)
{
	for (u32 i = 0; i < way->f->nr_breakpoints; i++) {
		const struct lbr_breakpoint *at = &way->f->breakpoints[i];

		if (at->nr_hits && lbr_cfg__part(way->cfg, at->addr) && !(way->stops & 1 << i))
			return false;
	}
	return true;
}

/* What one instruction or call has spoiled is unknown, but no two such values are the same. */
void lbr_fit_state__tell_apart(struct lbr_fit_state *way, s32 stamp)
{
	for (int i = 0; i < LBR_NR_REGS + LBR_NR_SLOTS; i++) {
		struct lbr_value *value = lbr_emu__place(&way->state, i);

		if (value && !value->known && value->base == stamp)
			*value = new_unknown(way->f);
	}
}

/* Ways may only meet if they know the same of unknown values: facts, and which are copies. */
static u64 hash_unknowns(const struct lbr_emu *state)
{
	u64 sum = 0;

	for (int i = 0; i < LBR_NR_REGS + LBR_NR_SLOTS; i++) {
		const struct lbr_value *value = lbr_emu__place(state, i);
		int first = 0, place;

		if (!value || value->known)
			continue;
		place = i < LBR_NR_REGS ? i : state->slots[i - LBR_NR_REGS].offset << 5;
		while (first < min_t(int, i, LBR_NR_REGS) &&
		       !lbr_value__is_copy_of(&state->regs[first], value))
			first++;
		if (first < min_t(int, i, LBR_NR_REGS) || lbr_value__fact(value))
			sum += lbr_hash__mix(place, first << 8 | lbr_value__fact(value));
	}
	return sum;
}

/* Ways with the same key have the same future. */
void lbr_fit_state__make_key(const struct lbr_fit_state *way, struct lbr_key *key)
{
	lbr_emu__make_key(&way->state, way->idx, LBR_DEF_NONE, key);
	lbr_key__add(key, (u64)way->stops << 56 | (u64)way->nr_made << 32 | way->compare);
	lbr_key__add(key, hash_unknowns(&way->state));
}

/* Forget all but where the error is, and what points into the stack. */
void lbr_fit_state__blur(struct lbr_fit_state *way)
{
	s32 stack = way->state.regs[LBR_REG_STACK].base;

	lbr_emu__keep_only(&way->state, way->f->error);
	for (int i = 0; i < LBR_NR_REGS + LBR_NR_SLOTS; i++) {
		struct lbr_value *value = lbr_emu__place(&way->state, i);

		if (value && !value->known && value->base != stack)
			*value = new_unknown(way->f);
	}
}

/* Ways that only differ in what will never be read again are one. */
void lbr_fit_state__forget_dead(struct lbr_fit_state *way)
{
	u16 live = lbr_cfg__live_regs(way->cfg, way->idx) | 1 << LBR_REG_STACK | 1 << LBR_REG_FRAME;
	u8 flow = way->cfg->insns[way->idx].flow;

	if (flow != LBR_FLOW_JCC && flow != LBR_FLOW_NEXT) {
		way->state.flags.known = 0;
		way->compare = LBR_NO_INSN;
	}
	if (way->compare != LBR_NO_INSN)
		live |= 1 << lbr_cfg__op(way->cfg, way->compare)->dst.reg;
	for (int reg = 0; reg < LBR_NR_REGS; reg++) {
		/* See lbr_cfg__run_call(). */
		if (!(live & 1 << reg) &&
		    !lbr_value__is(&way->state.regs[reg], way->f->error, sizeof(s32)))
			way->state.regs[reg] = new_unknown(way->f);
	}
}

void lbr_fit_state__run_insn(struct lbr_fit_state *way)
{
	const struct lbr_op *op = lbr_cfg__op(way->cfg, way->idx);
	s32 stamp = ++way->f->stamp;
	struct lbr_insn_inputs in;

	lbr_emu__run(&way->state, op, stamp, LBR_UNKNOWN, &in);
	if (!lbr_op__is_modelled(op))
		lbr_fit_state__tell_apart(way, stamp);
	/* After "movzbl %al, %edx", that %edx is 0 does not say that %eax is. */
	if (lbr_op__widens_part(op) && !way->state.regs[op->dst.reg].known)
		way->state.regs[op->dst.reg] = new_unknown(way->f);

	if (lbr_op__sets_flags(op))
		way->compare = lbr_op__only_compares(op) && op->dst.kind == LBR_OPERAND_REG ?
			       way->idx : LBR_NO_INSN;
	else if (way->compare != LBR_NO_INSN &&
		 lbr_op__may_write_reg(op, lbr_cfg__op(way->cfg, way->compare)->dst.reg))
		way->compare = LBR_NO_INSN;
}
