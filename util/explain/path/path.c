// SPDX-License-Identifier: GPL-2.0
/*
 * The entry point of this folder: from a snapshot's branch stack to the paths that ran.
 *
 *	sequence.c	picks the usable branches, the "edges"
 *	callers.c	finds the calls that were under way
 *	search.c	searches the code backwards for all that fits the edges
 *	unpack.c	turns the search's graph into lists of steps
 *	certainty.c	marks the steps that surely ran
 *
 * This file chooses among the search's results. If no path fits, or too many do, it tries again
 * with fewer of the oldest edges.
 */
#include <errno.h>
#include <linux/kernel.h>
#include "callers.h"
#include "unpack.h"
#include "util/debug.h"

#define MAX_RETRIES	8

struct path_finder {
	const struct lbr_query *query;
	struct lbr_sequence seq;
	struct lbr_cfg *root;		/* the traced function; NULL unless at its exit */
	struct lbr_callers callers;
	DECLARE_BITMAP(asked, LBR_MAX_BRANCHES);	/* edges that leads_to_call() has seen */
	DECLARE_BITMAP(leading, LBR_MAX_BRANCHES);	/* those for which it was true */
};

/* What a search that found no path says about the next to try. */
struct retry_hint {
	u32 most;			/* the most edges that any partial path explained */
	u32 before_guess;		/* edges newer than the unseen call that a path starts in */
};

static bool is_in_caller(const struct path_finder *f, const struct lbr_edge *edge)
{
	struct lbr_func *func = lbr_text__owner(f->query->text, edge->from);

	if (func != f->root->func && lbr_query__is_caller(f->query, func))
		return true;
	/* The call chain lacks tail callers, but f->callers has them. */
	for (int i = 0; i < f->callers.nr; i++) {
		if (func == f->callers.at[i].cfg->func && func != f->root->func)
			return true;
	}
	return false;
}

/* Do the newest @nr edges reach back to before the call? */
static bool covers_call(const struct path_finder *f, u32 nr)
{
	while (nr && !is_in_caller(f, &f->seq.edges.at[nr - 1]))
		nr--;
	return nr;
}

/*
 * Did edge @next, the newest that a path leaves over, happen before the traced function was
 * called? A path from the entry that takes few conditional jumps fits the newest entries of nearly
 * any branch stack, so it is only believed if so.
 */
static bool leads_to_call(const struct path_finder *f, u32 next)
{
	const struct lbr_snapshot *snap = f->query->snap;
	const struct lbr_edge *edge = &f->seq.edges.at[next];
	const struct lbr_func *func = lbr_text__owner(f->query->text, edge->from);
	struct lbr_search search;
	bool leads = false;

	if (lbr_engine__uses_probes(f->query->engine))
		return false;
	if (func != f->root->func && edge->traced_after && snap->duration)
		return true;
	/* A tail caller that was called indirectly is not in f->callers either. */
	if (is_in_caller(f, edge) ||
	    (func && func != f->root->func && lbr_cfg__jumps_to(func->cfg, f->root->func->start)))
		return true;

	lbr_search__init(&search, f->query, &f->seq, next, 1);
	search.open = true;
	if (f->callers.nr && !lbr_search__from_call(&search, f->callers.at, f->callers.nr)) {
		lbr_search__for_each_start(&search, 0, id)
			leads |= search.nodes.at[id].used == 1 && !search.nodes.at[id].cost;
	}
	lbr_search__exit(&search);
	return leads;
}

static bool is_acceptable(struct path_finder *f, const struct lbr_search *search,
			  const struct lbr_node *start)
{
	if (start->used == search->nr_edges || !f->root)
		return true;
	if (!__test_and_set_bit(start->used, f->asked) && leads_to_call(f, start->used))
		__set_bit(start->used, f->leading);
	return test_bit(start->used, f->leading);
}

static void drop_paths(struct lbr_paths *paths)
{
	lbr_array__for_each(&paths->all, path)
		lbr_array__free(&path->steps);
	paths->all.nr = 0;
}

/* Unpack the cheapest acceptable starts. -ENOENT if there is none. */
static int unpack_best(struct path_finder *f, struct lbr_search *search, struct lbr_paths *paths,
		       struct retry_hint *hint)
{
	bool whole = true;
	u32 best = UINT_MAX;
	int err = 0;

	lbr_search__for_each_start(search, 0, id) {
		const struct lbr_node *start = &search->nodes.at[id];

		if (lbr_search__cost(search, start) < best && is_acceptable(f, search, start))
			best = lbr_search__cost(search, start);
	}
	if (best == UINT_MAX)
		return -ENOENT;
	lbr_search__for_each_start(search, 0, id) {
		const struct lbr_node *start = &search->nodes.at[id];

		if (lbr_search__cost(search, start) != best || !is_acceptable(f, search, start))
			continue;
		whole &= !lbr_search__ran_out(search, start);
		hint->before_guess = min(hint->before_guess, lbr_search__before_guess(search, id));
		err = err ?: lbr_search__unpack(search, id, paths);
	}
	if (!err && whole)
		paths->cut = LBR_CUT_NONE;
	return err;
}

/* Why only the newest @fits edges fit: a tracer ran, or the saved code is missing or wrong. */
static enum lbr_cut classify_break(const struct path_finder *f, u32 fits)
{
	const struct lbr_snapshot *snap = f->query->snap;
	u32 first = fits ? f->seq.edges.at[fits - 1].branch : lbr_snapshot__first_branch(snap);

	if (f->seq.cut > LBR_CUT_TRACER)
		return f->seq.cut;
	for (u32 i = first; i < snap->nr_branches; i++) {
		if (lbr_text__role(f->query->text, snap->branches[i].from) == LBR_ROLE_BPF)
			return LBR_CUT_TRACER;
	}
	return f->seq.cut == LBR_CUT_UNSAVED ? LBR_CUT_UNSAVED : LBR_CUT_BROKEN;
}

/* One search over the newest @nr edges. -ENOENT if no path fits, and -E2BIG if too many do. */
static int run_search(struct path_finder *f, u32 nr, enum lbr_guessing guessing,
		      struct lbr_paths *paths, struct retry_hint *hint)
{
	struct lbr_search search;
	int err;

	*hint = (struct retry_hint){ .before_guess = nr };
	lbr_search__init(&search, f->query, &f->seq, 0, nr);
	search.open |= paths->cut != LBR_CUT_NONE;
	search.guessing = guessing;
	err = f->root ? lbr_search__from_return(&search, f->root, covers_call(f, nr)) :
			lbr_search__from_call(&search, f->callers.at, f->callers.nr);
	while (!err) {
		err = unpack_best(f, &search, paths, hint);
		if (err != -ENOENT)
			break;
		err = lbr_search__guess_more(&search);
	}
	if (err)
		drop_paths(paths);
	hint->most = search.most_used;
	pr_debug2("%s: path search over %u branches, guessing %d: %zu frames, %zu nodes, %u branches fit, %zu paths, error %d\n",
		  f->query->snap->target->name, nr, guessing, search.frames.nr, search.nodes.nr,
		  hint->most, paths->all.nr, err);
	lbr_search__exit(&search);
	return err;
}

/* Try with the newest *@nr edges. -EAGAIN asks for another try with what *@nr is then. */
static int try_edges(struct path_finder *f, u32 *nr, struct lbr_paths *paths)
{
	bool open = paths->cut != LBR_CUT_NONE, all = *nr == f->seq.edges.nr;
	struct retry_hint hint, ignored;
	int err = run_search(f, *nr, f->root ? LBR_GUESS_ON_DEMAND : LBR_GUESS_ONE, paths, &hint);

	/* Let unseen code make several calls, unless the sequence shows all calls anyway. */
	if (err == -ENOENT && all && !f->seq.all_kinds &&
	    !run_search(f, *nr, LBR_GUESS_MANY, paths, &ignored))
		return 0;

	if (err == -ENOENT && (*nr || !open)) {
		*nr = min(hint.most, *nr - open);
		paths->cut = classify_break(f, *nr);
		return -EAGAIN;
	}
	if (err == -E2BIG && *nr) {
		*nr = hint.before_guess < *nr ? hint.before_guess : *nr - (*nr / 4 + 1);
		paths->cut = max_t(int, paths->cut, LBR_CUT_DEPTH);
		return -EAGAIN;
	}
	return err;
}

/* *@nr_unfit gets the number of edges that the paths leave unexplained. */
static int find(struct lbr_paths *paths, const struct lbr_query *query, u32 *nr_unfit)
{
	const struct lbr_target *target = query->snap->target;
	struct path_finder f = { .query = query };
	int err = lbr_sequence__init(&f.seq, query);
	u32 nr = f.seq.edges.nr;

	*paths = (struct lbr_paths){ .cut = f.seq.cut };
	lbr_callers__find(&f.callers, query, 0);
	if (target->hook == LBR_HOOK_EXIT)
		f.root = lbr_query__visible(query, lbr_text__find(query->text, target->addr));

	if (!err && (target->hook == LBR_HOOK_EXIT ? !!f.root : !!f.callers.nr)) {
		err = -EAGAIN;
		for (int tries = 0; err == -EAGAIN && tries < MAX_RETRIES; tries++)
			err = try_edges(&f, &nr, paths);
		lbr_paths__mark_certain(paths, query);
	}
	*nr_unfit = f.seq.edges.nr - (paths->all.nr ? nr : 0);
	lbr_sequence__exit(&f.seq);
	return err == -ENOMEM ? err : 0;
}

/*
 * Skylake often reports its newest entry twice. That is usually an entry of the tracer's, which
 * the recorder has trimmed, so it only matters when no entry was wasted.
 */
static bool may_repeat_newest(const struct lbr_query *query)
{
	const struct lbr_snapshot *snap = query->snap;

	return lbr_engine__can_be_overwritten(query->engine) && !snap->wasted &&
	       snap->nr_branches > 1 && snap->branches[0].from == snap->branches[1].from &&
	       snap->branches[0].to == snap->branches[1].to;
}

/* Find the paths that fit @query. Finding none is no error. Call lbr_paths__exit() either way. */
int lbr_paths__find(struct lbr_paths *paths, const struct lbr_query *query)
{
	struct lbr_snapshot without = *query->snap;
	struct lbr_query second = *query;
	u32 nr_unfit, nr_unfit_once;
	struct lbr_paths once, twice;
	int err = find(paths, query, &nr_unfit);

	if (err || !nr_unfit || !may_repeat_newest(query))
		return err;
	/* A loop also repeats an entry, so drop the copy only if more edges then fit. */
	without.flags |= LBR_SNAP_RAW;
	without.wasted = 1;
	second.snap = &without;
	err = find(&once, &second, &nr_unfit_once);
	if (!err && once.all.nr && nr_unfit_once < nr_unfit) {
		twice = *paths;
		*paths = once;
		once = twice;
	}
	lbr_paths__exit(&once);
	return err;
}

void lbr_paths__exit(struct lbr_paths *paths)
{
	drop_paths(paths);
	lbr_array__free(&paths->all);
}
