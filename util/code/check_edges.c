// SPDX-License-Identifier: GPL-2.0
/*
 * A call is doomed where every way on fails, with whatever error or reason. The check is the
 * edge that dooms it. Two shapes need a policy, since the graph alone would name another:
 *
 * Shared clean-up can overwrite the error, so that the call is not doomed until it has passed:
 *
 *	if (a) { err = -ENOENT; goto out; }		the check
 *	...
 *   out: if (delegated) err = wait();			other results come here too
 *
 * A picker comes after the doom, and only chooses among failures:
 *
 *	if (!sk) {					the check, for NO_SOCKET
 *		if (bad_checksum(skb))			the check, for UDP_CSUM
 *			goto csum_error;
 */
#include <linux/kernel.h>
#include "lbrsnap/util/errnos.h"
#include "check_edges.h"
#include "rules.h"

#define WANTED		(LBR_GIVES_GOAL | LBR_GIVES_PERHAPS)
#define SUCCEEDS	(LBR_GIVES_OTHER | LBR_GIVES_UNKNOWN)

/* What is worked out for each node. */
struct node {
	u32	distance;
	bool	is_marked;
	bool	is_settled;	/* a check before it has loaded the goal's value */
	bool	is_clean_up;
};

struct decider {
	struct lbr_cfg			*cfg;
	const struct lbr_outcome_query	*query;
	struct lbr_outcome_graph	graph;
	struct lbr_check_edges		*edges;
	struct node			*nodes;
	bool				*is_weighed;	/* by instruction and side */
	int				err;
};

static struct lbr_choice *choice_of(const struct decider *d, const struct lbr_side *side)
{
	return &d->graph.choices.at[side->from];
}

#define for_each_side(d, choice, side)							\
	for (const struct lbr_side *side = (d)->graph.sides.at + (choice)->first_side;	\
	     side < (d)->graph.sides.at + (choice)->first_side + (choice)->nr_sides; side++)

static bool fires(const struct decider *d, enum lbr_rule rule, const struct lbr_side *side)
{
	return lbr_rule__fires(rule, d->cfg, choice_of(d, side)->idx);
}

static u32 merge_loaders(u32 a, u32 b)
{
	return a && b && a != b ? LBR_SEVERAL_LOADERS : a | b;
}

/* Clean-up is held to the sides on which the error stays. What follows an end is apart too. */
static bool is_left_out(const struct decider *d, const struct lbr_side *side)
{
	return side->is_resumed || (d->nodes[side->from].is_clean_up && !side->keeps_goal);
}

/* Give each side and node the outcomes of all that can follow it. */
static void spread_outcomes(struct decider *d)
{
	lbr_array__for_each(&d->graph.choices, choice)
		choice->outcomes = choice->loader = 0;
	for (bool changed = true; changed;) {
		changed = false;
		for (size_t i = d->graph.sides.nr; i--;) {
			struct lbr_side *side = &d->graph.sides.at[i];
			struct lbr_choice *from = choice_of(d, side);
			u32 loader;

			if (side->to != LBR_NO_INSN) {
				const struct lbr_choice *to = &d->graph.choices.at[side->to];

				side->outcomes = to->outcomes;
				side->loader = to->loader;
				side->keeps_goal = to->keeps_goal && !side->loads_goal;
				side->meets_watch |= to->meets_watch;
			}
			/* These two say what is reachable, whatever is assumed of clean-up. */
			changed |= side->keeps_goal > from->keeps_goal ||
				   side->meets_watch > from->meets_watch;
			from->keeps_goal |= side->keeps_goal;
			from->meets_watch |= side->meets_watch;
			if (is_left_out(d, side))
				continue;
			loader = merge_loaders(from->loader, side->loader);
			changed |= (side->outcomes & ~from->outcomes) || loader != from->loader;
			from->outcomes |= side->outcomes;
			from->loader = loader;
		}
	}
}

static void measure_distances(struct decider *d)
{
	for (size_t i = 1; i < d->graph.choices.nr; i++)
		d->nodes[i].distance = d->graph.choices.nr;
	for (bool changed = true; changed;) {
		changed = false;
		lbr_array__for_each(&d->graph.sides, side) {
			u32 distance =
				d->nodes[side->from].distance + (choice_of(d, side)->nr_sides > 1);

			if (side->to != LBR_NO_INSN && distance < d->nodes[side->to].distance) {
				d->nodes[side->to].distance = distance;
				changed = true;
			}
		}
	}
}

/*
 * A conditional is clean-up if it is reached with the error in hand, and is also reached with no
 * error in that place. Below "err = -EINVAL;" every way has one there.
 */
static int find_clean_up(struct decider *d)
{
	u32 *always = malloc(d->cfg->nr * sizeof(*always));
	bool any = false;

	if (!always)
		return -ENOMEM;
	memset(always, 0xff, d->cfg->nr * sizeof(*always));
	lbr_array__for_each(&d->graph.choices, choice)
		always[choice->idx] &= choice->holds_errno;
	lbr_array__for_each(&d->graph.sides, side) {
		const struct lbr_choice *choice = choice_of(d, side);

		if (side->keeps_goal && choice->carried && choice->nr_sides > 1 &&
		    !(choice->holds_goal & always[choice->idx]) &&
		    (choice->outcomes & ~LBR_GIVES_GOAL) &&
		    fires(d, LBR_RULE_SHARED_CLEAN_UP, side))
			any = d->nodes[side->from].is_clean_up = true;
	}
	free(always);
	if (any)
		spread_outcomes(d);
	return 0;
}

static u64 other_outcomes(const struct decider *d, const struct lbr_side *side)
{
	u64 outcomes = 0;

	for_each_side(d, choice_of(d, side), other)
		outcomes |= other == side || is_left_out(d, other) ? 0 : other->outcomes;
	return outcomes;
}

static bool dooms(const struct decider *d, const struct lbr_side *side)
{
	return !(side->outcomes & SUCCEEDS) && (choice_of(d, side)->outcomes & SUCCEEDS);
}

static bool is_at_loader(const struct decider *d, const struct lbr_side *side)
{
	return (side->loads_goal || choice_of(d, side)->follows_load) &&
	       (side->outcomes & LBR_GIVES_GOAL);
}

static bool is_marked(const struct decider *d, u32 node)
{
	return node != LBR_NO_INSN && d->nodes[node].is_marked;
}

/* Mark every node that a marked one leads to, or else every one that leads to a marked one. */
static void spread_marks(struct decider *d, bool forwards)
{
	size_t nr = d->graph.sides.nr;

	for (bool changed = true; changed;) {
		changed = false;
		for (size_t i = 0; i < nr; i++) {
			const struct lbr_side *side = &d->graph.sides.at[forwards ? i : nr - 1 - i];
			u32 from = forwards ? side->from : side->to;
			u32 to = forwards ? side->to : side->from;

			if (is_marked(d, from) && to != LBR_NO_INSN && !is_marked(d, to))
				changed = d->nodes[to].is_marked = true;
		}
	}
}

static void add_check(struct decider *d, const struct lbr_side *side, bool is_rival)
{
	const struct lbr_choice *choice = choice_of(d, side);
	const struct lbr_check_edge check = {
		.idx = choice->idx, .distance = d->nodes[side->from].distance, .taken = side->taken,
		.compare = choice->compare, .loader = side->loader, .is_rival = is_rival,
		.is_sure = side->outcomes & LBR_GIVES_GOAL,
		.is_direct = side->outcomes == LBR_GIVES_GOAL,
		.is_at_loader = is_at_loader(d, side),
		.is_rare = choice->compare != LBR_NO_INSN &&
			   lbr_op__tests_error_pointer(lbr_cfg__op(d->cfg, choice->compare)),
		.tests_result = choice->tests_result, .tests_argument = choice->tests_argument,
	};

	if (d->query->watch != LBR_NO_INSN && !side->meets_watch)
		return;
	lbr_array__for_each(&d->edges->all, known) {
		if (known->idx != check.idx || known->taken != check.taken)
			continue;
		known->distance = min(known->distance, check.distance);
		known->is_rival |= check.is_rival;
		known->is_sure |= check.is_sure;
		known->loader = merge_loaders(known->loader, check.loader);
		known->tests_result |= check.tests_result;
		return;
	}
	if (lbr_array__push(&d->edges->all, check))
		d->err = -ENOMEM;
}

/* The failures of calls that are doomed without ever meeting the conditional at @idx. */
static u64 failures_apart_from(struct decider *d, u32 idx)
{
	u64 outcomes = 0;

	for (size_t i = 0; i < d->graph.choices.nr; i++)
		d->nodes[i].is_marked = i && d->graph.choices.at[i].idx == idx;
	spread_marks(d, false);
	lbr_array__for_each(&d->graph.sides, side) {
		if (dooms(d, side) && !is_marked(d, side->to))
			outcomes |= side->outcomes;
	}
	return outcomes;
}

/*
 * A failure that the function also finds elsewhere, as a bad checksum is, has tests of its own.
 * If that is this side's, the picker is the check. If it is the other side's, the picker is only
 * a test that was passed. Otherwise it is a rival.
 */
static void weigh_picker(struct decider *d, const struct lbr_side *side)
{
	u32 idx = choice_of(d, side)->idx;
	u64 others = other_outcomes(d, side), elsewhere;
	bool *is_weighed = &d->is_weighed[2 * idx + (side->taken > 0)];

	if (!(side->outcomes & LBR_GIVES_GOAL) || !others || (others & WANTED) || *is_weighed ||
	    !fires(d, LBR_RULE_PICKER, side))
		return;
	*is_weighed = true;
	elsewhere = failures_apart_from(d, idx);
	if (side->outcomes == LBR_GIVES_GOAL && (elsewhere & LBR_GIVES_GOAL))
		add_check(d, side, false);
	else if (others & ~elsewhere & LBR_FAILURE_BITS)
		add_check(d, side, true);
}

/* Of checks that are otherwise alike, the last is the one that ordinary calls come to. */
static int compare_checks(const void *left, const void *right)
{
	const struct lbr_check_edge *a = left, *b = right;

	return lbr_compare(b->is_sure, a->is_sure) ?: lbr_compare(a->is_rival, b->is_rival) ?:
	       lbr_compare(b->is_at_loader, a->is_at_loader) ?:
	       lbr_compare(b->is_direct, a->is_direct) ?: lbr_compare(a->is_rare, b->is_rare) ?:
	       lbr_compare(b->distance, a->distance) ?: lbr_compare(a->idx, b->idx);
}

static void find_checks(struct decider *d)
{
	/* After a check that loads the value itself, a picker can only override that. */
	lbr_array__for_each(&d->graph.sides, side) {
		if (side->to != LBR_NO_INSN && dooms(d, side) && is_at_loader(d, side))
			d->nodes[side->to].is_marked = true;
	}
	spread_marks(d, true);
	for (size_t i = 0; i < d->graph.choices.nr; i++)
		d->nodes[i].is_settled = d->nodes[i].is_marked;
	lbr_array__for_each(&d->graph.sides, side) {
		const struct node *from = &d->nodes[side->from];

		if (!side->from || !(side->outcomes & WANTED) || is_left_out(d, side))
			continue;
		if (dooms(d, side))
			add_check(d, side, false);
		else if (!(choice_of(d, side)->outcomes & SUCCEEDS) && !from->is_settled)
			weigh_picker(d, side);
	}
	d->edges->is_unchecked = !(d->graph.choices.at->outcomes & SUCCEEDS);
	lbr_array__sort(&d->edges->all, compare_checks);
}

static int decide(struct decider *d)
{
	d->nodes = calloc(d->graph.choices.nr, sizeof(*d->nodes));
	d->is_weighed = calloc(d->cfg->nr, 2 * sizeof(*d->is_weighed));
	if (!d->nodes || !d->is_weighed)
		return -ENOMEM;
	spread_outcomes(d);
	measure_distances(d);
	if (!d->query->end_at && find_clean_up(d))
		return -ENOMEM;
	find_checks(d);
	return d->err;
}

/*
 * If @query watches an instruction, only checks that can lead there are wanted. With
 * LBR_GIVES_UP among the outcomes, there are none. Free @edges->all in any case.
 */
int lbr_check_edges__find(struct lbr_check_edges *edges, struct lbr_cfg *cfg,
			  const struct lbr_outcome_query *query)
{
	struct decider d = { .cfg = cfg, .query = query, .edges = edges };
	int err = 0;

	*edges = (struct lbr_check_edges){};
	edges->outcomes = lbr_outcome_graph__init(&d.graph, cfg, query);
	if (!(edges->outcomes & LBR_GIVES_UP))
		err = decide(&d);
	free(d.nodes);
	free(d.is_weighed);
	lbr_outcome_graph__exit(&d.graph);
	return err;
}

/* NULL unless the instruction at @idx is a check when it goes that way. */
const struct lbr_check_edge *lbr_check_edges__at(const struct lbr_check_edges *edges, u32 idx,
						 s8 taken)
{
	lbr_array__for_each(&edges->all, check) {
		if (check->idx == idx && (check->taken < 0 || check->taken == taken))
			return check;
	}
	return NULL;
}
