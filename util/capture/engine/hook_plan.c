// SPDX-License-Identifier: GPL-2.0
/*
 * The origins are spread over several links, for two reasons:
 *
 * 1. A link is replaced by making the new one first, so the budget must have room for one more.
 * 2. A sleeping task keeps the pool of each link whose functions are on its stack (see budget.c).
 *
 * Neighbours in the text tend to call each other, so they share a link. The functions that tasks
 * are known to sleep in get a small link of their own.
 */
#include <linux/kernel.h>
#include <linux/string.h>
#include "hook_plan.h"

/* One link takes at most 1/LINK_SHARE of the budget. More links mean more RCU waits at exit. */
#define LINK_SHARE	6
/* A pool must have a node for each sleeper in each of its functions, or calls go unseen. */
#define NODES_PER_THREAD 4
#define MIN_NODES	1024

static int compare_by_link(const void *a, const void *b)
{
	const struct lbr_planned_hook *x = a, *y = b;

	return lbr_compare(x->kind, y->kind) ?:
	       lbr_compare(y->origin->is_slept_in, x->origin->is_slept_in) ?:
	       lbr_compare(x->origin->addr, y->origin->addr);
}

/*
 * The order in which origins get a hook when not all fit: near the failure that a rerun is for;
 * then not slept in; then not hooked in an earlier run; then by weight.
 */
static int compare_ranks(const void *a, const void *b)
{
	const struct lbr_origin *x = ((const struct lbr_planned_hook *)a)->origin;
	const struct lbr_origin *y = ((const struct lbr_planned_hook *)b)->origin;

	return lbr_compare(y->nearness, x->nearness) ?:
	       lbr_compare(x->is_slept_in, y->is_slept_in) ?:
	       lbr_compare(x->was_hooked, y->was_hooked) ?:
	       lbr_compare(y->weight, x->weight) ?: lbr_compare(x->addr, y->addr);
}

/* After lbr_hook_plan__arrange(): how many hooks, from index @first on, share a link. */
size_t lbr_hook_plan__nr_in_link(const struct lbr_hook_plan *plan, size_t first)
{
	const struct lbr_planned_hook *from = &plan->all.at[first];
	const struct lbr_budget *b = plan->budget;
	size_t most = plan->all.nr - first, least, nr = 1;

	if (lbr_budget__cost(b, from->kind, most) > plan->link_bytes)
		most = lbr_budget__link_size(b, from->kind, plan->link_bytes);
	least = most;
	/* A pool's size follows from its number of functions, so pad the sleepers' link. */
	if (from->origin->is_slept_in)
		least = max_t(u64, b->nr_threads * NODES_PER_THREAD, MIN_NODES) / 2 / b->nr_cpus;
	while (nr < most && first + nr < plan->all.nr && from[nr].kind == from->kind &&
	       (nr < least || from[nr].origin->is_slept_in))
		nr++;
	return nr;
}

/* Sort the hooks by link. Returns false unless all links, and one replacement, fit the budget. */
bool lbr_hook_plan__arrange(struct lbr_hook_plan *plan)
{
	u64 left = lbr_budget__left(plan->budget), total = 0, largest = 0;

	lbr_array__sort(&plan->all, compare_by_link);
	plan->link_bytes = left / LINK_SHARE;
	for (size_t first = 0, nr; first < plan->all.nr; first += nr) {
		u64 cost;

		nr = lbr_hook_plan__nr_in_link(plan, first);
		cost = lbr_budget__cost(plan->budget, plan->all.at[first].kind, nr);
		total += cost;
		largest = max(largest, cost);
	}
	return total + largest <= left;
}

static bool take_first(struct lbr_hook_plan *plan, const struct lbr_planned_hook *ranked,
		       size_t nr)
{
	memcpy(plan->all.at, ranked, nr * sizeof(*ranked));
	plan->all.nr = nr;
	return lbr_hook_plan__arrange(plan);
}

/* Keep as many of the best-ranked hooks as fit, by binary search, and arrange them. */
int lbr_hook_plan__cut(struct lbr_hook_plan *plan)
{
	size_t fits = 0, too_many = plan->all.nr;
	struct lbr_planned_hook *ranked;

	lbr_array__sort(&plan->all, compare_ranks);
	ranked = memdup(plan->all.at, plan->all.nr * sizeof(*ranked));
	if (!ranked)
		return -ENOMEM;
	while (fits + 1 < too_many) {
		size_t nr = (fits + too_many) / 2;

		if (take_first(plan, ranked, nr))
			fits = nr;
		else
			too_many = nr;
	}
	take_first(plan, ranked, fits);
	free(ranked);
	return 0;
}
