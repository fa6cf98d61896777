// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the checks in a function's outcome graph (outcomes.h). A check is the edge that makes
 * failure certain: before it the function could still succeed, and after it every path fails, with
 * whatever error or drop reason. For two shapes of code that definition names the wrong test, so
 * each has a rule.
 *
 * Shared clean-up can overwrite the error, so failure is not certain until it has run. The rule
 * assumes that clean-up goes the way that keeps the error:
 *
 *	if (a) { err = -ENOENT; goto out; }		the check
 *	...
 *	out:
 *	if (delegated) err = wait();			other results come here too
 *
 * A picker is a test that runs when failure is already certain, and only picks which failure it
 * is. classify_picker() says when it counts as a check:
 *
 *	if (!sk) {					the check, for NO_SOCKET
 *		if (bad_checksum(skb))			a picker: the check, for UDP_CSUM
 *			goto csum_error;
 */
#include <linux/kernel.h>
#include "lbrsnap/util/errnos.h"
#include "check_edges.h"
#include "rules.h"

#define MAY_BE_GOAL		(LBR_GIVES_GOAL | LBR_GIVES_PERHAPS)
#define MAY_SUCCEED	(LBR_GIVES_OTHER | LBR_GIVES_UNKNOWN)

/* What this file computes for each node of the graph. */
struct node_info {
	u32	distance;
	bool	is_marked;
	bool	is_after_loader;	/* an earlier check has loaded the goal's value */
	bool	is_clean_up;
};

struct check_finder {
	struct lbr_cfg			*cfg;
	const struct lbr_outcome_query	*query;
	struct lbr_outcome_graph	graph;
	struct lbr_check_edges		*checks;
	struct node_info		*info;
	bool				*is_classified;	/* by instruction and direction */
	int				err;
};

static struct lbr_outcome_node *node_before(const struct check_finder *f,
					    const struct lbr_outcome_edge *edge)
{
	return &f->graph.nodes.at[edge->from];
}

#define for_each_edge(f, node, edge)								\
	for (const struct lbr_outcome_edge *edge = (f)->graph.edges.at + (node)->first_edge;	\
	     edge < (f)->graph.edges.at + (node)->first_edge + (node)->nr_edges; edge++)

static bool fires(const struct check_finder *f, enum lbr_rule rule,
		  const struct lbr_outcome_edge *edge)
{
	return lbr_rule__fires(rule, f->cfg, node_before(f, edge)->idx);
}

static u32 merge_loaders(u32 a, u32 b)
{
	return a && b && a != b ? LBR_SEVERAL_LOADERS : a | b;
}

/*
 * Edges that do not add to their node's outcomes: those on which shared clean-up overwrites the
 * error, and those that start after the goal's call, which have no real node before them.
 */
static bool is_ignored(const struct check_finder *f, const struct lbr_outcome_edge *edge)
{
	return edge->is_resumed || (f->info[edge->from].is_clean_up && !edge->keeps_goal);
}

/* Propagate backwards to a fixpoint, so each edge and node has the outcomes of all its paths. */
static void propagate_outcomes(struct check_finder *f)
{
	lbr_array__for_each(&f->graph.nodes, node)
		node->outcomes = node->loader = 0;
	for (bool changed = true; changed;) {
		changed = false;
		for (size_t i = f->graph.edges.nr; i--;) {
			struct lbr_outcome_edge *edge = &f->graph.edges.at[i];
			struct lbr_outcome_node *from = node_before(f, edge);
			u32 loader;

			if (edge->to != LBR_NO_INSN) {
				const struct lbr_outcome_node *to = &f->graph.nodes.at[edge->to];

				edge->outcomes = to->outcomes;
				edge->loader = to->loader;
				edge->keeps_goal = to->keeps_goal && !edge->loads_goal;
				edge->meets_watch |= to->meets_watch;
			}
			/* Reachability does not depend on what is assumed of clean-up. */
			changed |= edge->keeps_goal > from->keeps_goal ||
				   edge->meets_watch > from->meets_watch;
			from->keeps_goal |= edge->keeps_goal;
			from->meets_watch |= edge->meets_watch;
			if (is_ignored(f, edge))
				continue;
			loader = merge_loaders(from->loader, edge->loader);
			changed |= (edge->outcomes & ~from->outcomes) || loader != from->loader;
			from->outcomes |= edge->outcomes;
			from->loader = loader;
		}
	}
}

/* For each node, the least number of undecided conditionals between the entry and the node. */
static void measure_distances(struct check_finder *f)
{
	for (size_t i = 1; i < f->graph.nodes.nr; i++)
		f->info[i].distance = f->graph.nodes.nr;
	for (bool changed = true; changed;) {
		changed = false;
		lbr_array__for_each(&f->graph.edges, edge) {
			u32 distance =
				f->info[edge->from].distance + (node_before(f, edge)->nr_edges > 1);

			if (edge->to != LBR_NO_INSN && distance < f->info[edge->to].distance) {
				f->info[edge->to].distance = distance;
				changed = true;
			}
		}
	}
}

/*
 * A conditional is shared clean-up if one path reaches it with the goal's error in a register or
 * in memory, and another path reaches it with no error there. That excludes the tests after "err =
 * -EINVAL;", which every path reaches with an error in err.
 */
static int find_clean_up(struct check_finder *f)
{
	u32 *always = malloc(f->cfg->nr * sizeof(*always));
	bool any = false;

	if (!always)
		return -ENOMEM;
	memset(always, 0xff, f->cfg->nr * sizeof(*always));
	lbr_array__for_each(&f->graph.nodes, node)
		always[node->idx] &= node->holds_errno;
	lbr_array__for_each(&f->graph.edges, edge) {
		const struct lbr_outcome_node *node = node_before(f, edge);

		if (edge->keeps_goal && node->goal_loader && node->nr_edges > 1 &&
		    !(node->holds_goal & always[node->idx]) &&
		    (node->outcomes & ~LBR_GIVES_GOAL) &&
		    fires(f, LBR_RULE_SHARED_CLEAN_UP, edge))
			any = f->info[edge->from].is_clean_up = true;
	}
	free(always);
	if (any)
		propagate_outcomes(f);
	return 0;
}

/* The outcomes of the other edges out of @edge's node. */
static u64 other_outcomes(const struct check_finder *f, const struct lbr_outcome_edge *edge)
{
	u64 outcomes = 0;

	for_each_edge(f, node_before(f, edge), other)
		outcomes |= other == edge || is_ignored(f, other) ? 0 : other->outcomes;
	return outcomes;
}

static bool makes_failure_certain(const struct check_finder *f, const struct lbr_outcome_edge *edge)
{
	return !(edge->outcomes & MAY_SUCCEED) && (node_before(f, edge)->outcomes & MAY_SUCCEED);
}

static bool is_at_loader(const struct check_finder *f, const struct lbr_outcome_edge *edge)
{
	return (edge->loads_goal || node_before(f, edge)->follows_load) &&
	       (edge->outcomes & LBR_GIVES_GOAL);
}

static bool is_marked(const struct check_finder *f, u32 node)
{
	return node != LBR_NO_INSN && f->info[node].is_marked;
}

/* Extend the marks to all successors of marked nodes if @forwards, and else to all predecessors. */
static void propagate_marks(struct check_finder *f, bool forwards)
{
	size_t nr = f->graph.edges.nr;

	for (bool changed = true; changed;) {
		changed = false;
		for (size_t i = 0; i < nr; i++) {
			const struct lbr_outcome_edge *edge =
				&f->graph.edges.at[forwards ? i : nr - 1 - i];
			u32 from = forwards ? edge->from : edge->to;
			u32 to = forwards ? edge->to : edge->from;

			if (is_marked(f, from) && to != LBR_NO_INSN && !is_marked(f, to))
				changed = f->info[to].is_marked = true;
		}
	}
}

/* One instruction can be several nodes, so this merges with a check that is already listed. */
static void add_check(struct check_finder *f, const struct lbr_outcome_edge *edge, bool is_suspect)
{
	const struct lbr_outcome_node *node = node_before(f, edge);
	const struct lbr_check_edge check = {
		.idx = node->idx, .distance = f->info[edge->from].distance, .taken = edge->taken,
		.compare = node->compare, .loader = edge->loader, .is_suspect = is_suspect,
		.is_sure = edge->outcomes & LBR_GIVES_GOAL,
		.is_direct = edge->outcomes == LBR_GIVES_GOAL,
		.is_at_loader = is_at_loader(f, edge),
		.is_rare = node->compare != LBR_NO_INSN &&
			   lbr_op__tests_error_pointer(lbr_cfg__op(f->cfg, node->compare)),
		.tests_result = node->tests_result, .tests_argument = node->tests_argument,
	};

	if (f->query->watch != LBR_NO_INSN && !edge->meets_watch)
		return;
	lbr_array__for_each(&f->checks->all, known) {
		if (known->idx != check.idx || known->taken != check.taken)
			continue;
		known->distance = min(known->distance, check.distance);
		known->is_suspect |= check.is_suspect;
		known->is_sure |= check.is_sure;
		known->loader = merge_loaders(known->loader, check.loader);
		known->tests_result |= check.tests_result;
		return;
	}
	if (lbr_array__push(&f->checks->all, check))
		f->err = -ENOMEM;
}

/* The failures that become certain on edges which cannot lead on to the conditional at @idx. */
static u64 failures_without(struct check_finder *f, u32 idx)
{
	u64 outcomes = 0;

	for (size_t i = 0; i < f->graph.nodes.nr; i++)
		f->info[i].is_marked = i && f->graph.nodes.at[i].idx == idx;
	propagate_marks(f, false);
	lbr_array__for_each(&f->graph.edges, edge) {
		if (makes_failure_certain(f, edge) && !is_marked(f, edge->to))
			outcomes |= edge->outcomes;
	}
	return outcomes;
}

/*
 * Decide what a picker is to the goal, which @edge leads to. A failure that the function also
 * reaches without this picker, as it does a bad checksum, is taken to be a failure in its own
 * right. If the goal is such a failure, the picker is the check. If all the failures on the
 * picker's other edges are, it is only a test that was passed. Otherwise it is a rival of the
 * check that made failure certain.
 */
static void classify_picker(struct check_finder *f, const struct lbr_outcome_edge *edge)
{
	u32 idx = node_before(f, edge)->idx;
	u64 others = other_outcomes(f, edge), elsewhere;
	bool *is_classified = &f->is_classified[2 * idx + (edge->taken > 0)];

	if (!(edge->outcomes & LBR_GIVES_GOAL) || !others || (others & MAY_BE_GOAL) ||
	    *is_classified || !fires(f, LBR_RULE_PICKER, edge))
		return;
	*is_classified = true;
	elsewhere = failures_without(f, idx);
	if (edge->outcomes == LBR_GIVES_GOAL && (elsewhere & LBR_GIVES_GOAL))
		add_check(f, edge, false);
	else if (others & ~elsewhere & LBR_FAILURE_BITS)
		add_check(f, edge, true);
}

/* The likeliest check first. Among equals that is the deepest, which ordinary calls get to. */
static int compare_checks(const void *left, const void *right)
{
	const struct lbr_check_edge *a = left, *b = right;

	return lbr_compare(b->is_sure, a->is_sure) ?: lbr_compare(a->is_suspect, b->is_suspect) ?:
	       lbr_compare(b->is_at_loader, a->is_at_loader) ?:
	       lbr_compare(b->is_direct, a->is_direct) ?: lbr_compare(a->is_rare, b->is_rare) ?:
	       lbr_compare(b->distance, a->distance) ?: lbr_compare(a->idx, b->idx);
}

static void find_checks(struct check_finder *f)
{
	/* If a check loads the goal's value itself, a later picker can only override it. */
	lbr_array__for_each(&f->graph.edges, edge) {
		if (edge->to != LBR_NO_INSN && makes_failure_certain(f, edge) &&
		    is_at_loader(f, edge))
			f->info[edge->to].is_marked = true;
	}
	propagate_marks(f, true);
	for (size_t i = 0; i < f->graph.nodes.nr; i++)
		f->info[i].is_after_loader = f->info[i].is_marked;
	lbr_array__for_each(&f->graph.edges, edge) {
		const struct node_info *from = &f->info[edge->from];

		if (!edge->from || !(edge->outcomes & MAY_BE_GOAL) || is_ignored(f, edge))
			continue;
		if (makes_failure_certain(f, edge))
			add_check(f, edge, false);
		else if (!(node_before(f, edge)->outcomes & MAY_SUCCEED) && !from->is_after_loader)
			classify_picker(f, edge);
	}
	f->checks->is_unchecked = !(f->graph.nodes.at->outcomes & MAY_SUCCEED);
	lbr_array__sort(&f->checks->all, compare_checks);
}

static int decide(struct check_finder *f)
{
	f->info = calloc(f->graph.nodes.nr, sizeof(*f->info));
	f->is_classified = calloc(f->cfg->nr, 2 * sizeof(*f->is_classified));
	if (!f->info || !f->is_classified)
		return -ENOMEM;
	propagate_outcomes(f);
	measure_distances(f);
	if (!f->query->end_at && find_clean_up(f))
		return -ENOMEM;
	find_checks(f);
	return f->err;
}

/*
 * Find the checks for the goal of @query; if it watches an instruction, only those that can lead
 * there. None are listed if the outcomes include LBR_GIVES_UP. Returns 0 or -ENOMEM, and the
 * caller frees @edges->all either way.
 */
int lbr_check_edges__find(struct lbr_check_edges *edges, struct lbr_cfg *cfg,
			  const struct lbr_outcome_query *query)
{
	struct check_finder f = { .cfg = cfg, .query = query, .checks = edges };
	int err = 0;

	*edges = (struct lbr_check_edges){};
	edges->outcomes = lbr_outcome_graph__init(&f.graph, cfg, query);
	if (!(edges->outcomes & LBR_GIVES_UP))
		err = decide(&f);
	free(f.info);
	free(f.is_classified);
	lbr_outcome_graph__exit(&f.graph);
	return err;
}

/* The check that the instruction at @idx is when it goes in direction @taken, or NULL. */
const struct lbr_check_edge *lbr_check_edges__at(const struct lbr_check_edges *edges, u32 idx,
						 s8 taken)
{
	lbr_array__for_each(&edges->all, check) {
		if (check->idx == idx && (check->taken < 0 || check->taken == taken))
			return check;
	}
	return NULL;
}
