// SPDX-License-Identifier: GPL-2.0
/* Steps a fit state over instructions, and decides when two states are the same node. */
#include <linux/kernel.h>
#include "lbrsnap/util/arch/x86/effects.h"
#include "fit_state.h"

static struct lbr_value new_unknown(struct lbr_fitter *f)
{
	return lbr_value__unknown(++f->stamp);
}

/*
 * A rerun may have had a hardware breakpoint on this conditional. False if that shows that the
 * conditional did not run, or did not go as @is_taken says.
 */
bool lbr_fit_state__pass_breakpoint(struct lbr_fit_state *state, bool is_taken)
{
	for (u32 i = 0; i < state->f->nr_breakpoints; i++) {
		const struct lbr_breakpoint *at = &state->f->breakpoints[i];
		u8 cc = lbr_cfg__condition(state->cfg, state->idx);

		if (at->addr != state->cfg->insns[state->idx].addr || cc == LBR_NO_CC)
			continue;
		state->hit |= 1 << i;
		return at->nr_hits > 1 ||
		       (at->nr_hits && lbr_flags__test(at->flags, cc) == is_taken);
	}
	return true;
}

/* Has this path passed every breakpoint in its function that was hit? */
bool lbr_fit_state__has_passed_breakpoints(const struct lbr_fit_state *state)
{
	for (u32 i = 0; i < state->f->nr_breakpoints; i++) {
		const struct lbr_breakpoint *at = &state->f->breakpoints[i];

		if (at->nr_hits && lbr_cfg__part(state->cfg, at->addr) && !(state->hit & 1 << i))
			return false;
	}
	return true;
}

/*
 * Give each value that the instruction @stamp clobbered an unknown of its own, or a test of one
 * would seem to say something about the others.
 */
void lbr_fit_state__split_unknowns(struct lbr_fit_state *state, s32 stamp)
{
	for (int i = 0; i < LBR_NR_REGS + LBR_NR_SLOTS; i++) {
		struct lbr_value *value = lbr_emu__value_at(&state->emu, i);

		if (value && !value->known && value->base == stamp)
			*value = new_unknown(state->f);
	}
}

/* Two states are only equal if they have the same facts on unknown values, and the same copies. */
static u64 hash_unknowns(const struct lbr_emu *emu)
{
	u64 sum = 0;

	for (int i = 0; i < LBR_NR_REGS + LBR_NR_SLOTS; i++) {
		const struct lbr_value *value = lbr_emu__value_at(emu, i);
		int first = 0, place;

		if (!value || value->known)
			continue;
		place = i < LBR_NR_REGS ? i : emu->slots[i - LBR_NR_REGS].offset << 5;
		while (first < min_t(int, i, LBR_NR_REGS) &&
		       !lbr_value__is_copy_of(&emu->regs[first], value))
			first++;
		if (first < min_t(int, i, LBR_NR_REGS) || lbr_value__fact(value))
			sum += lbr_hash__mix(place, first << 8 | lbr_value__fact(value));
	}
	return sum;
}

/* States with the same key can go on in the same manner, so they are one node. */
void lbr_fit_state__make_key(const struct lbr_fit_state *state, struct lbr_key *key)
{
	lbr_emu__make_key(&state->emu, state->idx, LBR_DEF_NONE, key);
	lbr_key__add(key, (u64)state->hit << 56 | (u64)state->nr_made << 32 | state->compare);
	lbr_key__add(key, hash_unknowns(&state->emu));
}

/* Forget all but where the error is, and what points into the stack. */
void lbr_fit_state__widen(struct lbr_fit_state *state)
{
	s32 stack = state->emu.regs[LBR_REG_STACK].base;

	lbr_emu__keep_only(&state->emu, state->f->error);
	for (int i = 0; i < LBR_NR_REGS + LBR_NR_SLOTS; i++) {
		struct lbr_value *value = lbr_emu__value_at(&state->emu, i);

		if (value && !value->known && value->base != stack)
			*value = new_unknown(state->f);
	}
}

/* Forget dead registers and flags, so that states which differ only in those are one node. */
void lbr_fit_state__forget_dead(struct lbr_fit_state *state)
{
	u16 live = lbr_cfg__live_regs(state->cfg, state->idx) |
		   1 << LBR_REG_STACK | 1 << LBR_REG_FRAME;
	u8 flow = state->cfg->insns[state->idx].flow;

	if (flow != LBR_FLOW_JCC && flow != LBR_FLOW_NEXT) {
		state->emu.flags.known = 0;
		state->compare = LBR_NO_INSN;
	}
	if (state->compare != LBR_NO_INSN)
		live |= 1 << lbr_cfg__op(state->cfg, state->compare)->dst.reg;
	for (int reg = 0; reg < LBR_NR_REGS; reg++) {
		/* The error stays: gcc may keep it across a call. See lbr_cfg__run_call(). */
		if (!(live & 1 << reg) &&
		    !lbr_value__is(&state->emu.regs[reg], state->f->error, sizeof(s32)))
			state->emu.regs[reg] = new_unknown(state->f);
	}
}

void lbr_fit_state__run_insn(struct lbr_fit_state *state)
{
	const struct lbr_op *op = lbr_cfg__op(state->cfg, state->idx);
	s32 stamp = ++state->f->stamp;
	struct lbr_insn_inputs in;

	lbr_emu__run(&state->emu, op, stamp, LBR_UNKNOWN, &in);
	if (!lbr_op__is_modelled(op))
		lbr_fit_state__split_unknowns(state, stamp);
	/* After "movzbl %al, %edx", that %edx is 0 does not say that %eax is. */
	if (lbr_op__widens_part(op) && !state->emu.regs[op->dst.reg].known)
		state->emu.regs[op->dst.reg] = new_unknown(state->f);

	if (lbr_op__sets_flags(op))
		state->compare = lbr_op__only_compares(op) && op->dst.kind == LBR_OPERAND_REG ?
			       state->idx : LBR_NO_INSN;
	else if (state->compare != LBR_NO_INSN &&
		 lbr_op__may_write_reg(op, lbr_cfg__op(state->cfg, state->compare)->dst.reg))
		state->compare = LBR_NO_INSN;
}
