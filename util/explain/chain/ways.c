// SPDX-License-Identifier: GPL-2.0
/*
 * A packet is doomed where every way on drops it, for whatever reason. As a rule,
 * the check is the conditional that dooms it. There are two exceptions.
 *
 * A picker comes after that, and only chooses among reasons: a packet for a closed
 * port is still tested for its checksum. If its side is a failure that the function
 * also finds elsewhere, as a bad checksum is, then the picker is the check. If only
 * its other side is, then it is a test that the packet passed. Else it is a rival.
 * But where the check itself loads the reason, a picker can only override that, and did not.
 *
 * A reprieve comes after the check that loaded the reason, and lets a few packets off:
 * a segment outside TCP's window is still looked at if it is a SYN. So the reprieve
 * is what dooms the rest. It is only a rival, and is told by having less code on its
 * other side than that check has.
 */
#include <errno.h>
#include <linux/kernel.h>
#include "lbrsnap/util/errnos.h"
#include "fates.h"

#define WANTED (LBR_FATE_OURS | LBR_FATE_PERHAPS)

struct finder {
	struct lbr_ways		*ways;
	struct lbr_fates	fates;
	bool			*marks;		/* by choice, or by instruction */
	bool			*is_settled;	/* by choice: a check has loaded the reason */
	bool			*is_weighed;	/* by instruction, twice: of pickers' sides */
	u32			*weights;	/* by instruction, or 0 if not yet known */
	int			err;
};

static const struct lbr_choice *choice_of(const struct finder *f, const struct lbr_side *side)
{
	return &f->fates.choices.at[side->from];
}

static u64 other_fates(const struct finder *f, const struct lbr_side *side)
{
	const struct lbr_choice *choice = choice_of(f, side);
	const struct lbr_side *first = &f->fates.sides.at[choice->first_side];
	u64 fates = 0;

	for (const struct lbr_side *other = first; other < first + choice->nr_sides; other++)
		fates |= other == side ? 0 : other->fates;
	return fates;
}

static bool dooms(const struct finder *f, const struct lbr_side *side)
{
	return !(side->fates & LBR_FATE_KEPT) && (choice_of(f, side)->fates & LBR_FATE_KEPT);
}

static bool is_at_loader(const struct finder *f, const struct lbr_side *side)
{
	return (side->loads_reason || choice_of(f, side)->follows_reason) &&
	       (side->fates & LBR_FATE_OURS);
}

static bool is_marked(const struct finder *f, u32 choice)
{
	return choice != LBR_NO_INSN && f->marks[choice];
}

/* Mark every choice that a marked one leads to, or else every one that leads to a marked one. */
static void spread_marks(struct finder *f, bool forwards)
{
	size_t nr = f->fates.sides.nr;

	for (bool changed = true; changed;) {
		changed = false;
		for (size_t i = 0; i < nr; i++) {
			const struct lbr_side *side = &f->fates.sides.at[forwards ? i : nr - 1 - i];
			u32 from = forwards ? side->from : side->to;
			u32 to = forwards ? side->to : side->from;

			if (is_marked(f, from) && to != LBR_NO_INSN && !f->marks[to])
				changed = f->marks[to] = true;
		}
	}
}

static bool tests_for_error(const struct finder *f, const struct lbr_choice *choice)
{
	const struct lbr_op *op =
		choice->compare < 0 ? NULL : lbr_cfg__op(f->ways->caller->cfg, choice->compare);

	return op && op->code == LBR_OP_CMP && op->dst.size == sizeof(u64) &&
	       op->src.kind == LBR_OPERAND_IMM && op->src.num == -LBR_MAX_ERRNO - 1;
}

static void add_check(struct finder *f, const struct lbr_side *side, bool is_rival)
{
	const struct lbr_choice *choice = choice_of(f, side);
	const struct lbr_way_check check = {
		.idx = choice->idx, .distance = choice->distance, .taken = side->taken,
		.is_rival = is_rival, .has_reason = side->fates & LBR_FATE_OURS,
		.compare = choice->compare, .loader = side->loader,
		.is_at_loader = is_at_loader(f, side),
		.is_direct = side->fates == LBR_FATE_OURS, .is_rare = tests_for_error(f, choice),
		.tests_result = choice->tests_result, .tests_argument = choice->tests_argument,
	};

	lbr_array__for_each(&f->ways->checks, known) {
		if (known->idx != check.idx || known->taken != check.taken)
			continue;
		known->is_rival |= check.is_rival;
		known->has_reason |= check.has_reason;
		known->loader = lbr_loader__merge(known->loader, check.loader);
		known->tests_result |= check.tests_result;
		return;
	}
	if (lbr_array__push(&f->ways->checks, check))
		f->err = -ENOMEM;
}

/* The fates of packets that are doomed without ever meeting the conditional at @idx. */
static u64 fates_apart_from(struct finder *f, u32 idx)
{
	u64 fates = 0;

	for (size_t i = 0; i < f->fates.choices.nr; i++)
		f->marks[i] = f->fates.choices.at[i].idx == idx;
	spread_marks(f, false);
	lbr_array__for_each(&f->fates.sides, side) {
		if (dooms(f, side) && !is_marked(f, side->to))
			fates |= side->fates;
	}
	return fates;
}

static void weigh_picker(struct finder *f, const struct lbr_side *side)
{
	u32 idx = choice_of(f, side)->idx;
	u64 others = other_fates(f, side), elsewhere;
	bool *is_weighed = &f->is_weighed[2 * idx + (side->taken > 0)];

	if (!(side->fates & LBR_FATE_OURS) || !others || (others & WANTED) || *is_weighed)
		return;
	*is_weighed = true;
	elsewhere = fates_apart_from(f, idx);
	if (side->fates == LBR_FATE_OURS && (elsewhere & LBR_FATE_OURS))
		add_check(f, side, false);
	else if (others & ~elsewhere & ~LBR_FATE_OTHER)
		add_check(f, side, true);
}

/* How many instructions can run from @start on. */
static u32 weigh_code(struct finder *f, u32 start)
{
	const struct lbr_cfg *cfg = f->ways->caller->cfg;
	u32 *stack = calloc(cfg->nr + 1, sizeof(*stack)), depth = 0, weight = 0;
	bool *seen = calloc(cfg->nr, sizeof(*seen));

	if (stack && seen)
		stack[depth++] = start;
	else
		f->err = -ENOMEM;
	while (depth) {
		for (u32 idx = stack[--depth]; idx != LBR_NO_INSN && !seen[idx];
		     idx = lbr_cfg__next(cfg, idx)) {
			seen[idx] = true;
			weight++;
			if (cfg->insns[idx].jump != LBR_NO_INSN)
				stack[depth++] = cfg->insns[idx].jump;
		}
	}
	free(stack);
	free(seen);
	return weight;
}

/* Of a choice of two. */
static u32 weigh_other_side(struct finder *f, const struct lbr_side *side)
{
	const struct lbr_side *first = &f->fates.sides.at[choice_of(f, side)->first_side];
	u32 start = first[side == first].start;

	if (start == LBR_NO_INSN)
		return 0;
	if (!f->weights[start])
		f->weights[start] = weigh_code(f, start);
	return f->weights[start];
}

static void note_settled(struct finder *f)
{
	for (size_t i = 0; i < f->fates.choices.nr; i++)
		f->is_settled[i] |= f->marks[i];
}

/* If @side is where the reason is loaded, and all that follows it are reprieves, it decides. */
static void weigh_loader(struct finder *f, const struct lbr_side *side)
{
	u64 others = other_fates(f, side);
	u32 weight;

	if (!is_at_loader(f, side) || side->taken < 0 || (others & LBR_FATE_OURS) ||
	    !(others & LBR_FATE_KEPT))
		return;
	weight = weigh_other_side(f, side);
	memset(f->marks, 0, f->fates.choices.nr);
	f->marks[side->to] = true;
	spread_marks(f, true);
	lbr_array__for_each(&f->fates.sides, later) {
		if (f->marks[later->from] && (later->fates & LBR_FATE_OURS) && dooms(f, later) &&
		    (later->taken < 0 || weigh_other_side(f, later) >= weight))
			return;
	}
	note_settled(f);
	add_check(f, side, false);
}

/* Of checks that are otherwise alike, the last is the one that ordinary packets come to. */
static int compare_checks(const void *left, const void *right)
{
	const struct lbr_way_check *a = left, *b = right;

	if (a->has_reason != b->has_reason)
		return b->has_reason - a->has_reason;
	if (a->is_rival != b->is_rival)
		return a->is_rival - b->is_rival;
	if (a->is_at_loader != b->is_at_loader)
		return b->is_at_loader - a->is_at_loader;
	if (a->is_direct != b->is_direct)
		return b->is_direct - a->is_direct;
	if (a->is_rare != b->is_rare)
		return a->is_rare - b->is_rare;
	if (a->distance != b->distance)
		return (int)b->distance - (int)a->distance;
	return (int)a->idx - (int)b->idx;
}

static void find_checks(struct finder *f)
{
	lbr_array__for_each(&f->fates.sides, side) {
		if (side->to != LBR_NO_INSN && dooms(f, side) && is_at_loader(f, side))
			f->marks[side->to] = true;
	}
	spread_marks(f, true);
	note_settled(f);
	lbr_array__for_each(&f->fates.sides, side) {
		if (side->from && side->to != LBR_NO_INSN && (side->fates & LBR_FATE_KEPT))
			weigh_loader(f, side);
	}
	lbr_array__for_each(&f->fates.sides, side) {
		if (!side->from || !(side->fates & WANTED))
			continue;
		if (dooms(f, side))
			add_check(f, side, f->is_settled[side->from]);
		else if (!(choice_of(f, side)->fates & LBR_FATE_KEPT) && !f->is_settled[side->from])
			weigh_picker(f, side);
	}
	f->ways->is_unchecked = !(f->fates.choices.at->fates & LBR_FATE_KEPT);
	if (f->ways->checks.nr)
		qsort(f->ways->checks.at, f->ways->checks.nr, sizeof(*f->ways->checks.at),
		      compare_checks);
}

/* Answer the question in @ways. Call lbr_ways__exit() in any case. */
int lbr_ways__find(struct lbr_ways *ways)
{
	struct finder f = { .ways = ways };

	f.err = lbr_fates__init(&f.fates, ways);
	if (!f.err && ways->is_complete) {
		f.marks = calloc(f.fates.choices.nr, sizeof(*f.marks));
		f.is_settled = calloc(f.fates.choices.nr, sizeof(*f.is_settled));
		f.is_weighed = calloc(ways->caller->cfg->nr, 2 * sizeof(*f.is_weighed));
		f.weights = calloc(ways->caller->cfg->nr, sizeof(*f.weights));
		if (f.marks && f.is_settled && f.is_weighed && f.weights)
			find_checks(&f);
		else
			f.err = -ENOMEM;
	}
	free(f.marks);
	free(f.is_settled);
	free(f.is_weighed);
	free(f.weights);
	lbr_fates__exit(&f.fates);
	return f.err;
}

/* NULL unless the instruction at @idx is a check when it goes that way. */
const struct lbr_way_check *lbr_ways__check(const struct lbr_ways *ways, u32 idx, s8 taken)
{
	lbr_array__for_each(&ways->checks, check) {
		if (check->idx == idx && (check->taken < 0 || check->taken == taken))
			return check;
	}
	return NULL;
}

void lbr_ways__exit(struct lbr_ways *ways)
{
	lbr_array__free(&ways->checks);
	lbr_array__free(&ways->sources);
}
