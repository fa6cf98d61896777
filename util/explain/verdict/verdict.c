// SPDX-License-Identifier: GPL-2.0
/*
 * Makes the verdict on a function that returned an error:
 *
 *	branch stack -> paths (path/) -> findings (blame.c) -> verdict (here)
 *
 * A finding is one check by which one path can have led to the error. Only the findings with the
 * least penalty count, and the verdict is exact only if they all name the same check. Where the
 * branch stack shows nothing, candidates.c lists the checks that the code allows.
 */
#include <errno.h>
#include <linux/kernel.h>
#include "blame.h"
#include "candidates.h"
#include "fault.h"
#include "util/debug.h"

/* The route for a check that was found in the branches of @query. */
enum lbr_route lbr_query__route(const struct lbr_query *query)
{
	return lbr_engine__uses_probes(query->engine) ? LBR_ROUTE_PROBES : LBR_ROUTE_BRANCHES;
}

/* How many bytes of the result count. The low 32 bits identify an errno, even in a pointer. */
static u8 result_size(const struct lbr_target *target)
{
	return target->returns == LBR_RETURNS_BOOL ? 1 : 4;
}

bool lbr_verdict__lists(const struct lbr_verdict *verdict, const struct lbr_site *site)
{
	lbr_array__for_each(&verdict->candidates, known) {
		if (known->cfg == site->cfg && known->idx == site->idx)
			return true;
	}
	return false;
}

/* Add a candidate, unless it is listed already. Returns 0 or -ENOMEM. */
int lbr_verdict__add(struct lbr_verdict *v, const struct lbr_site *site)
{
	if (!site->cfg || lbr_verdict__lists(v, site))
		return 0;
	if (v->candidates.nr)
		v->confidence.doubts |= LBR_DOUBT_SEVERAL;
	if (v->candidates.nr < LBR_MAX_SITES)
		return lbr_array__push(&v->candidates, *site);
	v->confidence.doubts |= LBR_DOUBT_UNLISTED;
	return 0;
}

/* If the function only returned one of its arguments, a bit for that register. Else 0. */
static u16 given_in(const struct lbr_finding *found)
{
	if (!(found->confidence.doubts & LBR_DOUBT_FROM_MEMORY))
		return 0;
	return LBR_ARGUMENTS & 1 << lbr_def__register(found->def);
}

/* Merge the findings that have the least penalty into @v. @path is set to the headline's path. */
static int combine_findings(struct lbr_verdict *v, const struct lbr_findings *findings,
			    const struct lbr_path **path)
{
	const struct lbr_finding *best = lbr_findings__best(findings);

	v->confidence = best->confidence;
	v->is_bad_address = best->is_bad_address;
	v->given_in = given_in(best);
	v->headline = best->site;
	v->step = best->step;
	*path = best->path;
	if (lbr_verdict__add(v, &best->site))
		return -ENOMEM;
	lbr_array__for_each(&findings->all, found) {
		pr_debug3("  step %d: doubts %#x, penalty %u\n", found->step,
			  found->confidence.doubts, found->penalty);
		if (found->penalty != best->penalty)
			continue;
		/* An equally good finding that has no check casts doubt on the best one's check. */
		if (best->confidence.route) {
			v->confidence.doubts |= found->confidence.doubts;
			v->confidence.is_proven &= found->confidence.is_proven;
		}
		v->given_in &= given_in(found);
		if (lbr_verdict__add(v, &found->site))
			return -ENOMEM;
	}
	return 0;
}

static bool is_efault(const struct lbr_query *q)
{
	return (q->snap->flags & LBR_SNAP_FAILED) && (s32)q->snap->retval == -EFAULT;
}

static int judge_paths(struct lbr_verdict *v, const struct lbr_query *q, struct lbr_paths *paths)
{
	const struct lbr_path *path = paths->all.at;
	struct lbr_findings findings = { .text = q->text };
	int err = 0;

	for (size_t i = 0; !err && (q->snap->flags & LBR_SNAP_FAILED) && i < paths->all.nr; i++)
		err = lbr_path__blame(&paths->all.at[i], q->snap->retval,
				      result_size(q->snap->target), &findings);
	for (size_t i = 0; is_efault(q) && i < findings.all.nr; i++)
		lbr_finding__blame_copy(&findings.all.at[i], q->text,
					paths->cut == LBR_CUT_BAD_ADDRESS);
	if (!err && findings.all.nr)
		err = combine_findings(v, &findings, &path);
	if (v->confidence.route == LBR_ROUTE_BRANCHES)
		v->confidence.route = lbr_query__route(q);
	if (path) {
		v->path = *path;
		lbr_array__trim(&v->path.steps);
		paths->all.at[path - paths->all.at] = (struct lbr_path){};
		/* The returned value shows that this step ran, even if other paths lack it. */
		if (lbr_verdict__kind(v) == LBR_EXACT)
			v->path.steps.at[v->step].certain = true;
	}
	lbr_findings__exit(&findings);
	return err;
}

/* What to do with candidates that come from the code alone. */
enum code_use {
	USE_AS_HINT,		/* list them, but keep the verdict's kind */
	USE_IF_COMPLETE,	/* if the list is complete, it replaces a "callee" verdict */
	USE_ALWAYS,		/* there are no branches, so the list is the verdict */
};

static void conclude(struct lbr_verdict *v, const struct lbr_candidates *found, enum code_use use)
{
	v->confidence.doubts &= LBR_DOUBT_SEVERAL | LBR_DOUBT_UNLISTED;
	v->confidence.doubts |= found->complete ? 0 : LBR_DOUBT_UNLISTED;
	v->confidence.doubts |= found->calls.nr ? LBR_DOUBT_UNSEEN_CALLEE : 0;
	v->confidence.route = found->checks.nr ? LBR_ROUTE_CODE : LBR_ROUTE_NONE;
	v->confidence.is_proven = found->checks.nr;
	v->step = -1;
	/* Without branches no candidate is likelier than the next, so several get no headline. */
	if (use == USE_IF_COMPLETE ||
	    (v->candidates.nr == 1 && lbr_verdict__kind(v) != LBR_AMBIGUOUS))
		v->headline = v->candidates.at[0];
	v->is_bad_address = lbr_verdict__kind(v) == LBR_EXACT && v->headline.is_copy;
}

/* Replace the candidates of @v by the checks in @func and its callees that can give the error. */
static int list_by_code(struct lbr_verdict *v, const struct lbr_query *q, struct lbr_func *func,
			enum code_use use)
{
	struct lbr_candidates found = { .path = v->headline.cfg ? NULL : &v->path };
	int err = lbr_candidates__find(&found, q->text, func, q->snap->retval,
				       result_size(q->snap->target));

	if (!err && (found.checks.nr || (found.calls.nr && !v->headline.cfg))) {
		v->candidates.nr = 0;
		v->from_code = true;
		for (size_t i = 0; !err && i < found.checks.nr; i++)
			err = lbr_verdict__add(v, &found.checks.at[i]);
		for (size_t i = 0; !err && i < found.calls.nr; i++)
			err = lbr_verdict__add(v, &found.calls.at[i]);
		if (!err && (use == USE_ALWAYS || (use == USE_IF_COMPLETE && found.complete)))
			conclude(v, &found, use);
	}
	lbr_candidates__exit(&found);
	return err;
}

static int find_paths(struct lbr_verdict *v, const struct lbr_query *q)
{
	struct lbr_paths paths;
	int err = lbr_paths__find(&paths, q);

	if (!err && paths.cut == LBR_CUT_BAD_ADDRESS && is_efault(q))
		err = lbr_paths__begin_at_fault(&paths, q);
	v->cut = paths.cut;
	v->nr_paths = paths.all.nr;
	if (!err)
		err = judge_paths(v, q, &paths);
	lbr_paths__exit(&paths);
	return err;
}

static int judge_branches(struct lbr_verdict *v, const struct lbr_query *q, struct lbr_func *root)
{
	int err = find_paths(v, q);
	struct lbr_func *callee;
	enum lbr_kind kind;

	if (err || !(q->snap->flags & LBR_SNAP_FAILED))
		return err;

	if (!v->nr_paths || (v->confidence.doubts == LBR_DOUBT_NO_FIT && v->cut >= LBR_CUT_TRACER))
		v->confidence.doubts = LBR_DOUBT_TOO_OLD;
	/* With EFAULT, the page fault that overwrote the branch stack is itself the cause. */
	if (v->cut == LBR_CUT_BAD_ADDRESS && is_efault(q))
		v->is_bad_address = true;
	else if (lbr_verdict__has(v, LBR_DOUBT_TOO_OLD) && v->cut >= LBR_CUT_BROKEN)
		v->confidence.doubts ^= LBR_DOUBT_TOO_OLD | LBR_DOUBT_OVERWRITTEN;

	kind = lbr_verdict__kind(v);
	if (kind == LBR_CALLEE)
		v->unseen = v->headline.callee;
	if (v->headline.is_call && !v->headline.is_copy && v->candidates.nr == 1) {
		callee = lbr_text__callee(q->text, v->headline.callee);
		if (callee && callee->replaced_by)
			v->confidence.doubts |= LBR_DOUBT_REPLACED;
		return list_by_code(v, q, callee,
				    kind == LBR_CALLEE ? USE_IF_COMPLETE : USE_AS_HINT);
	}
	if (kind == LBR_OUT_OF_REACH && !v->headline.cfg)
		return list_by_code(v, q, root, USE_AS_HINT);
	return 0;
}

/*
 * Find the verdict on the snapshot of @q. It depends only on the text and the snapshot. Returns 0
 * or a negative errno. Call lbr_verdict__exit() in any case.
 */
int lbr_verdict__find(struct lbr_verdict *v, const struct lbr_query *q)
{
	const struct lbr_snapshot *snap = q->snap;
	struct lbr_func *root = lbr_text__find(q->text, snap->target->addr);
	bool failed = snap->flags & LBR_SNAP_FAILED;
	int err = 0;

	*v = lbr_verdict__empty(failed ? LBR_DOUBT_NO_FIT : LBR_DOUBT_NO_FAILURE);
	if (failed && root && root->replaced_by)
		v->confidence.doubts = LBR_DOUBT_REPLACED;
	else if (snap->flags & LBR_SNAP_NO_LBR)
		v->confidence.doubts = LBR_DOUBT_NO_LBR;
	else if (snap->flags & LBR_SNAP_FOREIGN)
		v->confidence.doubts = LBR_DOUBT_FOREIGN_FILTER;
	else if (failed && (!root || !root->bytes))
		v->confidence.doubts = LBR_DOUBT_NO_TEXT;
	else if (!lbr_engine__has_branches(q->engine) ||
		 (lbr_engine__uses_probes(q->engine) && failed && !root->probed))
		err = failed ? list_by_code(v, q, root, USE_ALWAYS) : 0;
	else if (lbr_filter__gives_paths(q->filter))
		err = judge_branches(v, q, root);
	else if (failed)
		v->confidence.doubts = LBR_DOUBT_NO_CONDITIONALS;

	if (lbr_verdict__kind(v) == LBR_EXACT || lbr_verdict__kind(v) == LBR_NONE)
		v->candidates.nr = 0;
	return err;
}

void lbr_verdict__exit(struct lbr_verdict *verdict)
{
	lbr_array__free(&verdict->candidates);
	lbr_array__free(&verdict->path.steps);
}
