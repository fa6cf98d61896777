// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the error chain of a failure. A walk starts at the delivery and goes down the tree of
 * failing calls (tree.c):
 *
 *	statx()				the delivery
 *	  path_lookupat()		passed -ENOENT on
 *	    step_into()			the origin: nothing failed within it
 *
 * At each node, the verdict on its own branch stack says whether the error was made there. If not,
 * or if that branch stack was overwritten, the walk goes on at the failing call that the error came
 * from (walk.c). The node where it ends is the origin, and its verdict (origin.c) is the failure's.
 * The call record may then improve on that (by_calls.c).
 */
#include "lbrsnap/util/code/patterns.h"
#include "walk.h"

/* If the check tested a callee's error, add that callee as a last link, to show both errors. */
static int add_tested(struct lbr_walk *w)
{
	const struct lbr_site *check = &w->verdict->headline;
	int node = lbr_walk__newest_failure(w);
	u32 call = LBR_NO_INSN;

	if (node == LBR_NO_CALL)
		return 0;
	/* Without a path, a check has no inputs. */
	if (w->verdict->from_code && check->cfg && check->taken >= 0)
		call = lbr_cfg__tested_call(check->cfg, check->idx);
	else if (w->verdict->confidence.route == LBR_ROUTE_CALLEE_RESULT)
		call = check->idx;
	if (call != LBR_NO_INSN && lbr_walk__was_called_at(w, node, check->cfg->insns[call].addr))
		return lbr_walk__add_link(w, node, LBR_JOIN_TESTED);
	for (int i = 0; i < check->nr_inputs; i++) {
		if (lbr_walk__was_called_at(w, node, check->inputs[i]))
			return lbr_walk__add_link(w, node, LBR_JOIN_TESTED);
	}
	return 0;
}

static bool has_hooks(const struct lbr_walk *w)
{
	return w->tree.root->nr_below || lbr_deep_mode__is_on(w->rec->meta.deep);
}

/* Judge the current node. Returns the one that its error came from, or LBR_NO_CALL. */
static int step_down(struct lbr_walk *w, enum lbr_join *join, int *err)
{
	const struct lbr_snapshot *snap = lbr_walk__node(w, w->node);
	enum lbr_channel channel = snap->target->channel;
	struct lbr_goal goal;
	int next;

	w->chain->evidence = w->chain->origin = snap;
	w->own_log = LBR_NO_CALL;
	next = channel == LBR_CHANNEL_RETURN ? lbr_walk__find_sure_callee(w) : LBR_NO_CALL;
	/* A fault's error does not come back as a result, but ends as VM_FAULT_SIGBUS. */
	if (channel == LBR_CHANNEL_SIGNAL && snap->flags & LBR_SNAP_FAILED)
		next = lbr_walk__newest_failure(w);
	if (next != LBR_NO_CALL) {
		*w->verdict = (struct lbr_verdict){};
		*join = LBR_JOIN_INFERRED;
		return next;
	}
	*err = lbr_walk__judge_by_branches(w);
	if (*err || !(snap->flags & LBR_SNAP_FAILED) || channel == LBR_CHANNEL_SECCOMP ||
	    !has_hooks(w))
		return LBR_NO_CALL;
	if (lbr_verdict__shows_check(w->verdict)) {
		w->own_log = lbr_walk__find_log(w, &goal);
		if (goal.is_sure || w->own_log == LBR_NO_CALL)
			return LBR_NO_CALL;
		/* Probes see past a log call, whose message may be about a later test. */
		if (snap->flags & LBR_SNAP_PROBED)
			*err = lbr_walk__judge_by_log(w, goal);
		else
			w->own_log = LBR_NO_CALL;
		return LBR_NO_CALL;
	}
	if (channel == LBR_CHANNEL_RETURN)
		next = lbr_walk__find_callee(w, join);
	else
		next = lbr_walk__find_request(w, join);
	return next != LBR_NO_CALL ? next : lbr_walk__judge_as_origin(w, join, err);
}

/*
 * Fill in @chain and @verdict for the delivery @snap. Returns 0 or a negative errno. Call
 * lbr_verdict__exit() and lbr_error_chain__exit() in any case.
 */
int lbr_error_chain__find(struct lbr_error_chain *chain, struct lbr_verdict *verdict,
			  const struct lbr_recording *rec, const struct lbr_snapshot *snap)
{
	struct lbr_walk w = {
		.rec = rec, .chain = chain, .verdict = verdict, .node = snap->nr_below,
		.other_origin = LBR_NO_CALL,
		.flow = { .text = &rec->text, .error = snap->retval },
	};
	enum lbr_join join;
	int err = 0, next;

	*chain = (struct lbr_error_chain){};
	lbr_tree__init(&w.tree, &rec->text, snap);
	while ((next = step_down(&w, &join, &err)) != LBR_NO_CALL && err >= 0) {
		lbr_verdict__exit(verdict);
		w.node = next;
		if (next == w.other_origin)
			w.other_origin = LBR_NO_CALL;
		err = lbr_walk__add_link(&w, next, join);
		if (err)
			break;
	}
	if (err >= 0)
		err = lbr_walk__judge_by_calls(&w);
	if (!err)
		err = add_tested(&w);
	if (!err)
		err = lbr_messages__collect(&w);
	if ((w.is_doubtful || w.other_origin != LBR_NO_CALL) && verdict->confidence.route)
		verdict->confidence.doubts |= LBR_DOUBT_UNSURE_CHAIN;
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
