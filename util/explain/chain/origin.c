// SPDX-License-Identifier: GPL-2.0
/*
 * The verdict on a node that may be the origin. It comes from the first of these that shows a
 * check:
 *
 * 1. the node's own branch stack;
 * 2. the snapshot of a log call, since logging overwrites the function's own branch stack;
 * 3. the caller's branches, if the caller passed the error in as an argument;
 * 4. a callee whose failure forces the error (callee_forces.c);
 * 5. the code alone, less the hooked callees that left no snapshot, since those did not fail.
 */
#include <linux/bitops.h>
#include <linux/kernel.h>
#include "lbrsnap/util/code/known_funcs.h"
#include "lbrsnap/util/explain/verdict/candidates.h"
#include "drop.h"
#include "walk.h"
#include "util/debug.h"

static struct lbr_query query_for(const struct lbr_recording *rec, const struct lbr_snapshot *snap)
{
	struct lbr_query query = { &rec->text, snap, rec->meta.engine, rec->meta.filter };

	if (snap->flags & LBR_SNAP_PROBED) {
		query.engine = LBR_ENGINE_PROBE;
		query.filter = PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_COND;
	} else if (lbr_engine__uses_probes(query.engine)) {
		/* Only a snapshot with LBR_SNAP_PROBED has the probes' branches. */
		query.engine = LBR_ENGINE_EXIT;
	}
	return query;
}

/*
 * seccomp puts the filter's errno into the saved registers. Its function only returns "skip this
 * system call": as -1, or in newer kernels as false.
 */
static int judge_seccomp(struct lbr_verdict *verdict, struct lbr_query query)
{
	struct lbr_snapshot as_returned = *query.snap;
	int err;

	query.snap = &as_returned;
	as_returned.retval = -1;
	err = lbr_verdict__find(verdict, &query);
	if (err || verdict->headline.cfg || verdict->candidates.nr)
		return err;
	lbr_verdict__exit(verdict);
	as_returned.retval = 0;
	return lbr_verdict__find(verdict, &query);
}

/* Nothing has decided that a call should hang. All there is to name is the call that slept. */
static void judge_wait(struct lbr_verdict *verdict, const struct lbr_query *query)
{
	const struct lbr_snapshot *snap = query->snap;
	struct lbr_cfg *cfg = NULL;
	u32 idx;

	*verdict = lbr_verdict__empty(LBR_DOUBT_NO_FAILURE);
	if (snap->nr_chain)
		cfg = lbr_propagation__call_before(query->text, snap->chain[0], &idx);
	if (cfg)
		verdict->headline = lbr_site__of_call(cfg, idx, 0);
}

/* The page fault handler sends its signals from many places, and the recorder has seen which. */
static int judge_signal(struct lbr_verdict *verdict, const struct lbr_query *query)
{
	const struct lbr_snapshot *snap = query->snap;
	const char *name = snap->target->request ?: "";
	struct lbr_goal goal = { .kind = LBR_GOAL_EVENT };

	if (snap->flags & LBR_SNAP_NO_CHECK) {
		*verdict = lbr_verdict__empty(LBR_DOUBT_NO_FAILURE);
		return 0;
	}
	if (snap->flags & LBR_SNAP_UNMAPPED) {
		goal.has_refused = lbr_name__finds_mapping;
	} else if (snap->flags & LBR_SNAP_FORBIDDEN) {
		goal.is_sender = lbr_name__forbids_access;
	} else if (!strcmp(name, "SIGBUS") || !strcmp(name, "SIGSEGV")) {
		/* It only passes on what a file system or a driver has decided. */
		*verdict = lbr_verdict__empty(LBR_DOUBT_TOO_OLD);
		return 0;
	}
	return lbr_goal__judge(verdict, query, &goal);
}

/* The verdict on one snapshot by itself. */
static int judge_alone(struct lbr_verdict *verdict, const struct lbr_recording *rec,
		       const struct lbr_snapshot *snap)
{
	struct lbr_query query = query_for(rec, snap);
	struct lbr_goal goal = { .kind = LBR_GOAL_HANDOVER, .value = snap->retval };

	switch (snap->target->channel) {
	case LBR_CHANNEL_SECCOMP:
		return judge_seccomp(verdict, query);
	case LBR_CHANNEL_NETLINK:
		goal.reg = LBR_REG_ARG3;
		break;
	case LBR_CHANNEL_HANDOVER:
		goal.reg = LBR_REG_ARG2;
		goal.value = -snap->retval;
		break;
	case LBR_CHANNEL_DROP:
		return lbr_drop__judge(verdict, &query);
	case LBR_CHANNEL_EVENT:
		if (!lbr_filter__gives_paths(query.filter))
			return lbr_verdict__find(verdict, &query);
		if (lbr_drop__is_event(snap->target))
			return lbr_drop__judge(verdict, &query);
		goal.kind = LBR_GOAL_EVENT;
		break;
	case LBR_CHANNEL_SIGNAL:
		return judge_signal(verdict, &query);
	case LBR_CHANNEL_WAIT:
		judge_wait(verdict, &query);
		return 0;
	case LBR_CHANNEL_URING:
	case LBR_CHANNEL_SOCKET:
	case LBR_CHANNEL_LOG:
		*verdict = lbr_verdict__empty(LBR_DOUBT_TOO_OLD);
		return 0;
	case LBR_CHANNEL_RETURN:
	case LBR_CHANNEL__NR:
	default:
		return lbr_verdict__find(verdict, &query);
	}
	return lbr_goal__judge(verdict, &query, &goal);
}

static void trace_verdict(const char *by, const struct lbr_snapshot *snap,
			  const struct lbr_verdict *v)
{
	const struct lbr_site *site = &v->headline;

	pr_debug2("%s at %s: doubts %#x, cut %d, %u paths, %zu candidates, at %s+%#llx\n",
		  by, snap->target->name, v->confidence.doubts, v->cut, (u32)v->nr_paths,
		  v->candidates.nr, site->cfg ? site->cfg->func->name : "?",
		  site->cfg ? (unsigned long long)(site->cfg->insns[site->idx].addr -
						   site->cfg->func->start) : 0);
}

/* In a rerun, a second snapshot of seccomp's return has the probes' branches. Find that one. */
static const struct lbr_snapshot *find_probed_filter(const struct lbr_walk *w)
{
	const struct lbr_snapshot *snap = lbr_walk__node(w, w->node);

	/* What has failed in an interrupt may lie between the two. */
	for (int i = w->node - 1; snap->target->channel == LBR_CHANNEL_SECCOMP && i >= 0; i--) {
		const struct lbr_snapshot *before = lbr_walk__node(w, i);

		if (before->flags & LBR_SNAP_PROBED && before->target->addr == snap->target->addr)
			return before;
	}
	return NULL;
}

/* Give the current node the verdict that its own branch stack allows. */
int lbr_walk__judge_by_branches(struct lbr_walk *w)
{
	const struct lbr_snapshot *snap = lbr_walk__node(w, w->node);
	const struct lbr_snapshot *probed = find_probed_filter(w);
	int err = probed ? judge_seccomp(w->verdict, query_for(w->rec, probed)) :
			   judge_alone(w->verdict, w->rec, snap);

	if (probed)
		w->chain->evidence = probed;
	trace_verdict("own branches", snap, w->verdict);
	return err;
}

/* Do the branches show the check? One that is older than they are only follows from the code. */
bool lbr_verdict__shows_check(const struct lbr_verdict *v)
{
	return lbr_confidence__is_exhaustive(&v->confidence) && !v->from_code && v->step >= 0 &&
	       !v->path.steps.at[v->step].older;
}

/* Do the branches show the headline? A call on just one of several paths is only a guess. */
static bool shows_place(const struct lbr_verdict *v)
{
	if (v->from_code || !v->headline.cfg)
		return false;
	return lbr_verdict__kind(v) != LBR_CALLEE || v->step < 0 ||
	       v->path.steps.at[v->step].certain;
}

/* Judge by the log call w->own_log. Returns 1 if that gave a verdict, 0, or a negative errno. */
int lbr_walk__judge_by_log(struct lbr_walk *w, struct lbr_goal goal)
{
	int first = lbr_walk__first_hook_of(w, w->own_log), err;
	struct lbr_query query = query_for(w->rec, lbr_walk__node(w, first));
	u32 fewer = w->tree.inner[w->own_log] - w->tree.inner[first];
	struct lbr_verdict verdict;

	if (fewer > goal.frame)
		query.snap = lbr_walk__node(w, w->own_log);
	else
		goal.frame -= fewer;
	err = lbr_goal__judge(&verdict, &query, &goal);
	trace_verdict("log call", query.snap, &verdict);
	if (err || !verdict.headline.cfg) {
		lbr_verdict__exit(&verdict);
		return err;
	}
	lbr_verdict__replace(w->verdict, verdict);
	w->chain->evidence = query.snap;
	return 1;
}

/*
 * If the function only returned an error that it was given, its caller made the error, and the
 * branches from before the call show how. Returns 1 if they do, 0, or a negative errno.
 */
static int judge_by_caller(struct lbr_walk *w)
{
	const struct lbr_snapshot *snap = lbr_walk__node(w, w->node);
	struct lbr_goal goal = { .kind = LBR_GOAL_HANDOVER, .value = snap->retval };
	struct lbr_query query = query_for(w->rec, snap);
	struct lbr_target entry = *snap->target;
	struct lbr_snapshot at_entry = *snap;
	struct lbr_verdict verdict;
	int err;

	if (!w->verdict->given_in || w->verdict->cut != LBR_CUT_NONE ||
	    lbr_engine__uses_probes(query.engine))
		return 0;
	goal.reg = __ffs(w->verdict->given_in);
	entry.hook = LBR_HOOK_ENTRY;
	at_entry.target = &entry;
	at_entry.wasted = lbr_snapshot__first_branch(snap);
	at_entry.flags |= LBR_SNAP_RAW;
	lbr_array__for_each(&w->verdict->path.steps, step)
		at_entry.wasted = max_t(int, at_entry.wasted, step->branch + 1);

	query.snap = &at_entry;
	err = lbr_goal__judge(&verdict, &query, &goal);
	trace_verdict("its caller", snap, &verdict);
	if (err || !lbr_verdict__shows_check(&verdict)) {
		lbr_verdict__exit(&verdict);
		return err;
	}
	lbr_verdict__replace(w->verdict, verdict);
	return 1;
}

/* Returns 1 if the newest failing call within this one settles it, 0, or a negative errno. */
static int judge_by_callee(struct lbr_walk *w)
{
	struct lbr_verdict verdict = {
		.confidence = { .route = LBR_ROUTE_CALLEE_RESULT, .is_proven = true },
		.step = -1, .cut = w->verdict->cut, .from_code = true,
	};
	int i = lbr_walk__newest_failure(w);
	const struct lbr_snapshot *callee;

	if (i == LBR_NO_CALL)
		return 0;
	callee = lbr_walk__node(w, i);
	if (callee->target->hook != LBR_HOOK_EXIT ||
	    !lbr_propagation__forced_check(&w->flow, callee, w->tree.inner[i], &verdict.headline))
		return 0;
	if (lbr_array__push(&verdict.candidates, verdict.headline))
		return -ENOMEM;
	lbr_verdict__replace(w->verdict, verdict);
	return 1;
}

/* A hooked function that left no snapshot with this error did not return it. */
static bool did_not_fail(const struct lbr_func *callee, const void *walk)
{
	const struct lbr_walk *w = walk;
	const struct lbr_snapshot *root = w->tree.root;
	enum lbr_hook_state state = lbr_recording__hook(w->rec, callee->start);

	if (state == LBR_HOOK_DROPPED && !w->chain->dropped)
		w->chain->dropped = callee;
	if (state != LBR_HOOK_ATTACHED || (root->flags & LBR_SNAP_INCOMPLETE))
		return false;
	for (u32 i = 0; i < root->nr_below; i++) {
		if (root->below[i].target->addr == callee->start && lbr_walk__has_error(w, i))
			return false;
	}
	return true;
}

/* List what the code allows. Returns how many checks that is, or a negative errno. */
static int judge_by_code(struct lbr_walk *w, struct lbr_verdict *v)
{
	struct lbr_candidates found = { .ruled_out = did_not_fail, .arg = w };
	u64 addr = lbr_walk__node(w, w->node)->target->addr;
	struct lbr_func *func = lbr_text__find(w->flow.text, addr);
	int err = lbr_candidates__find(&found, w->flow.text, func, w->flow.error, 4);

	*v = (struct lbr_verdict){
		.confidence = {
			.route = LBR_ROUTE_HOOKS, .is_proven = true,
			.doubts = found.complete ? 0 : LBR_DOUBT_UNLISTED,
		},
		.step = -1, .from_code = true, .cut = w->verdict->cut,
	};
	for (size_t i = 0; !err && i < found.checks.nr; i++)
		err = lbr_verdict__add(v, &found.checks.at[i]);
	if (v->candidates.nr)
		v->headline = v->candidates.at[0];
	lbr_candidates__exit(&found);
	return err ?: (int)v->candidates.nr;
}

/*
 * No callee returned this error to the current node, so try the other kinds of evidence. Returns a
 * node that stored the error in memory, at which the walk goes on; or LBR_NO_CALL.
 */
int lbr_walk__judge_as_origin(struct lbr_walk *w, enum lbr_join *join, int *err)
{
	bool from_memory = !w->verdict->confidence.route &&
			   lbr_verdict__has(w->verdict, LBR_DOUBT_FROM_MEMORY);
	struct lbr_verdict by_code;
	struct lbr_goal goal;
	int nr_checks, stored;

	w->own_log = lbr_walk__find_log(w, &goal);
	*err = w->own_log == LBR_NO_CALL ? 0 : lbr_walk__judge_by_log(w, goal);
	if (*err)
		return LBR_NO_CALL;
	if (lbr_walk__node(w, w->node)->target->hook != LBR_HOOK_EXIT)
		return w->verdict->headline.cfg ? LBR_NO_CALL : lbr_walk__find_stored(w, join);

	*err = judge_by_caller(w);
	if (!*err)
		*err = judge_by_callee(w);
	if (*err)
		return LBR_NO_CALL;
	nr_checks = judge_by_code(w, &by_code);
	stored = from_memory || !nr_checks ? lbr_walk__find_stored(w, join) : LBR_NO_CALL;
	*err = min(nr_checks, 0);
	if (stored == LBR_NO_CALL && nr_checks > 0 && !from_memory && !shows_place(w->verdict))
		lbr_verdict__replace(w->verdict, by_code);
	else
		lbr_verdict__exit(&by_code);
	return stored;
}
