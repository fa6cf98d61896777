// SPDX-License-Identifier: GPL-2.0
#include "lbrsnap/util/array.h"
#include "avoid.h"

/* Past this many instructions, the answer is LBR_AVOIDS_PERHAPS. */
#define MAX_STEPS	20000
/* The code that sets up a message's arguments, or a tracepoint's, is no longer than this. */
#define MAX_BLOCK	64
/* Stamps of this walk, which must differ from those of the path that gave the state. */
#define FIRST_STAMP	(1 << 25)

struct pending {
	struct lbr_emu	state;
	u32		idx;
};

struct walk {
	const struct lbr_arrival *arrival;
	LBR_ARRAY(struct pending) pending;
	struct lbr_keymap	seen;
	struct lbr_key		key;
	enum lbr_avoiding	answer;
};

/* A compiler copies a call into each arm of a test, so a twin of the call counts as the call. */
static bool is_same_call(const struct lbr_arrival *arrival, u32 idx)
{
	const struct lbr_insn *ours = &arrival->cfg->insns[arrival->idx];
	const struct lbr_insn *insn = &arrival->cfg->insns[idx];

	if (idx == arrival->idx)
		return true;
	return (ours->flow == LBR_FLOW_CALL || ours->flow == LBR_FLOW_TAIL) &&
	       (insn->flow == LBR_FLOW_CALL || insn->flow == LBR_FLOW_TAIL) &&
	       ours->target && insn->target == ours->target;
}

/* A call with another constant, such as another reason for a drop, is another event. */
static bool has_other_constant(const struct lbr_arrival *arrival, const struct lbr_emu *state)
{
	for (int reg = 0; reg < LBR_NR_REGS; reg++) {
		const struct lbr_value *ours = &arrival->regs[reg];
		const struct lbr_value *theirs = &state->regs[reg];

		if (!(LBR_ARGUMENTS & 1 << reg))
			continue;
		if (ours->known >= 4 && theirs->known >= 4 && (u32)ours->num != (u32)theirs->num)
			return true;
	}
	return false;
}

static void postpone(struct walk *w, u32 idx, const struct lbr_emu *state)
{
	if (idx != LBR_NO_INSN && lbr_array__push(&w->pending, ((struct pending){ *state, idx })))
		w->answer = LBR_AVOIDS_PERHAPS;
}

static bool is_new(struct walk *w, u32 idx, const struct lbr_emu *state)
{
	int fresh;

	lbr_emu__make_key(state, idx, LBR_ORIGIN_NONE, &w->key);
	fresh = lbr_keymap__visit(&w->seen, &w->key);
	if (fresh < 0)
		w->answer = LBR_AVOIDS_PERHAPS;
	return fresh > 0;
}

/* Run the instruction at @idx, and return the next one on this way. */
static u32 advance(struct walk *w, u32 idx, struct lbr_emu *state)
{
	struct lbr_cfg *cfg = w->arrival->cfg;
	const struct lbr_insn *insn = &cfg->insns[idx];
	const struct lbr_op *op = lbr_cfg__op(cfg, idx);
	enum lbr_outcome taken = lbr_emu__test(state, op->cc);
	struct lbr_inputs inputs;

	if (is_same_call(w->arrival, idx)) {
		if (has_other_constant(w->arrival, state))
			w->answer = LBR_AVOIDS;
		return LBR_NO_INSN;
	}
	if (insn->first_jumper != LBR_NO_INSN && !is_new(w, idx, state))
		return LBR_NO_INSN;

	switch (insn->flow) {
	case LBR_FLOW_RET:
	case LBR_FLOW_TAIL:
		w->answer = LBR_AVOIDS;
		return LBR_NO_INSN;
	case LBR_FLOW_TABLE:
		w->answer = LBR_AVOIDS_PERHAPS;
		return LBR_NO_INSN;
	case LBR_FLOW_JMP:
		return insn->jump;
	case LBR_FLOW_JCC:
		if (taken == LBR_TRUE)
			return insn->jump;
		if (taken == LBR_UNKNOWN)
			postpone(w, insn->jump, state);
		break;
	case LBR_FLOW_CALL:
		lbr_emu__call(state, FIRST_STAMP + idx);
		break;
	default:
		lbr_emu__run(state, op, FIRST_STAMP + idx, LBR_UNKNOWN, &inputs);
	}
	return lbr_cfg__next(cfg, idx);
}

/* Going on at @from in @state, can the function end without making the same call? */
enum lbr_avoiding lbr_arrival__is_avoided(const struct lbr_arrival *arrival, u32 from,
					  const struct lbr_emu *state)
{
	struct walk w = { .arrival = arrival };
	u32 steps = 0;

	lbr_keymap__init(&w.seen);
	postpone(&w, from, state);
	while (w.pending.nr && w.answer != LBR_AVOIDS && steps < MAX_STEPS) {
		struct pending at = w.pending.at[--w.pending.nr];

		while (at.idx != LBR_NO_INSN && ++steps < MAX_STEPS)
			at.idx = advance(&w, at.idx, &at.state);
	}
	if (w.answer != LBR_AVOIDS && steps >= MAX_STEPS)
		w.answer = LBR_AVOIDS_PERHAPS;
	lbr_keymap__exit(&w.seen);
	lbr_key__exit(&w.key);
	lbr_array__free(&w.pending);
	return w.answer;
}

static u32 straight_on(const struct lbr_cfg *cfg, u32 idx)
{
	const struct lbr_insn *insn = &cfg->insns[idx];

	return insn->flow == LBR_FLOW_JMP ? insn->jump : lbr_cfg__next(cfg, idx);
}

/* Does it change what the function still has after a call? */
static bool leaves_a_mark(struct lbr_cfg *cfg, u32 idx, bool after_call)
{
	const struct lbr_op *op = lbr_cfg__op(cfg, idx);
	u8 reg = op->dst.reg;

	if (op->code == LBR_OP_NONE || !lbr_op__writes_dst(op))
		return false;
	if (op->dst.kind != LBR_OPERAND_REG)
		return op->dst.kind == LBR_OPERAND_MEM;
	if (after_call && lbr_op__moves_constant(op))
		return true;
	return reg == LBR_RBX || reg == LBR_RBP || reg >= LBR_R12;
}

/* Is the call all that @side does, before it joins @other_side again? "if (verbose)" is so. */
bool lbr_arrival__only_guards(const struct lbr_arrival *arrival, u32 side, u32 other_side)
{
	struct lbr_cfg *cfg = arrival->cfg;
	bool after_call = false;
	u32 idx = side;

	for (int steps = 0; other_side != LBR_NO_INSN && steps < MAX_BLOCK &&
	     cfg->insns[other_side].flow == LBR_FLOW_JMP; steps++)
		other_side = cfg->insns[other_side].jump;
	for (int steps = 0; idx != LBR_NO_INSN && steps < MAX_BLOCK; steps++) {
		if (idx == other_side)
			return true;
		if (leaves_a_mark(cfg, idx, after_call))
			return false;
		after_call |= cfg->insns[idx].flow == LBR_FLOW_CALL;
		idx = straight_on(cfg, idx);
	}
	return false;
}

static bool leads_soon(const struct lbr_cfg *cfg, u32 from, u32 to, int *steps)
{
	for (; from != LBR_NO_INSN && --*steps > 0; from = straight_on(cfg, from)) {
		if (from == to)
			return true;
		if (cfg->insns[from].flow == LBR_FLOW_JCC) {
			int left = *steps / 2;

			if (leads_soon(cfg, cfg->insns[from].jump, to, &left))
				return true;
		}
	}
	return false;
}

/*
 * A tracepoint has tests of its own, of the CPU and of its list of probes. They
 * lie behind its static branch: a jump to the call, from just before where the
 * code comes back. Returns that jump, or @call if there is none.
 */
u32 lbr_arrival__static_branch(const struct lbr_cfg *cfg, u32 call)
{
	u32 best = call;
	int least = 0;

	for (u32 idx = 0; idx + 1 < cfg->nr_real; idx++) {
		int there = MAX_BLOCK, back = MAX_BLOCK;

		if (cfg->insns[idx].flow == LBR_FLOW_JMP &&
		    leads_soon(cfg, cfg->insns[idx].jump, call, &there) &&
		    leads_soon(cfg, lbr_cfg__next(cfg, call), idx + 1, &back) && there > least) {
			best = idx;
			least = there;
		}
	}
	return best;
}
