// SPDX-License-Identifier: GPL-2.0
/*
 * Improves a verdict with the call record. The walk has ended at the origin, as far as exit hooks
 * could tell. The call record goes on from there, into callees that had no hook. If a step of the
 * walk was itself in doubt, this starts again from the delivery, and what the hooks saw counts as
 * the results of those calls.
 */
#include "lbrsnap/util/explain/calls/decide.h"
#include "walk.h"
#include "util/debug.h"

/* A function that has an exit hook and left no snapshot returned no error. */
static bool has_succeeded(const struct lbr_func *callee, const void *walk)
{
	const struct lbr_walk *w = walk;
	const struct lbr_snapshot *root = w->tree.root;

	if (lbr_recording__hook(w->rec, callee->start) != LBR_HOOK_ATTACHED ||
	    (root->flags & LBR_SNAP_INCOMPLETE))
		return false;
	for (u32 i = 0; i < root->nr_below; i++) {
		if (root->below[i].target->addr == callee->start)
			return false;
	}
	return true;
}

static int judge_node(struct lbr_walk *w, int node, const struct lbr_verdict *by_branches,
		      struct lbr_verdict *verdict)
{
	const struct lbr_snapshot *snap = lbr_walk__node(w, node);
	struct lbr_fitter fitter = {
		.text = w->flow.text, .delivery = w->tree.root, .error = w->flow.error,
		.has_succeeded = has_succeeded, .arg = w, .by_branches = by_branches,
	};

	/* A seccomp filter's function returns -1 and not the errno; see judge_seccomp(). */
	if (snap->target->channel == LBR_CHANNEL_SECCOMP)
		fitter.error = -1;
	pr_debug2("call record at %s: %u calls\n", snap->target->name, w->tree.root->called.nr);
	return lbr_calls__judge(verdict, &fitter, snap);
}

/*
 * Should @by_calls replace @old? A check that branches or a log call pointed at says more than a
 * list of candidates that has it too.
 */
static bool says_more(const struct lbr_verdict *by_calls, const struct lbr_verdict *old)
{
	enum lbr_route route = old->confidence.route;

	if (!route || !old->headline.cfg)
		return by_calls->confidence.route || !old->candidates.nr ||
		       lbr_verdict__kind(old) != LBR_CALLEE || old->from_code;
	if (route == LBR_ROUTE_HOOKS || route == LBR_ROUTE_CODE)
		return by_calls->confidence.route ||
		       !lbr_confidence__is_exhaustive(&old->confidence);
	if (!by_calls->confidence.route)
		return false;
	return !lbr_verdict__lists(by_calls, &old->headline) ||
	       by_calls->candidates.nr < old->candidates.nr;
}

/*
 * The verdict before the call record rested on a log message, which was only guessed to be about
 * this error, as the function that wrote it had no hook. If the call record leads to that very
 * function, the test before the message is the likeliest check.
 */
static int judge_by_message(struct lbr_walk *w)
{
	const struct lbr_snapshot *log = lbr_walk__node(w, w->own_log);
	const struct lbr_verdict by_calls = *w->verdict;
	const struct lbr_func *named = by_calls.headline.cfg->func;
	struct lbr_goal goal = { .kind = LBR_GOAL_LOG, .value = w->flow.error };
	int found;

	while (goal.frame < w->tree.inner[w->own_log] &&
	       lbr_text__owner(w->flow.text, log->chain[goal.frame] - 1) != named)
		goal.frame++;
	if (goal.frame == w->tree.inner[w->own_log])
		return 0;
	found = lbr_walk__judge_by_log(w, goal);
	w->verdict->plan = by_calls.plan;
	w->verdict->first_frame = by_calls.first_frame;
	return min(found, 0);
}

/* The newest probed exit with this error from a function that the verdict wanted probed. */
static int find_probed_suspect(const struct lbr_walk *w)
{
	const struct lbr_addresses *suspects = &w->verdict->plan.callers;

	for (int i = w->tree.root->nr_below - 1; i >= 0; i--) {
		const struct lbr_snapshot *snap = lbr_walk__node(w, i);

		if (snap->flags & LBR_SNAP_PROBED && lbr_walk__has_error(w, i) &&
		    lbr_addresses__has(suspects, snap->target->addr))
			return i;
	}
	return LBR_NO_CALL;
}

/*
 * The error was stored in a struct, so the call record only guesses which function made it. If a
 * rerun probed that function, take the check that the probes show. It stays a guess that this error
 * was the one delivered.
 */
static int judge_by_probes(struct lbr_walk *w)
{
	struct lbr_verdict by_calls = *w->verdict;
	int own = w->node, node = find_probed_suspect(w), err;

	if (node == LBR_NO_CALL || node == own)
		return 0;
	w->node = node;
	err = lbr_walk__judge_by_branches(w);
	if (err || !lbr_verdict__shows_check(w->verdict)) {
		lbr_verdict__replace(w->verdict, by_calls);
		w->node = own;
		return err;
	}
	lbr_verdict__exit(&by_calls);
	w->is_doubtful = true;
	w->chain->evidence = w->chain->origin = lbr_walk__node(w, node);
	return lbr_walk__add_link(w, node, LBR_JOIN_MEMORY);
}

/* Has the call record ruled out all but one of the candidates that the branches left? */
static bool settles(const struct lbr_verdict *by_calls, const struct lbr_verdict *by_branches)
{
	return lbr_verdict__kind(by_calls) == LBR_EXACT &&
	       lbr_verdict__lists(by_branches, &by_calls->headline);
}

static bool is_request(enum lbr_channel channel)
{
	return channel == LBR_CHANNEL_NETLINK || channel == LBR_CHANNEL_URING;
}

static bool can_judge(const struct lbr_walk *w, int node)
{
	const struct lbr_snapshot *snap = lbr_walk__node(w, node);

	return snap->flags & LBR_SNAP_FAILED &&
	       (snap->target->hook == LBR_HOOK_EXIT || is_request(snap->target->channel));
}

/*
 * The node to try if the calls of @node name no check, or LBR_NO_CALL. A fit from the delivery may
 * have run out of steps, so try the origin. An origin may have no check of its own, so try its
 * caller.
 */
static int second_choice(const struct lbr_walk *w, int node)
{
	if (node != w->node)
		return w->node;
	if (node == (int)w->tree.root->nr_below || w->tree.parent[node] == LBR_NO_PARENT ||
	    w->verdict->candidates.nr)
		return LBR_NO_CALL;
	return w->tree.parent[node];
}

/*
 * Judge @node, or else its second choice, to which @node is then set. Returns as lbr_calls__judge()
 * does.
 */
static int judge_best_node(struct lbr_walk *w, int *node, struct lbr_verdict *verdict)
{
	int found = judge_node(w, *node, NULL, verdict), other = second_choice(w, *node), again;
	struct lbr_verdict second;

	if (found < 0 || verdict->confidence.route || other == LBR_NO_CALL || !can_judge(w, other))
		return found;
	again = judge_node(w, other, NULL, &second);
	if (again <= 0 || (found && !second.confidence.route)) {
		lbr_verdict__exit(&second);
		if (again < 0)
			return again;
		/* A call near the delivery says less than the origin that the hooks have seen. */
		return other == w->node && w->verdict->candidates.nr ? 0 : found;
	}
	lbr_verdict__replace(verdict, second);
	*node = other;
	return again;
}

/* Replace the verdict if the call record gives a better one. Returns 0 or a negative errno. */
int lbr_walk__judge_by_calls(struct lbr_walk *w)
{
	const struct lbr_snapshot *root = w->tree.root;
	bool is_doubtful = w->is_doubtful || w->other_origin != LBR_NO_CALL;
	int node = is_doubtful ? (int)root->nr_below : w->node, found;
	bool has_message = w->own_log != LBR_NO_CALL &&
			   lbr_verdict__has(w->verdict, LBR_DOUBT_UNSURE_GOAL);
	bool is_shown = !is_doubtful && lbr_verdict__shows_check(w->verdict);
	struct lbr_verdict verdict;

	if (!root->called.nr || !can_judge(w, node) ||
	    lbr_verdict__has(w->verdict, LBR_DOUBT_REPLACED) || w->verdict->is_bad_address)
		return 0;
	if (!is_doubtful && lbr_verdict__kind(w->verdict) == LBR_EXACT)
		return 0;
	found = is_shown ? judge_node(w, node, w->verdict, &verdict) :
			   judge_best_node(w, &node, &verdict);
	if (found <= 0 ||
	    !(is_shown ? settles(&verdict, w->verdict) : says_more(&verdict, w->verdict))) {
		lbr_verdict__exit(&verdict);
		return found < 0 ? found : 0;
	}
	lbr_verdict__replace(w->verdict, verdict);
	w->chain->evidence = w->chain->origin = lbr_walk__node(w, node);
	if (is_doubtful && node == (int)root->nr_below) {
		w->chain->links.nr = 0;
		w->is_doubtful = false;
		w->other_origin = LBR_NO_CALL;
	}
	if (has_message && verdict.confidence.route)
		return judge_by_message(w);
	return lbr_verdict__has(w->verdict, LBR_DOUBT_UNSURE_CHAIN) ? judge_by_probes(w) : 0;
}
