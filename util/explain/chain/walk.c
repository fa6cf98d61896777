// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the node that the current node's error came from. That is the newest failing call within it
 * that gave the same error, at a place from which the code can return it. The same errno alone
 * joins two nodes only if the error went through memory.
 */
#include <linux/kernel.h>
#include "lbrsnap/util/code/known_funcs.h"
#include "lbrsnap/util/code/outcomes.h"
#include "walk.h"

#define MAY_GIVE_ERROR	(LBR_GIVES_GOAL | LBR_GIVES_OTHER | LBR_GIVES_NO_ANSWER)

int lbr_walk__add_link(struct lbr_walk *w, int node, enum lbr_join join)
{
	return lbr_array__push(&w->chain->links,
			       ((struct lbr_chain_link){ lbr_walk__node(w, node), join }));
}

static bool is_failed_child(const struct lbr_walk *w, int i)
{
	return w->tree.parent[i] == w->node && (lbr_walk__node(w, i)->flags & LBR_SNAP_FAILED);
}

/*
 * May a call within the current node have failed and left no snapshot? That is so if hooks are
 * missing, or if the node's branch stack shows a module, since modules seldom have hooks.
 */
static bool may_lack_callee(const struct lbr_walk *w)
{
	const struct lbr_snapshot *snap = lbr_walk__node(w, w->node);

	for (u32 i = 0; i < snap->nr_branches; i++) {
		const struct lbr_func *func = lbr_text__find(w->flow.text, snap->branches[i].from);

		if (func && func->module)
			return true;
	}
	return w->rec->nr_dropped_hooks || w->rec->meta.nr_unhooked ||
	       (w->tree.root->flags & LBR_SNAP_INCOMPLETE);
}

/* The last failing call within the current node, whatever its error. */
int lbr_walk__newest_failure(const struct lbr_walk *w)
{
	for (int i = w->node - 1; i >= 0; i--) {
		if (is_failed_child(w, i))
			return i;
	}
	return LBR_NO_CALL;
}

/* How surely the frames @first to @end of @node's call chain all pass the error up. */
static enum lbr_error_flow passing_up_to(struct lbr_walk *w, int node, u32 first, u32 end)
{
	enum lbr_error_flow least = LBR_PASSES_ALONE;

	for (u32 i = first; least != LBR_PASSES_NOT && i < end; i++)
		least = min(least,
			    lbr_propagation__passing(&w->flow, lbr_walk__node(w, node)->chain[i]));
	return least;
}

/* How surely the error passes from the frame @first up to and through @node's parent. */
static enum lbr_error_flow passing(struct lbr_walk *w, int node, u32 first)
{
	return passing_up_to(w, node, first, w->tree.inner[node]);
}

/* Was the instruction at @addr one of the calls under way when @node was taken? */
bool lbr_walk__was_called_at(const struct lbr_walk *w, int node, u64 addr)
{
	const struct lbr_snapshot *snap = lbr_walk__node(w, node);

	for (u32 i = 0; i < min(w->tree.inner[node] + 1, snap->nr_chain); i++) {
		u32 idx;
		const struct lbr_cfg *cfg =
			lbr_propagation__call_before(w->flow.text, snap->chain[i], &idx);

		if (cfg && cfg->insns[idx].addr == addr)
			return true;
	}
	return false;
}

/* Did the node @i return the error that was delivered? */
bool lbr_walk__has_error(const struct lbr_walk *w, int i)
{
	return (s32)lbr_walk__node(w, i)->retval == (s32)w->flow.error;
}

/*
 * For netlink, io_uring and the like: the failing call whose error is being delivered. It has
 * returned to the function that delivers, or to a caller of that. A batch is answered in order, so
 * the delivery's rank picks among several.
 */
int lbr_walk__find_request(struct lbr_walk *w, enum lbr_join *join)
{
	const struct lbr_snapshot *delivery = lbr_walk__node(w, w->node);
	int found = LBR_NO_CALL;
	u32 nr = 0;

	for (int i = 0; i < w->node; i++) {
		u32 frames = w->tree.inner[i];

		if (!is_failed_child(w, i) || !lbr_walk__has_error(w, i))
			continue;
		if (lbr_walk__node(w, i)->target->hook == LBR_HOOK_EXIT &&
		    passing_up_to(w, i, 0, frames ? frames - 1 : 0) == LBR_PASSES_NOT)
			continue;
		if (nr++ <= delivery->rank)
			found = i;
	}
	*join = LBR_JOIN_INFERRED;
	if (found != LBR_NO_CALL)
		w->is_doubtful |= nr <= delivery->rank ||
				  (nr > 1 && (delivery->flags & LBR_SNAP_INCOMPLETE));
	return found;
}

/*
 * The newest failing call within the current node, if the code leaves no doubt that the error is
 * that call's. The node's own branch stack then needs no search. If hooks are missing, another
 * callee may have failed later, so the code must return this call's error at once.
 */
int lbr_walk__find_sure_callee(struct lbr_walk *w)
{
	enum lbr_error_flow enough = may_lack_callee(w) ? LBR_PASSES_ALWAYS : LBR_PASSES;

	for (int i = w->node - 1; i >= 0; i--) {
		if (!is_failed_child(w, i) || !lbr_walk__has_error(w, i))
			continue;
		if (lbr_walk__node(w, i)->target->hook != LBR_HOOK_EXIT || !w->tree.inner[i])
			break;
		return passing(w, i, 0) >= enough ? i : LBR_NO_CALL;
	}
	return LBR_NO_CALL;
}

/* The newest failing call within the current node whose error the node can have returned. */
int lbr_walk__find_callee(struct lbr_walk *w, enum lbr_join *join)
{
	const struct lbr_site *call = &w->verdict->headline;
	bool knows_call = call->cfg && call->is_call && !w->verdict->from_code &&
			  w->verdict->candidates.nr <= 1;

	for (int i = w->node - 1; i >= 0; i--) {
		const struct lbr_snapshot *snap = lbr_walk__node(w, i);
		enum lbr_error_flow passes;

		if (!is_failed_child(w, i) || !lbr_walk__has_error(w, i))
			continue;
		/* A probed run of the very same call sees more than its hook did. */
		if (snap->target->addr == lbr_walk__node(w, w->node)->target->addr &&
		    !w->tree.inner[i]) {
			*join = LBR_JOIN_RECORDED;
			return i;
		}
		if (snap->target->hook != LBR_HOOK_EXIT)
			continue;
		passes = passing(w, i, 0);
		if (passes == LBR_PASSES_NOT)
			continue;
		if (knows_call && lbr_walk__was_called_at(w, i, call->cfg->insns[call->idx].addr)) {
			*join = LBR_JOIN_RECORDED;
			return i;
		}
		*join = LBR_JOIN_INFERRED;
		w->is_doubtful |= passes < (may_lack_callee(w) ? LBR_PASSES_ALWAYS : LBR_PASSES);
		return i;
	}
	return LBR_NO_CALL;
}

/* For an error that went through memory: the newest earlier snapshot with it, in any call. */
int lbr_walk__find_stored(struct lbr_walk *w, enum lbr_join *join)
{
	int found = LBR_NO_CALL;

	for (int i = w->node - 1; i >= 0; i--) {
		int parent = w->tree.parent[i];

		if (parent == LBR_NO_PARENT || !(lbr_walk__node(w, i)->flags & LBR_SNAP_FAILED) ||
		    !lbr_walk__has_error(w, i))
			continue;
		if (parent < w->node && lbr_walk__has_error(w, parent))
			continue;
		if (found == LBR_NO_CALL)
			found = i;
		else if (w->other_origin == LBR_NO_CALL)
			w->other_origin = i;
		else if (w->other_origin != i)
			w->is_doubtful = true;
	}
	/* A function that had no hook may have stored the same error. */
	if (found != LBR_NO_CALL)
		w->is_doubtful |= may_lack_callee(w);
	*join = LBR_JOIN_MEMORY;
	return found;
}

/* The frame of the function that wrote the message @log, past wrappers such as dev_err(). */
u32 lbr_walk__author_of(const struct lbr_walk *w, int log)
{
	const struct lbr_snapshot *snap = lbr_walk__node(w, log);
	u32 frame = 0;

	for (; frame + 1 < w->tree.inner[log]; frame++) {
		const struct lbr_func *func = lbr_text__owner(w->flow.text, snap->chain[frame] - 1);

		if (!func || !lbr_name__logs(func->name))
			break;
	}
	return frame;
}

/* Did a callee log @log, and must its caller then fail? The caller's test is then the check. */
static bool precedes_check(struct lbr_walk *w, int log)
{
	u32 author = lbr_walk__author_of(w, log), nr = w->tree.inner[log] - author;
	const u64 *frames = lbr_walk__node(w, log)->chain + author;

	return nr > 1 && lbr_propagation__forces(&w->flow, frames, nr,
						 lbr_value__unknown(LBR_DEF_OLDER),
						 w->flow.error);
}

/* Can the function of @frame have returned an error after @log, and left no snapshot? */
static bool may_fail_unseen(struct lbr_walk *w, int log, u32 frame)
{
	const struct lbr_snapshot *snap = lbr_walk__node(w, log);
	const struct lbr_func *func = lbr_text__owner(w->flow.text, snap->chain[frame] - 1);

	return func && lbr_recording__hook(w->rec, func->start) != LBR_HOOK_ATTACHED &&
	       (lbr_propagation__results_after(&w->flow, snap->chain[frame]) & MAY_GIVE_ERROR) &&
	       passing_up_to(w, log, frame + 1, frame + 2) != LBR_PASSES_NOT;
}

/* The frame whose error @log is about. With hooks missing, an unhooked callee is likelier. */
static u32 guess_failed_frame(struct lbr_walk *w, int log)
{
	u32 own = w->tree.inner[log] - 1;

	if (!may_lack_callee(w))
		return own;
	for (u32 frame = lbr_walk__author_of(w, log); frame < own; frame++) {
		if (may_fail_unseen(w, log, frame))
			return frame;
	}
	return own;
}

/*
 * Find a log call that came before the error. @goal gets the frame whose function makes the error:
 * the innermost one that must, or else a guess.
 */
int lbr_walk__find_log(struct lbr_walk *w, struct lbr_goal *goal)
{
	*goal = (struct lbr_goal){ .kind = LBR_GOAL_LOG, .value = w->flow.error };
	for (int i = w->node - 1; i >= 0; i--) {
		const struct lbr_snapshot *snap = lbr_walk__node(w, i);
		u64 answers = 0;

		if (w->tree.parent[i] != w->node || !lbr_snapshot__is_log(snap))
			continue;
		for (u32 frame = 0; frame < w->tree.inner[i]; frame++) {
			answers = lbr_propagation__results_after(&w->flow, snap->chain[frame]);
			goal->frame = frame;
			goal->is_sure = answers == LBR_GIVES_GOAL &&
					passing(w, i, frame + 1) != LBR_PASSES_NOT;
			if (goal->is_sure)
				return i;
		}
		/* Only the last thing that it logged can be a guess at its error. */
		if (answers & MAY_GIVE_ERROR) {
			goal->frame = guess_failed_frame(w, i);
			return precedes_check(w, i) ? LBR_NO_CALL : i;
		}
	}
	return LBR_NO_CALL;
}

/*
 * One message can pass two hooks, and the first overwrites the branch stack of the second. Returns
 * the node of the first.
 */
int lbr_walk__first_hook_of(const struct lbr_walk *w, int log)
{
	const struct lbr_snapshot *snap = lbr_walk__node(w, log);
	const struct lbr_snapshot *before = log ? lbr_walk__node(w, log - 1) : NULL;

	if (before && lbr_snapshot__is_log(before) &&
	    lbr_tree__same_site(&w->tree, log - 1, log) && !before->message &&
	    before->target != snap->target)
		return log - 1;
	return log;
}
