// SPDX-License-Identifier: GPL-2.0
/*
 * Runs a function from its entry, down every side of every conditional. The same
 * conditional is another choice when other constants are in hand. That is what
 * tells the ways through a shared "goto drop" apart by their reasons.
 */
#include <errno.h>
#include <linux/kernel.h>
#include "lbrsnap/util/arch/x86/messengers.h"
#include "fates.h"
#include "judge.h"

/* Past either of these, the graph is not complete. */
#define MAX_SIDES	60000
#define MAX_STEPS	2000000
/* A loop's counter makes endless states. Past this many at one place, only the reason is kept. */
#define MAX_STATES	48
#define FIRST_REASON_BIT 4
#define MAX_REASONS	(64 - FIRST_REASON_BIT)

struct pending {
	struct lbr_emu	state;
	u32		side;
};

struct builder {
	struct lbr_fates	*fates;
	struct lbr_ways		*ways;
	struct lbr_cfg		*cfg;
	/* It is a queue, so each choice is first met by the shortest way. */
	LBR_ARRAY(struct pending) queue;
	size_t			head;
	struct lbr_key		key;
	struct lbr_keymap	seen;		/* the numbers of the choices */
	u8			*nr_states;
	u32			nr_steps;
	u32			reasons[MAX_REASONS], nr_reasons;
	u32			brought_in;	/* a mask of registers, with LBR_NO_REG for none */
	int			err;
};

static u64 fate_of_reason(struct builder *b, const struct lbr_emu *state, u8 reg)
{
	u32 n = 0;

	if (reg == LBR_NO_REG || state->regs[reg].known < sizeof(u32))
		return LBR_FATE_OTHER;
	while (n < b->nr_reasons && b->reasons[n] != (u32)state->regs[reg].num)
		n++;
	if (n == MAX_REASONS)
		return LBR_FATE_OTHER;
	b->reasons[n] = state->regs[reg].num;
	b->nr_reasons = max(b->nr_reasons, n + 1);
	return 1ULL << (FIRST_REASON_BIT + n);
}

static bool is_call(const struct builder *b, s32 origin)
{
	return origin >= 0 && b->cfg->insns[origin].flow == LBR_FLOW_CALL;
}

static bool is_argument(s32 origin)
{
	return origin < 0 && origin > LBR_ORIGIN_OLDER;
}

static void add_source(struct builder *b, u32 call)
{
	lbr_array__for_each(&b->ways->sources, known) {
		if (*known == call)
			return;
	}
	if (lbr_array__push(&b->ways->sources, call))
		b->err = -ENOMEM;
}

static u64 fate_at_our_call(struct builder *b, const struct lbr_emu *state)
{
	const struct lbr_value *reason;
	u8 entered_in = LBR_NO_REG;

	if (b->ways->reg == LBR_NO_REG)
		return LBR_FATE_OURS;
	reason = &state->regs[b->ways->reg];
	if (is_argument(reason->origin))
		entered_in = LBR_ORIGIN_REG(0) - reason->origin;
	b->brought_in |= 1U << entered_in;
	if (lbr_value__is(reason, b->ways->reason, sizeof(u32)))
		return LBR_FATE_OURS;
	if (reason->known >= sizeof(u32))
		return fate_of_reason(b, state, b->ways->reg);
	if (is_call(b, reason->origin))
		add_source(b, reason->origin);
	b->ways->may_differ = true;
	return LBR_FATE_PERHAPS;
}

/* What the instruction at @idx makes of the packet, or 0 if it leaves that open. */
static u64 fate_at(struct builder *b, u32 idx, const struct lbr_emu *state)
{
	const struct lbr_insn *insn = &b->cfg->insns[idx];
	const struct lbr_caller *caller = b->ways->caller;
	const struct lbr_func *callee;
	u8 reg;

	if (insn->flow != LBR_FLOW_CALL && insn->flow != LBR_FLOW_TAIL)
		return insn->flow == LBR_FLOW_RET ? LBR_FATE_KEPT : 0;
	if (lbr_caller__is_at(caller, b->cfg, idx))
		return fate_at_our_call(b, state);
	callee = lbr_text__callee(b->ways->text, insn->target);
	if (callee && lbr_x86__frees_packet(callee->name, &reg))
		return fate_of_reason(b, state, reg);
	if (callee && callee->start == caller->callee)
		return fate_of_reason(b, state, b->ways->reg);
	return insn->flow == LBR_FLOW_TAIL ? LBR_FATE_KEPT : 0;
}

static void add_side(struct builder *b, u32 start, s8 taken, const struct lbr_emu *state)
{
	struct lbr_fates *fates = b->fates;
	const struct lbr_side side = {
		.from = fates->choices.nr - 1, .to = LBR_NO_INSN, .start = start, .taken = taken,
	};

	if (lbr_array__push(&b->queue, ((struct pending){ *state, fates->sides.nr })) ||
	    lbr_array__push(&fates->sides, side))
		b->err = -ENOMEM;
	else
		fates->choices.at[side.from].nr_sides++;
}

static void add_sides(struct builder *b, u32 idx, const struct lbr_emu *state)
{
	const struct lbr_insn *insn = &b->cfg->insns[idx];
	struct lbr_inputs inputs;

	if (insn->flow == LBR_FLOW_JCC) {
		add_side(b, lbr_cfg__next(b->cfg, idx), false, state);
		add_side(b, insn->jump, true, state);
	} else if (insn->flow == LBR_FLOW_TABLE) {
		for (u32 to = 0; to < b->cfg->nr_real; to++) {
			if (lbr_cfg__is_case(b->cfg, to))
				add_side(b, to, -1, state);
		}
	} else {
		for (int outcome = LBR_FALSE; outcome <= LBR_TRUE; outcome++) {
			struct lbr_emu after = *state;

			lbr_emu__run(&after, lbr_cfg__op(b->cfg, idx), idx, outcome, &inputs);
			add_side(b, lbr_cfg__next(b->cfg, idx), -1, &after);
		}
	}
}

/* Make the key of that state. Returns the number of its choice, or -1. */
static long look_up(struct builder *b, u32 idx, const struct lbr_emu *state)
{
	s32 origin = LBR_ORIGIN_NONE;

	/* The same reason from another instruction belongs to another check. */
	for (int reg = 0; reg < LBR_NR_REGS; reg++) {
		if (lbr_value__is(&state->regs[reg], b->ways->reason, sizeof(u32)))
			origin = state->regs[reg].origin;
	}
	lbr_emu__make_key(state, idx, LBR_ORIGIN_NONE, &b->key);
	lbr_key__add(&b->key, origin);
	return lbr_keymap__number(&b->seen, &b->key);
}

/* Find or make the choice at @idx in that state, and return its number. */
static u32 reach_choice(struct builder *b, u32 idx, struct lbr_emu *state, u32 distance)
{
	const struct lbr_choice choice = {
		.idx = idx, .distance = distance, .first_side = b->fates->sides.nr,
		.compare = state->flags_origin,
	};
	long known = look_up(b, idx, state), number = b->fates->choices.nr;

	if (known < 0 && b->nr_states[idx] == MAX_STATES) {
		lbr_emu__keep_only(state, b->ways->reason);
		known = look_up(b, idx, state);
	}
	if (known >= 0)
		return known;
	if (lbr_keymap__set_number(&b->seen, &b->key, number) ||
	    lbr_array__push(&b->fates->choices, choice)) {
		b->err = -ENOMEM;
		return LBR_NO_INSN;
	}
	b->nr_states[idx] += b->nr_states[idx] < MAX_STATES;
	add_sides(b, idx, state);
	return number;
}

static bool holds_reason(const struct builder *b, const struct lbr_operand *operand,
			 const struct lbr_emu *state)
{
	return operand->kind == LBR_OPERAND_REG &&
	       lbr_value__is(&state->regs[operand->reg], b->ways->reason, sizeof(u32));
}

static bool is_choice(const struct builder *b, u32 idx, const struct lbr_emu *state)
{
	const struct lbr_op *op = lbr_cfg__op(b->cfg, idx);
	bool selects_reason = op->code == LBR_OP_CMOV && (holds_reason(b, &op->dst, state) ||
							  holds_reason(b, &op->src, state));
	u8 flow = b->cfg->insns[idx].flow;

	if (flow == LBR_FLOW_TABLE)
		return true;
	if (flow != LBR_FLOW_JCC && !selects_reason)
		return false;
	return lbr_emu__test(state, op->cc) == LBR_UNKNOWN;
}

/* Run an instruction that is no choice. @next learns of the choice that may come after it. */
static u32 advance(struct builder *b, u32 idx, struct lbr_emu *state, struct lbr_choice *next)
{
	const struct lbr_insn *insn = &b->cfg->insns[idx];
	const struct lbr_op *op = lbr_cfg__op(b->cfg, idx);
	struct lbr_inputs inputs;

	if (insn->flow == LBR_FLOW_JMP ||
	    (insn->flow == LBR_FLOW_JCC && lbr_emu__test(state, op->cc) == LBR_TRUE))
		return insn->jump;
	if (insn->flow == LBR_FLOW_CALL && !insn->hook)
		lbr_emu__call(state, idx);
	if (insn->flow != LBR_FLOW_NEXT)
		return lbr_cfg__next(b->cfg, idx);

	lbr_emu__run(state, op, idx, LBR_UNKNOWN, &inputs);
	if (op->code == LBR_OP_CMP || op->code == LBR_OP_TEST) {
		next->tests_result = op->dst.size == sizeof(int) && is_call(b, inputs.values[0]);
		next->tests_argument = lbr_op__tests_pointer(op) && is_argument(inputs.values[0]);
	}
	/* After a search that found nothing, "if (!found)" is the check, not the search's end. */
	if (lbr_op__tests_pointer(op))
		state->flags_known = 0;
	next->follows_reason |= lbr_op__moves_constant(op) && op->src.num == b->ways->reason;
	return lbr_cfg__next(b->cfg, idx);
}

static void run_side(struct builder *b, u32 number, struct lbr_emu *state)
{
	struct lbr_side side = b->fates->sides.at[number];
	u32 distance = b->fates->choices.at[side.from].distance + 1, idx = side.start;
	u32 first_step = b->nr_steps;
	struct lbr_choice next = {};

	for (; idx != LBR_NO_INSN && b->nr_steps < MAX_STEPS; b->nr_steps++) {
		side.fates = fate_at(b, idx, state);
		if (side.fates)
			break;
		/* A long loop that the constants settle is not run to its end. */
		if (b->nr_steps - first_step > b->cfg->nr)
			lbr_emu__keep_only(state, b->ways->reason);
		if (is_choice(b, idx, state)) {
			side.to = reach_choice(b, idx, state, distance);
			break;
		}
		idx = advance(b, idx, state, &next);
	}
	if (side.fates == LBR_FATE_OURS && b->ways->reg != LBR_NO_REG)
		side.loader = max(state->regs[b->ways->reg].origin, 0);
	side.loads_reason = next.follows_reason;
	b->fates->sides.at[number] = side;
	if (side.to != LBR_NO_INSN) {
		b->fates->choices.at[side.to].follows_reason |= next.follows_reason;
		b->fates->choices.at[side.to].tests_result |= next.tests_result;
		b->fates->choices.at[side.to].tests_argument |= next.tests_argument;
	}
}

static void spread_fates(struct lbr_fates *fates)
{
	for (bool changed = true; changed;) {
		changed = false;
		for (size_t i = fates->sides.nr; i--;) {
			struct lbr_side *side = &fates->sides.at[i];
			struct lbr_choice *from = &fates->choices.at[side->from];
			u32 loader;

			if (side->to != LBR_NO_INSN) {
				side->fates = fates->choices.at[side->to].fates;
				side->loader = fates->choices.at[side->to].loader;
			}
			loader = lbr_loader__merge(from->loader, side->loader);
			changed |= (side->fates & ~from->fates) || loader != from->loader;
			from->fates |= side->fates;
			from->loader = loader;
		}
	}
}

static void run_queue(struct builder *b)
{
	while (!b->err && b->head < b->queue.nr && b->fates->sides.nr < MAX_SIDES) {
		struct pending next = b->queue.at[b->head++];

		/* States are large, so those that have been run make room. */
		if (b->head > b->queue.nr / 2) {
			b->queue.nr -= b->head;
			memmove(b->queue.at, b->queue.at + b->head, b->queue.nr * sizeof(next));
			b->head = 0;
		}
		run_side(b, next.side, &next.state);
	}
}

/* This also fills in what @ways says of the reason. Call lbr_fates__exit() in any case. */
int lbr_fates__init(struct lbr_fates *fates, struct lbr_ways *ways)
{
	struct builder b = { .fates = fates, .ways = ways, .cfg = ways->caller->cfg };
	struct lbr_emu entry;

	*fates = (struct lbr_fates){};
	lbr_keymap__init(&b.seen);
	lbr_emu__init(&entry);
	b.nr_states = calloc(b.cfg->nr, sizeof(*b.nr_states));
	if (!b.nr_states || lbr_array__push(&fates->choices, (struct lbr_choice){}))
		b.err = -ENOMEM;
	else
		add_side(&b, 0, -1, &entry);
	run_queue(&b);
	spread_fates(fates);

	ways->is_complete = b.head == b.queue.nr && b.nr_steps < MAX_STEPS;
	ways->passed_in = LBR_NO_REG;
	if (__builtin_popcount(b.brought_in) == 1)
		ways->passed_in = __builtin_ctz(b.brought_in);
	free(b.nr_states);
	lbr_keymap__exit(&b.seen);
	lbr_key__exit(&b.key);
	lbr_array__free(&b.queue);
	return b.err;
}

void lbr_fates__exit(struct lbr_fates *fates)
{
	lbr_array__free(&fates->choices);
	lbr_array__free(&fates->sides);
}
