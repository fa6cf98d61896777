// SPDX-License-Identifier: GPL-2.0
/*
 * Weighs the findings that a record's paths give, and says no more than they agree on.
 * A finding is one way in which one path can have led to the error. Those
 * with the least penalty are believed, and a verdict is exact only if they all name one
 * check. Where the record shows nothing, the code alone gives a list of candidates.
 */
#include <errno.h>
#include <linux/kernel.h>
#include "blame.h"
#include "candidates.h"
#include "fault.h"
#include "util/debug.h"

const char *lbr_kind__name(enum lbr_kind kind)
{
	static const char *const names[] = {
		"exact", "ambiguous", "callee", "out-of-reach", "interrupted", "none",
	};

	return names[kind];
}

/* An error is told from any other result by its low half, wherever it was widened. */
static u8 result_size(const struct lbr_target *target)
{
	return target->returns == LBR_RETURNS_BOOL ? 1 : 4;
}

static int add_candidate(struct lbr_verdict *v, const struct lbr_site *site)
{
	lbr_array__for_each(&v->candidates, known) {
		if (known->cfg == site->cfg && known->idx == site->idx)
			return 0;
	}
	if (!site->cfg || v->candidates.nr == LBR_MAX_SITES)
		return 0;
	return lbr_array__push(&v->candidates, *site);
}

/* The argument that the function gave back as its error, as a bit for its register; or 0. */
static u16 given_in(const struct lbr_finding *found)
{
	if (found->reason != LBR_REASON_DATA || found->origin >= 0 ||
	    found->origin <= LBR_ORIGIN_OLDER)
		return 0;
	return LBR_ARGUMENTS & 1 << (LBR_ORIGIN_REG(0) - found->origin);
}

static int weigh(struct lbr_verdict *v, const struct lbr_findings *findings,
		 const struct lbr_path **path)
{
	const struct lbr_finding *best = findings->all.at;
	bool agreed = true;

	lbr_array__for_each(&findings->all, found) {
		if (found->penalty < best->penalty ||
		    (found->penalty == best->penalty && found->kind < best->kind))
			best = found;
	}
	lbr_array__for_each(&findings->all, found)
		pr_debug3("  %s at step %d, reason %d, penalty %u\n", lbr_kind__name(found->kind),
			  found->step, found->reason, found->penalty);
	if (add_candidate(v, &best->site))
		return -ENOMEM;
	v->given_in = given_in(best);
	lbr_array__for_each(&findings->all, found) {
		if (found->penalty != best->penalty)
			continue;
		agreed &= found->kind == best->kind;
		v->given_in &= given_in(found);
		if (add_candidate(v, &found->site))
			return -ENOMEM;
	}

	v->kind = best->kind;
	v->exhaustive = agreed && best->kind == LBR_EXACT && v->candidates.nr < LBR_MAX_SITES;
	if (v->kind == LBR_EXACT && (!agreed || v->candidates.nr > 1))
		v->kind = LBR_AMBIGUOUS;
	v->reason = best->reason;
	v->headline = best->site;
	v->step = best->step;
	*path = best->path;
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
		err = weigh(v, &findings, &path);
	if (path) {
		v->path = *path;
		paths->all.at[path - paths->all.at] = (struct lbr_path){};
		/* The value that was returned vouches for it. */
		if (v->kind == LBR_EXACT)
			v->path.steps.at[v->step].certain = true;
	}
	lbr_array__free(&findings.all);
	lbr_constprops__exit(&findings.props);
	return err;
}

/* What a list of candidates that comes from the code alone is good for. */
enum use {
	USE_AS_HINT,		/* the verdict stays as it is */
	USE_IF_COMPLETE,	/* it replaces a verdict that names the call */
	USE_ALWAYS,		/* there is no record */
};

static void conclude(struct lbr_verdict *v, const struct lbr_candidates *found, enum use use)
{
	if (!found->checks.nr)
		v->kind = LBR_CALLEE;
	else if (found->complete && found->checks.nr == 1)
		v->kind = LBR_EXACT;
	else
		v->kind = LBR_AMBIGUOUS;
	v->exhaustive = found->complete && found->checks.nr <= LBR_MAX_SITES;
	v->reason = LBR_REASON_NONE;
	v->step = -1;
	/* Without a record, nothing makes one candidate likelier than the next. */
	if (use == USE_IF_COMPLETE || (v->candidates.nr == 1 && v->kind != LBR_AMBIGUOUS))
		v->headline = v->candidates.at[0];
	if (v->kind == LBR_EXACT && v->headline.is_copy)
		v->reason = LBR_REASON_BAD_ADDRESS;
}

/* List what could have decided in @func. That is a verdict if nothing else could have. */
static int read_code(struct lbr_verdict *v, const struct lbr_query *q, struct lbr_func *func,
		     enum use use)
{
	struct lbr_candidates found = { .path = v->headline.cfg ? NULL : &v->path };
	int err = lbr_candidates__find(&found, q->text, func, q->snap->retval,
				       result_size(q->snap->target));

	if (!err && (found.checks.nr || (found.calls.nr && !v->headline.cfg))) {
		v->candidates.nr = 0;
		v->from_code = true;
		for (size_t i = 0; !err && i < found.checks.nr; i++)
			err = add_candidate(v, &found.checks.at[i]);
		for (size_t i = 0; !err && i < found.calls.nr; i++)
			err = add_candidate(v, &found.calls.at[i]);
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

static int judge_record(struct lbr_verdict *v, const struct lbr_query *q, struct lbr_func *root)
{
	int err = find_paths(v, q);
	struct lbr_func *callee;

	if (err || !(q->snap->flags & LBR_SNAP_FAILED))
		return err;

	if (!v->nr_paths || (v->reason == LBR_REASON_NO_FIT && v->cut >= LBR_CUT_TRACER)) {
		v->kind = LBR_OUT_OF_REACH;
		v->reason = LBR_REASON_NONE;
	}
	/* Here the fault is the failure, and not something that got in its way. */
	if (v->cut == LBR_CUT_BAD_ADDRESS && is_efault(q))
		v->reason = LBR_REASON_BAD_ADDRESS;
	else if (v->kind == LBR_OUT_OF_REACH && v->cut >= LBR_CUT_BROKEN)
		v->kind = LBR_INTERRUPTED;

	if (v->kind == LBR_CALLEE)
		v->unseen = v->headline.callee;
	if (v->headline.is_call && !v->headline.is_copy && v->candidates.nr == 1) {
		callee = lbr_text__callee(q->text, v->headline.callee);
		if (callee && callee->replaced_by)
			v->reason = LBR_REASON_REPLACED;
		return read_code(v, q, callee,
				 v->kind == LBR_CALLEE ? USE_IF_COMPLETE : USE_AS_HINT);
	}
	if (v->kind == LBR_OUT_OF_REACH && !v->headline.cfg)
		return read_code(v, q, root, USE_AS_HINT);
	return 0;
}

/* A pure function of the code and the snapshot. Call lbr_verdict__exit() in any case. */
int lbr_verdict__find(struct lbr_verdict *v, const struct lbr_query *q)
{
	const struct lbr_snapshot *snap = q->snap;
	struct lbr_func *root = lbr_text__find(q->text, snap->target->addr);
	bool failed = snap->flags & LBR_SNAP_FAILED;
	int err = 0;

	*v = (struct lbr_verdict){
		.kind = LBR_NONE, .step = -1, .headline.taken = -1,
		.reason = failed ? LBR_REASON_NO_FIT : LBR_REASON_NO_FAILURE,
	};
	if (failed && root && root->replaced_by)
		v->reason = LBR_REASON_REPLACED;
	else if (snap->flags & LBR_SNAP_NO_RECORD)
		v->reason = LBR_REASON_NO_RECORD;
	else if (snap->flags & LBR_SNAP_FOREIGN)
		v->reason = LBR_REASON_FOREIGN;
	else if (failed && (!root || !root->bytes))
		v->reason = LBR_REASON_NO_TEXT;
	else if (!lbr_engine__has_branches(q->engine) ||
		 (lbr_engine__uses_probes(q->engine) && failed && !root->probed))
		err = failed ? read_code(v, q, root, USE_ALWAYS) : 0;
	else if (lbr_filter__gives_paths(q->filter))
		err = judge_record(v, q, root);
	else if (failed)
		v->reason = LBR_REASON_FILTER;

	if (v->kind == LBR_EXACT || v->kind == LBR_NONE)
		v->candidates.nr = 0;
	return err;
}

void lbr_verdict__exit(struct lbr_verdict *verdict)
{
	lbr_array__free(&verdict->candidates);
	lbr_array__free(&verdict->path.steps);
}
