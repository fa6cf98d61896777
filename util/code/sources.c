// SPDX-License-Identifier: GPL-2.0
/*
 * Lists the sources of an error on top of a constant propagation: from the state at each
 * conditional, select, call and load, a return analysis asks what can be returned.
 * The list is complete only if that is shown: with every listed check held to its
 * passing side, one more analysis from the entry must find no way to the error.
 */
#include <errno.h>
#include "constprop.h"
#include "returns.h"
#include "sources.h"

struct finder {
	struct lbr_cfg		*cfg;
	struct lbr_sources	*out;
};

static u32 ask(struct finder *f, u32 idx, const struct lbr_emu *state,
	       const struct lbr_returns_query *q)
{
	u32 answer = lbr_returns__analyze(f->cfg, idx, state, q);

	f->out->complete &= !(answer & LBR_GIVES_NO_ANSWER);
	return answer;
}

/* 1 or 0 if only that side must return the value, else -1. */
static int failing_side(struct finder *f, u32 idx, const struct lbr_emu *before,
			struct lbr_returns_query q)
{
	const struct lbr_insn *insn = &f->cfg->insns[idx];
	u32 answers[2];

	q.enough = LBR_GIVES_DIFFERENT;
	for (int side = 0; side < 2; side++) {
		struct lbr_emu state = *before;
		struct lbr_inputs in;

		lbr_emu__run(&state, lbr_cfg__op(f->cfg, idx), idx, side, &in);
		answers[side] = ask(f, side && insn->flow == LBR_FLOW_JCC ?
				    insn->jump : lbr_cfg__next(f->cfg, idx), &state, &q);
	}
	for (int side = 0; side < 2; side++) {
		if (answers[side] == LBR_GIVES_SAME &&
		    (answers[!side] & (LBR_GIVES_DIFFERENT | LBR_GIVES_NO_ANSWER)))
			return side;
	}
	return -1;
}

/* Can the value be returned, if it is what the instruction at @idx has just put in @reg? */
static bool is_returned(struct finder *f, u32 idx, const struct lbr_emu *after,
			u8 reg, struct lbr_returns_query q)
{
	struct lbr_emu state = *after;

	q.follow = LBR_RETURNS_STAMP - 1;
	q.enough = LBR_GIVES_FOLLOWED;
	state.regs[reg] = lbr_value__constant(q.value, q.follow);
	return ask(f, lbr_cfg__next(f->cfg, idx), &state, &q) & LBR_GIVES_FOLLOWED;
}

/*
 * A compiler turns "err < 0 ? err : 0" into an "and" of err with its own sign, and
 * "ok ? 0 : -ENOENT" into a sum of the error and a multiple of ok.
 */
static bool may_give_error(const struct lbr_op *op, s32 error)
{
	if (op->code == LBR_OP_LEA || (op->code == LBR_OP_ADD && op->src.kind == LBR_OPERAND_IMM))
		return (s32)op->src.num == error && op->dst.size == sizeof(s32);
	return op->code == LBR_OP_NEG ||
	       (op->code == LBR_OP_AND && op->src.kind == LBR_OPERAND_REG);
}

/* Does @op make a value that is not followed further back: by a load, or by such arithmetic? */
static bool reads_data(const struct lbr_op *op, const struct lbr_inputs *in,
		       const struct lbr_emu *after, const struct lbr_returns_query *q)
{
	return op->dst.kind == LBR_OPERAND_REG && op->dst.size >= q->size &&
	       op->code != LBR_OP_POP && lbr_op__writes_dst(op) &&
	       (in->load || may_give_error(op, q->value)) && !after->regs[op->dst.reg].known;
}

/* Run the instruction at @found->idx on @state. True if it is a source of one of the @kinds. */
static bool is_source(struct finder *f, struct lbr_emu *state, u32 kinds,
		      const struct lbr_returns_query *q, struct lbr_source *found)
{
	const struct lbr_insn *insn = &f->cfg->insns[found->idx];
	const struct lbr_op *op = lbr_cfg__op(f->cfg, found->idx);
	const struct lbr_emu before = *state;
	struct lbr_inputs in;
	int side;

	lbr_constprop__step(f->cfg, found->idx, state, &in);
	if (insn->flow == LBR_FLOW_JCC || (in.select && in.outcome == LBR_UNKNOWN))
		found->kind = LBR_SOURCE_CHECK;
	else if (insn->flow == LBR_FLOW_TAIL || (insn->flow == LBR_FLOW_CALL && !insn->hook))
		found->kind = LBR_SOURCE_CALL;
	else if (insn->fixup != LBR_NO_INSN && (s32)q->value == -EFAULT)
		found->kind = LBR_SOURCE_FAULT;
	else if (reads_data(op, &in, state, q))
		found->kind = LBR_SOURCE_DATA;
	else
		return false;
	if (!(kinds & 1 << found->kind))
		return false;

	switch (found->kind) {
	case LBR_SOURCE_CHECK:
		side = failing_side(f, found->idx, &before, *q);
		found->taken = side == 1;
		return side >= 0;
	case LBR_SOURCE_CALL:
		return insn->flow == LBR_FLOW_TAIL ||
		       is_returned(f, found->idx, state, LBR_REG_RESULT, *q);
	case LBR_SOURCE_DATA:
		return is_returned(f, found->idx, state, op->dst.reg, *q);
	default:
		return true;
	}
}

/* Look for a way to the value that the list lacks: past every check, or in an argument. */
static int find_unlisted(struct finder *f, struct lbr_returns_query q)
{
	struct lbr_emu entry;

	q.holds = calloc(f->cfg->nr, sizeof(*q.holds));
	if (!q.holds)
		return -ENOMEM;
	lbr_array__for_each(&f->out->all, source) {
		if (source->kind == LBR_SOURCE_CHECK)
			q.holds[source->idx] = source->taken ? LBR_HOLD_FALSE : LBR_HOLD_TRUE;
	}
	lbr_emu__init(&entry);
	q.enough = LBR_GIVES_SAME;
	f->out->unchecked = ask(f, 0, &entry, &q) & LBR_GIVES_SAME;
	f->out->complete &= !f->out->unchecked;
	free(q.holds);

	q.holds = NULL;
	q.follow = LBR_RETURNS_STAMP - 1;
	q.enough = LBR_GIVES_FOLLOWED;
	for (int reg = 0; f->out->complete && reg < LBR_NR_REGS; reg++) {
		if (!(LBR_ARGUMENTS & 1 << reg))
			continue;
		lbr_emu__init(&entry);
		entry.regs[reg] = lbr_value__constant(q.value, q.follow);
		if (ask(f, 0, &entry, &q) & LBR_GIVES_FOLLOWED)
			f->out->complete = false;
	}
	return 0;
}

static int find_sources(struct finder *f, const struct lbr_constprop *prop)
{
	const struct lbr_returns_query q = {
		.value = f->out->value, .size = f->out->size, .watch = LBR_NO_INSN,
		.follow = LBR_ORIGIN_NONE,
	};
	u32 kinds = f->out->kinds;
	struct lbr_emu state;
	bool reached = false;

	f->out->complete = !f->cfg->has_table;
	for (u32 idx = 0; idx < f->cfg->nr; idx++) {
		struct lbr_source found = { .idx = idx };

		if (lbr_cfg__starts_block(f->cfg, idx))
			reached = lbr_constprop__state(prop, idx, &state);
		if (reached && is_source(f, &state, kinds, &q, &found) &&
		    lbr_array__push(&f->out->all, found))
			return -ENOMEM;
	}
	/* Only a caller that wants every kind has a use for the proof. */
	if (kinds & 1 << LBR_SOURCE_CHECK && kinds & 1 << LBR_SOURCE_DATA)
		return find_unlisted(f, q);
	f->out->complete = false;
	return 0;
}

/*
 * The sources of @value, of the @kinds in that mask. Many failures share a function and an
 * error, so @cfg keeps the result. NULL if there is no memory.
 */
const struct lbr_sources *lbr_cfg__sources(struct lbr_cfg *cfg, u64 value, u8 size, u32 kinds)
{
	struct finder f = { .cfg = cfg };
	struct lbr_constprop prop;
	int err;

	for (const struct lbr_sources *known = cfg->sources; known; known = known->next) {
		if (known->value == value && known->size == size && known->kinds == kinds)
			return known;
	}
	f.out = malloc(sizeof(*f.out));
	if (!f.out)
		return NULL;
	*f.out = (struct lbr_sources){
		.value = value, .size = size, .kinds = kinds, .next = cfg->sources,
	};
	err = lbr_constprop__init(&prop, cfg);
	f.out->too_large = err == -E2BIG;
	if (!err)
		err = find_sources(&f, &prop);
	lbr_constprop__exit(&prop);
	if (err && !f.out->too_large) {
		lbr_array__free(&f.out->all);
		free(f.out);
		return NULL;
	}
	cfg->sources = f.out;
	return f.out;
}
