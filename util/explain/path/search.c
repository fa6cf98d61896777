// SPDX-License-Identifier: GPL-2.0
/*
 * Searches the control flow backwards for the paths that produce a sequence, with a summary for
 * each call, as in context-free reachability. search.h defines the terms.
 *
 * The search runs backwards because the stack is only known at the end: the snapshot was taken as
 * a known function returned, or at a known call. A step back over a taken branch of a recorded
 * kind must use up the sequence's next edge, so a conditional jump that is not in the sequence was
 * not taken.
 *
 * What a callee can have done depends only on how many edges were used when it returned. So each
 * pair (function, edges used) is searched once, as a frame, and the calls that wait on the frame
 * go on from each of its starts as it is found. That keeps the search polynomial without dropping
 * true paths.
 *
 * Most calls produce no edge at all. One edgeless frame for each function stands for all such
 * calls, and prune.c says which calls can have produced the next edge instead. Most calls also lie
 * wholly within the sequence, because their caller has an older edge. Their frames have a depth
 * budget of 0, and visit only instructions in the function's reach.
 *
 * Unseen code is a frame too. It may do nothing, or be guessed to call functions that have an
 * edge. A guess has a cost, and everything else is free. A guess can explain away any stretch of
 * the sequence, so none is made until the search is stuck, and then first near the edge where it
 * is.
 */
#include <errno.h>
#include <linux/kernel.h>
#include "search.h"

/* A guess costs a little, each edge inside it more, and an unexplained edge by far the most. */
#define COST_GUESS		1
#define COST_GUESSED_EDGE	16
#define COST_UNEXPLAINED_EDGE	4096

/* An unseen call is tried with this many callees: the functions of the next newest edges. */
#define MAX_GUESSES	16

static bool next_edge_is_from(const struct lbr_search *s, u32 used, const struct lbr_insn *insn)
{
	return used < s->nr_edges && s->edges[used].from == insn->addr;
}

/* Step back over a taken branch, which must be in the sequence if its kind is recorded. */
static void take(struct lbr_search *s, u32 frame, u32 idx, u32 used, u32 cost, struct lbr_link link)
{
	const struct lbr_insn *insn = &s->frames.at[frame].cfg->insns[idx];
	bool jcc = insn->flow == LBR_FLOW_JCC;

	link.recorded = (jcc ? !insn->unprobed : s->seq->all_kinds && insn->len) &&
			!(s->open && used == s->nr_edges);
	if (!link.recorded ||
	    (s->frames.at[frame].level != LBR_LEVEL_EDGELESS && next_edge_is_from(s, used, insn)))
		lbr_search__reach(s, frame, idx, used + link.recorded, cost, link);
}

/* The cost of a path from @start. Edges left over at the outermost caller count as unexplained. */
u32 lbr_search__cost(const struct lbr_search *s, const struct lbr_node *start)
{
	int level = s->frames.at[start->frame].level;

	return start->cost + (level >= 0 && level + 1 == s->nr_callers ?
			      COST_UNEXPLAINED_EDGE * (s->nr_edges - start->used) : 0);
}

/* Does one frame stand for all the calls of a function that produced no edge? */
static bool shares_edgeless_frames(const struct lbr_search *s)
{
	return !s->seq->all_kinds && (s->nr_edges || !s->open);
}

/* The frame that @waiter waits on can begin at node @sub, so continue backwards from the call. */
static void resume(struct lbr_search *s, struct lbr_waiter waiter, u32 sub)
{
	const struct lbr_cfg *cfg = s->frames.at[waiter.frame].cfg;
	const struct lbr_node *start = &s->nodes.at[sub];
	const struct lbr_frame *callee = &s->frames.at[start->frame];
	u32 edges = start->used - callee->used, used = waiter.used + edges;
	u32 cost = lbr_search__cost(s, start) +
		   (waiter.to == LBR_NO_NODE ? 0 : s->nodes.at[waiter.to].cost);
	struct lbr_link link = { .sub = sub, .to = waiter.to };

	if (!cfg) {
		if (edges)
			lbr_search__reach(s, waiter.frame, 0, used,
					  cost + COST_GUESS + COST_GUESSED_EDGE * edges, link);
	} else if (waiter.idx == cfg->nr) {
		lbr_search__reach(s, waiter.frame, waiter.idx, used, cost, link);
	} else if (edges || (shares_edgeless_frames(s) ?
			     !callee->cfg || callee->level == LBR_LEVEL_EDGELESS : !s->nr_edges)) {
		take(s, waiter.frame, waiter.idx, used, cost, link);
	}
}

/* The depth budget of a call from the frame @above to @callee, which returned at edge @used. */
static int budget_below(const struct lbr_search *s, const struct lbr_frame *above,
			const struct lbr_reach *callee, u32 used, bool tail)
{
	if (!above->budget || (above->reach && above->reach->oldest > used))
		return 0;
	/* With no edges at all, the budget is not counted down: only tail jumps are followed. */
	return !callee || callee->oldest > used || !s->nr_edges ? LBR_MAX_BUDGET :
								   above->budget - !tail;
}

static u32 find_edgeless_frame(struct lbr_search *s, struct lbr_reach *reach)
{
	if (!reach)
		return lbr_search__frame(s, NULL, 0, LBR_LEVEL_EDGELESS, 0);
	if (!reach->edgeless_frame)
		reach->edgeless_frame = lbr_search__frame(s, reach, 0, LBR_LEVEL_EDGELESS, 0);
	return reach->edgeless_frame;
}

/* Was @waiter's call stepped over before, at a higher cost? Then it is already registered. */
static bool is_repeat(const struct lbr_search *s, struct lbr_waiter waiter)
{
	return waiter.to != LBR_NO_NODE && s->nodes.at[waiter.to].visited && !s->in_deferred;
}

static void wait_on(struct lbr_search *s, u32 frame, struct lbr_waiter waiter)
{
	if (s->err)
		return;
	if (!is_repeat(s, waiter))
		lbr_search__add_waiter(s, frame, waiter);
	lbr_search__for_each_start(s, frame, start)
		resume(s, waiter, start);
}

/* May a guess begin at @waiter's edge? If not yet, defer it for lbr_search__guess_more(). */
static bool may_guess(struct lbr_search *s, struct lbr_waiter waiter)
{
	if (s->guessing != LBR_GUESS_ON_DEMAND || test_bit(waiter.used, s->guess_at))
		return true;
	if (!is_repeat(s, waiter) && lbr_array__push(&s->deferred, waiter))
		s->err = -ENOMEM;
	return false;
}

/* Can the call's newest branch be the sequence's next edge? */
static bool may_leave_edge(struct lbr_search *s, struct lbr_reach *callee, int budget,
			   struct lbr_waiter waiter)
{
	enum lbr_end ending;

	if (!shares_edgeless_frames(s))
		return true;
	if (waiter.used == s->nr_edges)
		return false;
	ending = lbr_prune_cache__ends_with(&s->cache, callee, budget, waiter.used);
	return ending == LBR_END_POSSIBLE ||
	       (ending == LBR_END_NEEDS_GUESS && may_guess(s, waiter));
}

/* Wait on the frames that stand for a call of @callee, which is NULL for unseen code. */
static void enter(struct lbr_search *s, struct lbr_reach *callee, struct lbr_waiter waiter)
{
	const struct lbr_frame above = s->frames.at[waiter.frame];
	int budget = budget_below(s, &above, callee, waiter.used, waiter.to == LBR_NO_NODE);
	int level = LBR_LEVEL_CALLEE;

	if (above.level == LBR_LEVEL_EDGELESS ||
	    (callee && shares_edgeless_frames(s) && !s->in_deferred))
		wait_on(s, find_edgeless_frame(s, callee), waiter);
	if (above.level == LBR_LEVEL_EDGELESS ||
	    (callee && !may_leave_edge(s, callee, budget, waiter)))
		return;
	if (!callee && waiter.frame &&
	    !lbr_reach__allow_guess(above.reach, waiter.idx, above.budget))
		level = LBR_LEVEL_NO_GUESSES;
	else if (!callee && s->guessing == LBR_GUESS_MANY &&
		 (!waiter.frame || above.reach->oldest))
		level = LBR_LEVEL_MANY_GUESSES;
	wait_on(s, lbr_search__frame(s, callee, waiter.used, level, budget), waiter);
}

/* Step back over a call, or over a tail jump if @to is LBR_NO_NODE. */
static void step_over(struct lbr_search *s, u32 frame, u32 idx, u32 used, u32 cost, u32 to)
{
	const struct lbr_insn *insn = &s->frames.at[frame].cfg->insns[idx];
	struct lbr_link link = { .sub = LBR_NO_NODE, .to = to };
	struct lbr_func *callee;

	if (!s->frames.at[frame].budget && !s->frames.at[frame].reach->reachable[idx])
		return;
	callee = lbr_text__callee(s->query->text, lbr_sequence__target(s->seq, insn));
	/* The sequence omits a tracer's branches, except the return that ends a tail call. */
	if (insn->hook || (callee && lbr_role__is_tracing(callee->role))) {
		if (to == LBR_NO_NODE)
			take(s, frame, idx, used, cost, link);
		else
			lbr_search__reach(s, frame, idx, used, cost, link);
		return;
	}
	if (s->seq->all_kinds && to != LBR_NO_NODE &&
	    (used == s->nr_edges || s->edges[used].to != insn->addr + insn->len))
		return;
	enter(s, lbr_search__reach_of(s, lbr_query__visible(s->query, callee)),
	      (struct lbr_waiter){ .frame = frame, .idx = idx, .used = used, .to = to });
}

/* Node @id is in unseen code. Try the functions of the next edges as what that code called. */
static void guess_calls(struct lbr_search *s, u32 id)
{
	const struct lbr_node at = s->nodes.at[id];
	const struct lbr_frame frame = s->frames.at[at.frame];
	struct lbr_waiter waiter = { .frame = at.frame, .used = at.used, .to = id };
	const struct lbr_reach *tried[MAX_GUESSES];
	int nr_tried = 0;

	if (frame.level == LBR_LEVEL_NO_GUESSES || frame.level == LBR_LEVEL_EDGELESS ||
	    (at.used > frame.used && frame.level != LBR_LEVEL_MANY_GUESSES) ||
	    !may_guess(s, waiter))
		return;
	for (u32 i = at.used;
	     i < s->nr_edges && nr_tried < MAX_GUESSES && lbr_search__spend(s, LBR_NODE_WORK);
	     i++) {
		struct lbr_func *func = lbr_text__owner(s->query->text, s->edges[i].from);
		struct lbr_cfg *cfg = lbr_query__visible(s->query, func);
		struct lbr_reach *callee = lbr_search__reach_of(s, cfg);
		int seen = 0, budget;

		while (seen < nr_tried && tried[seen] != callee)
			seen++;
		if (!callee || seen < nr_tried)
			continue;
		/* Edges older than one in the traced function or a caller precede this call. */
		if (lbr_query__is_caller(s->query, func) ||
		    (!s->callers && lbr_func__has(func, s->query->snap->target->addr)))
			break;
		tried[nr_tried++] = callee;
		budget = budget_below(s, &frame, callee, at.used, false);
		if (may_leave_edge(s, callee, budget, waiter))
			wait_on(s, lbr_search__frame(s, callee, at.used, LBR_LEVEL_CALLEE, budget),
				waiter);
	}
}

static u32 find_caller_frame(struct lbr_search *s, int level, u32 used)
{
	return lbr_search__frame(s, lbr_search__reach_of(s, s->callers[level].cfg), used, level,
				 LBR_MAX_BUDGET);
}

/* Can @insn follow the one before? Not after a WARN(), whose handler would have filled the LBR. */
static bool may_fall_through(const struct lbr_search *s, const struct lbr_insn *insn)
{
	if (!insn->follows)
		return false;
	return !insn[-1].warns || !lbr_engine__can_be_overwritten(s->query->engine);
}

/* A label that only recorded jumps lead to needs the function to have an edge that is left. */
static bool may_be_jumped_to(const struct lbr_search *s, const struct lbr_node *at,
			     const struct lbr_insn *insn)
{
	const struct lbr_frame *frame = &s->frames.at[at->frame];

	return insn->has_silent_jumper ||
	       (frame->level != LBR_LEVEL_EDGELESS && frame->reach->oldest > at->used);
}

/* Find everything that can have run just before a node. */
static void step_back(struct lbr_search *s, u32 id)
{
	const struct lbr_node at = s->nodes.at[id];
	const struct lbr_cfg *cfg = s->frames.at[at.frame].cfg;
	struct lbr_link link = { .sub = LBR_NO_NODE, .to = id };
	struct lbr_link straight = { .sub = LBR_NO_NODE, .to = id, .straight = true };
	int level = s->frames.at[at.frame].level;
	const struct lbr_insn *insn;

	if (lbr_search__ran_out(s, &at) || (cfg && at.idx == cfg->nr))
		return;
	if (!cfg) {
		guess_calls(s, id);
		return;
	}
	insn = &cfg->insns[at.idx];
	if (!at.idx && level >= 0 && level + 1 < s->nr_callers)
		wait_on(s, find_caller_frame(s, level + 1, at.used),
			(struct lbr_waiter){
				.frame = at.frame, .idx = cfg->nr, .used = at.used, .to = id,
			});
	if (insn->follows && insn[-1].flow == LBR_FLOW_CALL)
		step_over(s, at.frame, at.idx - 1, at.used, at.cost, id);
	else if (may_fall_through(s, insn))
		lbr_search__reach(s, at.frame, insn[-1].top_of_run, at.used, at.cost, straight);
	for (u32 i = may_be_jumped_to(s, &at, insn) ? insn->first_jumper : LBR_NO_INSN;
	     i != LBR_NO_INSN && lbr_search__spend(s, 1); i = cfg->insns[i].next_jumper)
		take(s, at.frame, i, at.used, at.cost, link);
	if (!lbr_cfg__may_be_case(cfg, at.idx) || !lbr_search__spend(s, cfg->nr))
		return;
	for (u32 i = 0; i < cfg->nr; i++) {
		if (cfg->insns[i].is_unread_table)
			take(s, at.frame, i, at.used, at.cost, link);
	}
	lbr_array__for_each(&cfg->cases, edge) {
		if (edge->to == at.idx && !cfg->insns[edge->from].is_unread_table)
			take(s, at.frame, edge->from, at.used, at.cost, link);
	}
}

/* Add a node for each instruction at which frame @id can end. */
static void seed(struct lbr_search *s, u32 id)
{
	const struct lbr_frame frame = s->frames.at[id];
	const struct lbr_caller *caller = frame.level < 0 ? NULL : &s->callers[frame.level];
	struct lbr_link end = { .sub = LBR_NO_NODE, .to = LBR_NO_NODE };

	if (!frame.cfg) {
		lbr_search__reach(s, id, 0, frame.used, 0, end);
		return;
	}
	if (!lbr_search__spend(s, frame.cfg->nr / 4))
		return;
	if (caller && caller->call != LBR_NO_INSN) {
		take(s, id, caller->call, frame.used, 0, end);
		return;
	}
	for (u32 i = 0; i < frame.cfg->nr_exits && !s->err; i++) {
		u32 idx = frame.cfg->exits[i];
		const struct lbr_insn *insn = &frame.cfg->insns[idx];
		bool is_tail = insn->flow == LBR_FLOW_TAIL;

		if (!frame.budget && !frame.reach->reachable[idx])
			continue;
		if (!caller && is_tail)
			step_over(s, id, idx, frame.used, 0, LBR_NO_NODE);
		else if (!caller || (is_tail && insn->target == caller->callee))
			take(s, id, idx, frame.used, 0, end);
	}
}

/* A node is visited again whenever it gets a cheaper link. */
static void visit(struct lbr_search *s, u32 id)
{
	struct lbr_node *node = &s->nodes.at[id];
	u32 waiter = node->is_start ? s->frames.at[node->frame].first_waiter : LBR_NO_NODE;

	node->queued = false;
	for (; !s->err && waiter != LBR_NO_NODE; waiter = s->waiters.at[waiter].next)
		resume(s, s->waiters.at[waiter], id);
	step_back(s, id);
	s->nodes.at[id].visited = true;
}

static int run(struct lbr_search *s)
{
	size_t visited = 0;

	while (!s->err && (s->nr_seeded < s->frames.nr || visited < s->queue.nr)) {
		if (s->nr_seeded < s->frames.nr)
			seed(s, s->nr_seeded++);
		else
			visit(s, s->queue.at[visited++]);
	}
	s->queue.nr = 0;
	return s->err;
}

/*
 * Search back from the return of @cfg. The starts of frame 0 are the result. @whole says that the
 * sequence begins before the call. Returns 0, -E2BIG or -ENOMEM.
 */
int lbr_search__from_return(struct lbr_search *s, struct lbr_cfg *cfg, bool whole)
{
	lbr_search__frame(s, lbr_search__reach_of(s, cfg), 0, LBR_LEVEL_CALLEE,
			  whole || !s->open ? 0 : LBR_MAX_BUDGET);
	return run(s);
}

/* Like lbr_search__from_return(), but from the call that @callers[0] made, and on outwards. */
int lbr_search__from_call(struct lbr_search *s, const struct lbr_caller *callers, int nr)
{
	s->callers = callers;
	s->nr_callers = nr;
	find_caller_frame(s, 0, 0);
	return run(s);
}

/*
 * Allow guesses at one more edge, the nearest to where the search is stuck, and continue the
 * search. -ENOENT if they are already allowed everywhere.
 */
int lbr_search__guess_more(struct lbr_search *s)
{
	u32 used = min(s->most_used + 1, s->nr_edges);

	while (used && test_bit(used - 1, s->guess_at))
		used--;
	if (!used || s->guessing != LBR_GUESS_ON_DEMAND)
		return -ENOENT;
	__set_bit(--used, s->guess_at);
	s->in_deferred = true;
	for (size_t i = 0; lbr_search__spend(s, 1) && i < s->deferred.nr; i++) {
		struct lbr_waiter call = s->deferred.at[i];

		if (call.used == used && s->frames.at[call.frame].cfg)
			step_over(s, call.frame, call.idx, used, 0, call.to);
		else if (call.used == used)
			guess_calls(s, call.to);
	}
	s->in_deferred = false;
	return run(s);
}
