// SPDX-License-Identifier: GPL-2.0
/*
 * The walk starts at the delivery and goes down the tree of failing calls. At
 * each node, the verdict on its own record says whether the error was made there.
 * If not, or if that record was overwritten, the source is the newest failing
 * call within it that gave the same error, at a place from which the code can
 * return it. The node without a source is the origin.
 *
 * A function that logs wipes its own record. So at the origin, the snapshot that
 * was taken at the log call stands in. Without either, the code must do, with
 * the knowledge that hooked callees which left no snapshot did not fail.
 */
#include <linux/bitops.h>
#include <linux/kernel.h>
#include "lbrsnap/util/code/patterns.h"
#include "lbrsnap/util/code/returns.h"
#include "lbrsnap/util/explain/verdict/candidates.h"
#include "arrival.h"
#include "drop.h"
#include "forced.h"
#include "messages.h"
#include "util/debug.h"

#define NO_NODE (-1)

struct walk {
	const struct lbr_recording *rec;
	struct lbr_error_chain	*chain;
	struct lbr_verdict	*verdict;	/* on the current node */
	struct lbr_tree		tree;
	struct lbr_flow_context	flow;
	int			node;
	int			own_log;
	/* Another node that may have stored this error. Unless the walk visits it, doubt stays. */
	int			rival;
	bool			is_doubtful;	/* a link above may be the wrong one */
};

static const struct lbr_snapshot *node_at(const struct walk *w, int node)
{
	return lbr_tree__node(&w->tree, node);
}

static struct lbr_query query_for(const struct lbr_recording *rec, const struct lbr_snapshot *snap)
{
	struct lbr_query query = { &rec->text, snap, rec->meta.engine, rec->meta.filter };

	if (snap->flags & LBR_SNAP_PROBED) {
		query.engine = LBR_ENGINE_PROBE;
		query.filter = PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_COND;
	} else if (lbr_engine__uses_probes(query.engine) && rec->meta.version > 1) {
		/* From format 2 on, only a snapshot with that flag has the probes' branches. */
		query.engine = LBR_ENGINE_EXIT;
	}
	return query;
}

/*
 * The filter's error goes to the saved registers, and the function only says "skip":
 * as -1, or in newer kernels as false.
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

/* The verdict on one snapshot by itself. */
static int judge_alone(struct lbr_verdict *verdict, const struct lbr_recording *rec,
		       const struct lbr_snapshot *snap)
{
	struct lbr_query query = query_for(rec, snap);
	struct lbr_goal goal = { .kind = LBR_GOAL_ARGUMENT, .value = snap->retval };

	switch (snap->target->channel) {
	case LBR_CHANNEL_SECCOMP:
		return judge_seccomp(verdict, query);
	case LBR_CHANNEL_NETLINK:
		goal.reg = LBR_RDX;
		goal.is_error = true;
		break;
	case LBR_CHANNEL_HANDOVER:
		goal.reg = LBR_RSI;
		goal.value = -snap->retval;
		goal.is_error = true;
		break;
	case LBR_CHANNEL_DROP:
		return lbr_drop__judge(verdict, &query);
	case LBR_CHANNEL_EVENT:
		if (!lbr_filter__gives_paths(query.filter))
			return lbr_verdict__find(verdict, &query);
		if (lbr_drop__is_event(snap->target))
			return lbr_drop__judge(verdict, &query);
		goal.kind = LBR_GOAL_CALL;
		break;
	case LBR_CHANNEL_URING:
	case LBR_CHANNEL_SOCKET:
	case LBR_CHANNEL_LOG:
		*verdict = (struct lbr_verdict){
			.kind = LBR_OUT_OF_REACH, .step = -1, .headline.taken = -1,
		};
		return 0;
	case LBR_CHANNEL_RETURN:
	case LBR_CHANNEL__NR:
	default:
		return lbr_verdict__find(verdict, &query);
	}
	return lbr_arrival__judge(verdict, &query, &goal);
}

static void trace_verdict(const char *by, const struct lbr_snapshot *snap,
			  const struct lbr_verdict *v)
{
	const struct lbr_site *site = &v->headline;

	pr_debug2("%s at %s: kind %d, reason %d, cut %d, %u paths, %zu candidates, at %s+%#llx\n",
		  by, snap->target->name, v->kind, v->reason, v->cut, (u32)v->nr_paths,
		  v->candidates.nr, site->cfg ? site->cfg->func->name : "?",
		  site->cfg ? (unsigned long long)(site->cfg->insns[site->idx].addr -
						   site->cfg->func->start) : 0);
}

/* Does the record itself show the check? What is older than it only follows from the code. */
static bool shows_check(const struct lbr_verdict *v)
{
	return (v->kind == LBR_EXACT || (v->kind == LBR_AMBIGUOUS && v->exhaustive)) &&
	       !v->from_code && v->step >= 0 && !v->path.steps.at[v->step].older;
}

/* Does it name a place that the record shows? A call on one of several paths is only a guess. */
static bool shows_place(const struct lbr_verdict *v)
{
	if (v->from_code || !v->headline.cfg)
		return false;
	return v->kind != LBR_CALLEE || v->step < 0 || v->path.steps.at[v->step].certain;
}

static bool is_failed_child(const struct walk *w, int i)
{
	return w->tree.parent[i] == w->node && (node_at(w, i)->flags & LBR_SNAP_FAILED);
}

/* The least sure of those frames of @node's call chain to pass a result up. */
static enum lbr_passing passing_up_to(struct walk *w, int node, u32 first, u32 end)
{
	enum lbr_passing least = LBR_PASSES_ALONE;

	for (u32 i = first; least != LBR_PASSES_NOT && i < end; i++)
		least = min(least, lbr_flow__passing(&w->flow, node_at(w, node)->chain[i]));
	return least;
}

/* From the frame @first up to and through the parent's own. */
static enum lbr_passing passing(struct walk *w, int node, u32 first)
{
	return passing_up_to(w, node, first, w->tree.inner[node]);
}

/* Was the instruction at @addr one of the calls under way when @node was taken? */
static bool was_called_at(const struct walk *w, int node, u64 addr)
{
	const struct lbr_snapshot *snap = node_at(w, node);

	for (u32 i = 0; i < min(w->tree.inner[node] + 1, snap->nr_chain); i++) {
		u32 idx;
		const struct lbr_cfg *cfg =
			lbr_flow__call_before(w->flow.text, snap->chain[i], &idx);

		if (cfg && cfg->insns[idx].addr == addr)
			return true;
	}
	return false;
}

static bool has_error(const struct walk *w, int i)
{
	return (s32)node_at(w, i)->retval == (s32)w->flow.error;
}

/*
 * The calls that failed have returned to the function that delivers, or to a
 * caller of it. A batch is answered in order, so the rank picks among them.
 */
static int find_request(struct walk *w, enum lbr_join *join)
{
	const struct lbr_snapshot *delivery = node_at(w, w->node);
	int found = NO_NODE;
	u32 nr = 0;

	for (int i = 0; i < w->node; i++) {
		u32 frames = w->tree.inner[i];

		if (!is_failed_child(w, i) || !has_error(w, i))
			continue;
		if (node_at(w, i)->target->hook == LBR_HOOK_EXIT &&
		    passing_up_to(w, i, 0, frames ? frames - 1 : 0) == LBR_PASSES_NOT)
			continue;
		if (nr++ <= delivery->rank)
			found = i;
	}
	*join = LBR_JOIN_INFERRED;
	if (found != NO_NODE)
		w->is_doubtful |= nr <= delivery->rank ||
				  (nr > 1 && (delivery->flags & LBR_SNAP_INCOMPLETE));
	return found;
}

/*
 * The newest failing call within this one, if the code leaves no doubt that the
 * error is that call's. Then this node's own record needs no search. A callee that
 * has lost its hook may have failed later, unseen.
 */
static int find_sure_source(struct walk *w)
{
	enum lbr_passing enough = w->rec->nr_dropped_hooks ? LBR_PASSES_ALONE : LBR_PASSES;

	for (int i = w->node - 1; i >= 0; i--) {
		if (!is_failed_child(w, i) || !has_error(w, i))
			continue;
		if (node_at(w, i)->target->hook != LBR_HOOK_EXIT || !w->tree.inner[i])
			break;
		return passing(w, i, 0) >= enough ? i : NO_NODE;
	}
	return NO_NODE;
}

static int find_source(struct walk *w, enum lbr_join *join)
{
	const struct lbr_site *call = &w->verdict->headline;
	bool knows_call = call->cfg && call->is_call && !w->verdict->from_code &&
			  w->verdict->candidates.nr <= 1;

	for (int i = w->node - 1; i >= 0; i--) {
		const struct lbr_snapshot *snap = node_at(w, i);
		enum lbr_passing passes;

		if (!is_failed_child(w, i) || !has_error(w, i))
			continue;
		/* A probed run of the very same call sees more than its hook did. */
		if (snap->target->addr == node_at(w, w->node)->target->addr && !w->tree.inner[i]) {
			*join = LBR_JOIN_RECORDED;
			return i;
		}
		if (snap->target->hook != LBR_HOOK_EXIT)
			continue;
		passes = passing(w, i, 0);
		if (passes == LBR_PASSES_NOT)
			continue;
		if (knows_call && was_called_at(w, i, call->cfg->insns[call->idx].addr)) {
			*join = LBR_JOIN_RECORDED;
			return i;
		}
		*join = LBR_JOIN_INFERRED;
		w->is_doubtful |= passes == LBR_PASSES_PERHAPS;
		return i;
	}
	return NO_NODE;
}

/* The newest earlier snapshot with this error, wherever it was taken. */
static int find_stored(struct walk *w, enum lbr_join *join)
{
	int found = NO_NODE;

	for (int i = w->node - 1; i >= 0; i--) {
		int parent = w->tree.parent[i];

		if (parent == LBR_NO_PARENT || !(node_at(w, i)->flags & LBR_SNAP_FAILED) ||
		    !has_error(w, i) || (parent < w->node && has_error(w, parent)))
			continue;
		if (found == NO_NODE)
			found = i;
		else if (w->rival == NO_NODE)
			w->rival = i;
		else if (w->rival != i)
			w->is_doubtful = true;
	}
	/* A function that had no hook may have stored the same error. */
	if (found != NO_NODE)
		w->is_doubtful |= w->rec->nr_dropped_hooks ||
				  (w->tree.root->flags & LBR_SNAP_INCOMPLETE);
	*join = LBR_JOIN_MEMORY;
	return found;
}

/*
 * Find a log call on the way to the error, and the frame of it whose function
 * makes the error: the innermost that must, or else the current node's own.
 */
static int find_log(struct walk *w, struct lbr_goal *goal)
{
	*goal = (struct lbr_goal){ .kind = LBR_GOAL_ERROR, .value = w->flow.error };
	for (int i = w->node - 1; i >= 0; i--) {
		const struct lbr_snapshot *snap = node_at(w, i);
		u32 answers = 0;

		if (w->tree.parent[i] != w->node || !lbr_snapshot__is_log(snap))
			continue;
		for (u32 frame = 0; frame < w->tree.inner[i]; frame++) {
			answers = lbr_flow__results_after(&w->flow, snap->chain[frame]);
			goal->frame = frame;
			goal->is_sure = answers == LBR_GIVES_SAME &&
					passing(w, i, frame + 1) != LBR_PASSES_NOT;
			if (goal->is_sure)
				return i;
		}
		/* Only the last thing that it logged can be a guess at its error. */
		if (answers & (LBR_GIVES_SAME | LBR_GIVES_OTHER | LBR_GIVES_NO_ANSWER))
			return i;
	}
	return NO_NODE;
}

/* The first hook that one message passes has the longest record: each wipes that of the next. */
static int first_hook_of(const struct walk *w, int log)
{
	const struct lbr_snapshot *snap = node_at(w, log);

	if (log && lbr_snapshot__is_log(node_at(w, log - 1)) &&
	    lbr_tree__same_site(&w->tree, log - 1, log) && !node_at(w, log - 1)->message &&
	    node_at(w, log - 1)->target != snap->target)
		return log - 1;
	return log;
}

static void replace_verdict(struct walk *w, struct lbr_verdict *better)
{
	lbr_verdict__exit(w->verdict);
	*w->verdict = *better;
}

static int judge_by_log(struct walk *w, struct lbr_goal goal)
{
	int first = first_hook_of(w, w->own_log), err;
	struct lbr_query query = query_for(w->rec, node_at(w, first));
	u32 fewer = w->tree.inner[w->own_log] - w->tree.inner[first];
	struct lbr_verdict verdict;

	if (fewer > goal.frame)
		query.snap = node_at(w, w->own_log);
	else
		goal.frame -= fewer;
	err = lbr_arrival__judge(&verdict, &query, &goal);
	trace_verdict("log call", query.snap, &verdict);
	if (err || !verdict.headline.cfg) {
		lbr_verdict__exit(&verdict);
		return err;
	}
	replace_verdict(w, &verdict);
	w->chain->evidence = query.snap;
	return 1;
}

/*
 * The function only gave back an error that it was given. So its caller made that, and the
 * entries that are older than the call show how. Returns 1 if they do, 0, or a negative errno.
 */
static int judge_by_caller(struct walk *w)
{
	const struct lbr_snapshot *snap = node_at(w, w->node);
	struct lbr_goal goal = { .kind = LBR_GOAL_ARGUMENT, .value = snap->retval };
	struct lbr_query query = query_for(w->rec, snap);
	struct lbr_target entry = *snap->target;
	struct lbr_snapshot at_entry = *snap;
	struct lbr_verdict verdict;
	int err;

	if (!w->verdict->given_in || w->verdict->cut != LBR_CUT_NONE ||
	    lbr_engine__uses_probes(query.engine))
		return 0;
	goal.reg = __ffs(w->verdict->given_in);
	goal.is_error = true;
	entry.hook = LBR_HOOK_ENTRY;
	at_entry.target = &entry;
	at_entry.wasted = lbr_snapshot__first_branch(snap);
	at_entry.flags |= LBR_SNAP_RAW;
	lbr_array__for_each(&w->verdict->path.steps, step)
		at_entry.wasted = max_t(int, at_entry.wasted, step->branch + 1);

	query.snap = &at_entry;
	err = lbr_arrival__judge(&verdict, &query, &goal);
	trace_verdict("its caller", snap, &verdict);
	if (err || !shows_check(&verdict)) {
		lbr_verdict__exit(&verdict);
		return err;
	}
	replace_verdict(w, &verdict);
	return 1;
}

/* Returns 1 if the newest failing call within this one settles it, 0, or a negative errno. */
static int judge_by_callee(struct walk *w)
{
	struct lbr_verdict verdict = {
		.kind = LBR_AMBIGUOUS, .step = -1, .cut = w->verdict->cut, .from_code = true,
		.is_forced = true, .exhaustive = true,
	};
	int i = w->node - 1;

	while (i >= 0 && !is_failed_child(w, i))
		i--;
	if (i < 0 || node_at(w, i)->target->hook != LBR_HOOK_EXIT ||
	    !lbr_flow__forced_check(&w->flow, node_at(w, i), w->tree.inner[i], &verdict.headline))
		return 0;
	if (lbr_array__push(&verdict.candidates, verdict.headline))
		return -ENOMEM;
	replace_verdict(w, &verdict);
	return 1;
}

/* A hooked function that left no snapshot with this error did not return it. */
static bool did_not_fail(const struct lbr_func *callee, const void *walk)
{
	const struct walk *w = walk;
	const struct lbr_snapshot *root = w->tree.root;
	enum lbr_hook_state state = lbr_recording__hook(w->rec, callee->start);

	if (state == LBR_HOOK_DROPPED && !w->chain->dropped)
		w->chain->dropped = callee;
	if (state != LBR_HOOK_ATTACHED || (root->flags & LBR_SNAP_INCOMPLETE))
		return false;
	for (u32 i = 0; i < root->nr_below; i++) {
		if (root->below[i].target->addr == callee->start && has_error(w, i))
			return false;
	}
	return true;
}

/* List what the code allows. Returns how many checks that is, or a negative errno. */
static int judge_by_code(struct walk *w, struct lbr_verdict *v)
{
	struct lbr_candidates found = { .ruled_out = did_not_fail, .arg = w };
	struct lbr_func *func = lbr_text__find(w->flow.text, node_at(w, w->node)->target->addr);
	int err = lbr_candidates__find(&found, w->flow.text, func, w->flow.error, 4);

	if (!err && !found.checks.nr && lbr_cfg__get(w->flow.text, func))
		err = lbr_flow__loose_checks(&w->flow, lbr_cfg__get(w->flow.text, func), &found);
	*v = (struct lbr_verdict){
		.kind = LBR_AMBIGUOUS, .step = -1, .from_code = true, .cut = w->verdict->cut,
		.exhaustive = found.complete && found.checks.nr <= LBR_MAX_SITES,
	};
	for (size_t i = 0; !err && i < min_t(size_t, found.checks.nr, LBR_MAX_SITES); i++)
		err = lbr_array__push(&v->candidates, found.checks.at[i]);
	if (v->candidates.nr)
		v->headline = v->candidates.at[0];
	lbr_candidates__exit(&found);
	return err ?: (int)v->candidates.nr;
}

static int add_link(struct walk *w, int node, enum lbr_join join)
{
	return lbr_array__push(&w->chain->links,
			       ((struct lbr_chain_link){ node_at(w, node), join }));
}

/* If the check tested a callee's error, the chain goes on below it, to show the change. */
static int add_tested(struct walk *w)
{
	const struct lbr_site *check = &w->verdict->headline;
	u32 call = LBR_NO_INSN;

	/* Without a path, a check has no inputs. */
	if (w->verdict->from_code && check->cfg && check->taken >= 0)
		call = lbr_cfg__tested_call(check->cfg, check->idx);
	else if (w->verdict->is_forced)
		call = check->idx;
	for (int i = w->node - 1; i >= 0; i--) {
		if (!is_failed_child(w, i))
			continue;
		if (call != LBR_NO_INSN && was_called_at(w, i, check->cfg->insns[call].addr))
			return add_link(w, i, LBR_JOIN_TESTED);
		for (int input = 0; input < check->nr_inputs; input++) {
			if (was_called_at(w, i, check->inputs[input]))
				return add_link(w, i, LBR_JOIN_TESTED);
		}
		break;
	}
	return 0;
}

/* No callee returned this error to the current node. Returns the node to go on at, or NO_NODE. */
static int settle(struct walk *w, enum lbr_join *join, int *err)
{
	bool from_memory = w->verdict->reason == LBR_REASON_DATA;
	struct lbr_verdict by_code;
	struct lbr_goal goal;
	int nr_checks, stored;

	w->own_log = find_log(w, &goal);
	*err = w->own_log == NO_NODE ? 0 : judge_by_log(w, goal);
	if (*err)
		return NO_NODE;
	if (node_at(w, w->node)->target->hook != LBR_HOOK_EXIT)
		return w->verdict->headline.cfg ? NO_NODE : find_stored(w, join);

	*err = judge_by_caller(w);
	if (!*err)
		*err = judge_by_callee(w);
	if (*err)
		return NO_NODE;
	nr_checks = judge_by_code(w, &by_code);
	stored = from_memory || !nr_checks ? find_stored(w, join) : NO_NODE;
	*err = min(nr_checks, 0);
	if (stored == NO_NODE && nr_checks > 0 && !from_memory && !shows_place(w->verdict))
		replace_verdict(w, &by_code);
	else
		lbr_verdict__exit(&by_code);
	return stored;
}

static bool has_hooks(const struct walk *w)
{
	return w->tree.root->nr_below || w->rec->meta.deep == LBR_DEEP_ON ||
	       w->rec->meta.deep == LBR_DEEP_ALL;
}

/* Judge the current node. Returns the one that its error came from, or NO_NODE. */
static int step_down(struct walk *w, enum lbr_join *join, int *err)
{
	const struct lbr_snapshot *snap = node_at(w, w->node);
	enum lbr_channel channel = snap->target->channel;
	struct lbr_goal goal;
	int source;

	w->chain->evidence = w->chain->origin = snap;
	w->own_log = NO_NODE;
	source = channel == LBR_CHANNEL_RETURN ? find_sure_source(w) : NO_NODE;
	if (source != NO_NODE) {
		*w->verdict = (struct lbr_verdict){};
		*join = LBR_JOIN_INFERRED;
		return source;
	}
	*err = judge_alone(w->verdict, w->rec, snap);
	trace_verdict("own record", snap, w->verdict);
	if (*err || !(snap->flags & LBR_SNAP_FAILED) || channel == LBR_CHANNEL_SECCOMP ||
	    !has_hooks(w))
		return NO_NODE;
	if (shows_check(w->verdict)) {
		w->own_log = find_log(w, &goal);
		if (goal.is_sure || w->own_log == NO_NODE)
			return NO_NODE;
		/* Probes see past a log call, whose message may be about a later test. */
		if (snap->flags & LBR_SNAP_PROBED)
			*err = judge_by_log(w, goal);
		else
			w->own_log = NO_NODE;
		return NO_NODE;
	}
	if (channel == LBR_CHANNEL_RETURN)
		source = find_source(w, join);
	else
		source = find_request(w, join);
	return source != NO_NODE ? source : settle(w, join, err);
}

/* Call lbr_verdict__exit() and lbr_error_chain__exit() in any case. */
int lbr_error_chain__find(struct lbr_error_chain *chain, struct lbr_verdict *verdict,
			  const struct lbr_recording *rec, const struct lbr_snapshot *snap)
{
	struct walk w = {
		.rec = rec, .chain = chain, .verdict = verdict, .node = snap->nr_below,
		.rival = NO_NODE,
		.flow = { .text = &rec->text, .error = snap->retval },
	};
	enum lbr_join join;
	int err = 0, next;

	*chain = (struct lbr_error_chain){};
	lbr_tree__init(&w.tree, &rec->text, snap);
	while ((next = step_down(&w, &join, &err)) != NO_NODE && err >= 0) {
		lbr_verdict__exit(verdict);
		w.node = next;
		if (next == w.rival)
			w.rival = NO_NODE;
		err = add_link(&w, next, join);
		if (err)
			break;
	}
	if (err >= 0)
		err = add_tested(&w);
	if (!err)
		err = lbr_messages__collect(chain, &w.tree, &rec->text, w.node, w.own_log);
	if ((w.is_doubtful || w.rival != NO_NODE) && verdict->kind <= LBR_AMBIGUOUS) {
		verdict->kind = LBR_AMBIGUOUS;
		verdict->exhaustive = false;
	}
	lbr_constprops__exit(&w.flow.props);
	return err;
}

void lbr_error_chain__exit(struct lbr_error_chain *chain)
{
	lbr_array__for_each(&chain->messages, message)
		free(*message);
	lbr_array__free(&chain->messages);
	lbr_array__free(&chain->links);
}
