// SPDX-License-Identifier: GPL-2.0
/*
 * Marks the steps of a path that surely ran. A step is certain if all the paths that fit end with
 * it. But the search keeps only the cheapest paths, so the mark is taken off again where a path
 * that it discarded may be the true one. "Unseen" code is defined in search.h.
 */
#include <limits.h>
#include <linux/kernel.h>
#include "path.h"

static bool same_step(const struct lbr_step *a, const struct lbr_step *b)
{
	return a->cfg == b->cfg && a->idx == b->idx && a->taken == b->taken;
}

/* Mark the suffix that all the paths share. */
static void mark_common(struct lbr_paths *paths)
{
	const struct lbr_path *first = paths->all.at;
	size_t common = paths->all.nr ? first->steps.nr : 0;

	lbr_array__for_each(&paths->all, path) {
		size_t nr = 0;

		while (nr < common && nr < path->steps.nr &&
		       same_step(&first->steps.at[first->steps.nr - 1 - nr],
				 &path->steps.at[path->steps.nr - 1 - nr]))
			nr++;
		common = nr;
	}
	lbr_array__for_each(&paths->all, path) {
		for (size_t i = path->steps.nr - common; i < path->steps.nr; i++)
			path->steps.at[i].certain = true;
	}
}

/*
 * Go from the unseen call at step @from in @direction, 1 or -1. Returns the last step before a
 * recorded branch of the calling function or one of its callers.
 */
static long window_end(const struct lbr_path *path, long from, int direction)
{
	const struct lbr_step *steps = path->steps.at;
	int floor = steps[from].depth;
	long i = from;

	while (i + direction >= 0 && i + direction < (long)path->steps.nr) {
		i += direction;
		floor = min_t(int, floor, steps[i].depth);
		if (steps[i].depth == floor && steps[i].branch >= 0)
			return i - direction;
	}
	return i;
}

/* Unmark every run of @cfg between @first and @last, with all that it calls. */
static void unmark_runs(struct lbr_step *first, const struct lbr_step *last,
			const struct lbr_cfg *cfg)
{
	int within = INT_MAX;

	for (struct lbr_step *step = first; step <= last; step++) {
		if (step->depth < within)
			within = step->cfg == cfg ? step->depth : INT_MAX;
		step->certain &= within == INT_MAX;
	}
}

/*
 * In "foo(); ops->bar();", a recorded branch in foo() may be from the direct call, or from a call
 * of foo() by the unseen bar(). The search prefers the direct call, which needs no guess, but that
 * does not make it certain.
 */
static void unmark_near_unseen_call(struct lbr_path *path, long call)
{
	struct lbr_step *steps = path->steps.at;
	long first = window_end(path, call, -1), last = window_end(path, call, 1), past = call + 1;

	while (past <= last && steps[past].depth > steps[call].depth)
		past++;
	for (long i = first; i <= last; i++) {
		if (steps[i].branch >= 0 && steps[i].certain && (i < call || i >= past))
			unmark_runs(&steps[first], &steps[last], steps[i].cfg);
	}
}

/*
 * If the oldest branch is in a callee, the search assumes the latest call that can have led there.
 * An earlier call of the same function may have done so too, by a longer path. So between the
 * oldest branch and the caller's own first branch, only the steps after the last join or unseen
 * call are certain.
 */
static void unmark_beginning(struct lbr_path *path)
{
	struct lbr_step *steps = path->steps.at;
	size_t oldest = 0, own;
	bool joined = false;

	while (oldest < path->steps.nr && steps[oldest].branch < 0)
		oldest++;
	for (own = oldest; own < path->steps.nr; own++) {
		if (steps[own].branch >= 0 && steps[own].depth < steps[oldest].depth)
			break;
	}
	if (own == path->steps.nr)
		return;
	for (size_t i = own; i--;) {
		joined |= steps[i + 1].depth == steps[own].depth &&
			  lbr_step__insn(&steps[i + 1])->first_jumper != LBR_NO_INSN;
		joined |= steps[i + 1].opaque;
		if (joined && steps[i].branch < 0 && steps[i].depth >= steps[own].depth)
			steps[i].certain = false;
	}
}

/* If the oldest branch's function runs twice before the next branch, either run may own it. */
static void unmark_oldest_run(struct lbr_path *path)
{
	struct lbr_step *steps = path->steps.at;
	size_t oldest = 0, last = 0;
	bool again = false;

	while (oldest < path->steps.nr && steps[oldest].branch < 0)
		oldest++;
	for (size_t i = oldest + 1; i < path->steps.nr && steps[i].branch < 0; i++) {
		again |= steps[i].cfg == steps[oldest].cfg && !steps[i].idx;
		if (again && steps[i].cfg == steps[oldest].cfg)
			last = i;
	}
	for (size_t i = 0; i < last; i++)
		steps[i].certain &= i == oldest;
}

/* The search lets a jump table lead to the top of a block, but a case begins past its padding. */
static void unmark_padding(struct lbr_path *path)
{
	bool after_table = false;

	lbr_array__for_each(&path->steps, step) {
		if (after_table && lbr_cfg__is_nop(step->cfg, step->idx))
			step->certain = false;
		else
			after_table = lbr_step__insn(step)->flow == LBR_FLOW_TABLE;
	}
}

/* Set the @certain bit of the steps of all @paths. */
void lbr_paths__mark_certain(struct lbr_paths *paths, const struct lbr_query *query)
{
	mark_common(paths);
	/* A branch stack that has calls and returns too leaves nothing unseen. */
	if (query->filter & PERF_SAMPLE_BRANCH_ANY)
		return;
	lbr_array__for_each(&paths->all, path) {
		unmark_padding(path);
		if (paths->cut != LBR_CUT_NONE) {
			unmark_beginning(path);
			unmark_oldest_run(path);
		}
		lbr_array__for_each(&path->steps, step) {
			if (step->opaque && !step->older &&
			    !lbr_role__is_tracing(lbr_text__role(query->text, step->callee)))
				unmark_near_unseen_call(path, step - path->steps.at);
		}
	}
}
