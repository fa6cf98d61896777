// SPDX-License-Identifier: GPL-2.0
/*
 * The search runs backwards, because only there is the stack known: the
 * snapshot was taken as a known function returned, or at a known call. Each
 * step back over a recorded kind of branch must use up the trail's next edge,
 * so a conditional that is not in the trail was not taken.
 *
 * What a callee can have done depends only on how many edges were used when it
 * returned. So each (function, edges used) is searched once, as a frame, and
 * the calls that wait on it go on from each of its starts as that is found.
 * This keeps the search polynomial without pruning, which would lose true paths.
 *
 * Most calls are known to lie wholly within the trail, because their caller has
 * an older edge. Their frames have no slack, and visit only instructions that
 * can be reached from the entry, which is what makes the search fast.
 *
 * Code that cannot be seen (behind an indirect call, without saved text, or
 * without probes) is a frame too. It may do nothing, or call functions that the
 * trail names. Such a guess has a cost, and everything else is free.
 */
#include <errno.h>
#include <linux/kernel.h>
#include "search.h"

#define COST_GUESS		1
#define COST_GUESSED_EDGE	16
#define COST_UNEXPLAINED_EDGE	4096

/* Levels of frames that are not callers. */
#define PLAIN		(-1)
#define MANY_GUESSES	(-2)
#define NO_GUESSES	(-3)
#define SILENT		(-4)

#define MAX_GUESSES	16
/* In words of memory or steps of about as much time: some 50 MB, and half a second. */
#define MAX_WORK	12000000
#define NODE_WORK	16
#define FRAME_WORK	64

void lbr_search__init(struct lbr_search *s, const struct lbr_query *query,
		      const struct lbr_trail *trail, u32 first, u32 nr)
{
	*s = (struct lbr_search){
		.query = query, .trail = trail, .nr_edges = nr,
		.edges = nr ? trail->edges.at + first : NULL,
		.open = trail->cut != LBR_CUT_NONE || first + nr < trail->edges.nr,
	};
	lbr_hash__init(&s->frame_ids);
	lbr_atlas__init(&s->atlas, query, trail, s->edges, nr);
}

void lbr_search__exit(struct lbr_search *s)
{
	lbr_array__for_each(&s->frames, frame) {
		lbr_array__free(&frame->starts);
		lbr_array__free(&frame->waiters);
	}
	lbr_array__free(&s->frames);
	lbr_array__free(&s->nodes);
	lbr_array__free(&s->links);
	lbr_array__free(&s->queue);
	lbr_array__free(&s->put_off);
	hashmap__clear(&s->frame_ids);
	lbr_atlas__exit(&s->atlas);
}

static bool spend(struct lbr_search *s, size_t work)
{
	s->work += work;
	if (s->work + s->atlas.work > MAX_WORK && !s->err)
		s->err = -E2BIG;
	return !s->err;
}

static u32 find_node(struct lbr_search *s, u32 id, u32 idx, u32 used)
{
	u32 *bucket = &s->buckets[lbr_hash__mix(id, (u64)used << 32 | idx << 16) % LBR_BUCKETS];
	struct lbr_frame *frame = &s->frames.at[id];
	bool top = frame->level < 0 || frame->level + 1 == s->nr_callers;
	struct lbr_node *node;

	for (u32 at = *bucket; at; at = node->in_bucket, s->work++) {
		node = &s->nodes.at[at - 1];
		if (node->frame == id && node->idx == idx && node->used == used)
			return at - 1;
	}
	node = lbr_array__add(&s->nodes);
	if (node) {
		*node = (struct lbr_node){
			.frame = id, .idx = idx, .used = used, .cost = UINT_MAX,
			.links = LBR_NO_NODE, .in_bucket = *bucket,
		};
		node->is_start = lbr_search__ran_out(s, node) || idx == (top ? 0 : frame->cfg->nr);
	}
	if (!node || (node->is_start && lbr_array__push(&frame->starts, s->nodes.nr - 1))) {
		s->err = -ENOMEM;
		return LBR_NO_NODE;
	}
	s->most_used = max(s->most_used, used);
	*bucket = s->nodes.nr;
	return s->nodes.nr - 1;
}

/* Note that instruction @idx may have run, followed by @link. */
static void reach(struct lbr_search *s, u32 frame, u32 idx, u32 used, u32 cost,
		  struct lbr_link link)
{
	const struct lbr_frame *in = &s->frames.at[frame];
	struct lbr_node *node;
	u32 id, *end;

	if (!in->slack &&
	    ((s->open && used == s->nr_edges) || (in->cfg && !in->bounds->reachable[idx])))
		return;
	id = spend(s, NODE_WORK) ? find_node(s, frame, idx, used) : LBR_NO_NODE;
	if (id == LBR_NO_NODE || cost > s->nodes.at[id].cost)
		return;
	node = &s->nodes.at[id];
	if (cost < node->cost) {
		node->cost = cost;
		node->links = LBR_NO_NODE;
		if (!node->queued && lbr_array__push(&s->queue, id))
			s->err = -ENOMEM;
		node->queued = true;
	}

	link.next = LBR_NO_NODE;
	if (lbr_array__push(&s->links, link)) {
		s->err = -ENOMEM;
		return;
	}
	for (end = &node->links; *end != LBR_NO_NODE; end = &s->links.at[*end].next) {
		if (s->links.at[*end].to == link.to && s->links.at[*end].sub == link.sub &&
		    s->links.at[*end].recorded == link.recorded &&
		    s->links.at[*end].straight == link.straight) {
			s->links.nr--;
			return;
		}
		s->work++;
	}
	*end = s->links.nr - 1;
}

static bool next_edge_is_from(const struct lbr_search *s, u32 used, const struct lbr_insn *insn)
{
	return used < s->nr_edges && s->edges[used].from == insn->addr;
}

/* Step back over a taken branch, which must be in the trail if its kind is recorded. */
static void take(struct lbr_search *s, u32 frame, u32 idx, u32 used, u32 cost,
		 struct lbr_link link)
{
	const struct lbr_insn *insn = &s->frames.at[frame].cfg->insns[idx];
	bool jcc = insn->flow == LBR_FLOW_JCC;

	link.recorded = (jcc ? !insn->blind : s->trail->all_kinds && insn->len) &&
			!(s->open && used == s->nr_edges);
	if (!link.recorded ||
	    (s->frames.at[frame].level != SILENT && next_edge_is_from(s, used, insn)))
		reach(s, frame, idx, used + link.recorded, cost, link);
}

/* Nothing is known above the last caller, so what is left there stays unexplained. */
u32 lbr_search__cost(const struct lbr_search *s, const struct lbr_node *start)
{
	int level = s->frames.at[start->frame].level;

	return start->cost + (level >= 0 && level + 1 == s->nr_callers ?
			      COST_UNEXPLAINED_EDGE * (s->nr_edges - start->used) : 0);
}

/* Does one frame stand for all the calls of a function that left no edge? */
static bool shares_silence(const struct lbr_search *s)
{
	return !s->trail->all_kinds && (s->nr_edges || !s->open);
}

/* Go on with a call, now that the frame that it waits on can begin at the node @sub. */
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
			reach(s, waiter.frame, 0, used,
			      cost + COST_GUESS + COST_GUESSED_EDGE * edges, link);
	} else if (waiter.idx == cfg->nr) {
		reach(s, waiter.frame, waiter.idx, used, cost, link);
	} else if (edges || (shares_silence(s) ? !callee->cfg || callee->level == SILENT :
						 !s->nr_edges)) {
		take(s, waiter.frame, waiter.idx, used, cost, link);
	}
}

static const struct lbr_bounds *bounds_of(struct lbr_search *s, struct lbr_cfg *cfg)
{
	const struct lbr_bounds *bounds = cfg ? lbr_atlas__bounds(&s->atlas, cfg) : NULL;

	if (cfg && !bounds)
		s->err = -ENOMEM;
	return bounds;
}

/* The slack of a call to @cfg, made by the frame @caller, that returned with @used edges used. */
static int slack_below(struct lbr_search *s, u32 caller, struct lbr_cfg *cfg, u32 used,
		       bool tail)
{
	const struct lbr_bounds *above = s->frames.at[caller].bounds, *own = bounds_of(s, cfg);
	int slack = s->frames.at[caller].slack;

	if (!slack || (above && above->oldest > used))
		return 0;
	/* With no edges at all, only the way in by tail jumps is followed. */
	return !cfg || (own && own->oldest > used) || !s->nr_edges ? LBR_MAX_SLACK : slack - !tail;
}

/* A new frame is seeded when the queue gets to it. */
static u32 find_frame(struct lbr_search *s, struct lbr_cfg *cfg, u32 used, int level, int slack)
{
	struct lbr_frame frame = { .cfg = cfg, .used = used, .level = level, .slack = slack };
	long key = ((level >= 0 ? 0 : (uintptr_t)cfg) - level) << 15 | slack << 12 | used, id;

	if (s->err || hashmap__find(&s->frame_ids, key, &id))
		return s->err ? 0 : id;
	id = s->frames.nr;
	frame.bounds = bounds_of(s, cfg);
	if (hashmap__add(&s->frame_ids, key, id) || lbr_array__push(&s->frames, frame)) {
		s->err = -ENOMEM;
		return 0;
	}
	spend(s, FRAME_WORK);
	return id;
}

/* Has the call been stepped over before, at a higher cost? */
static bool is_repeat(const struct lbr_search *s, struct lbr_waiter waiter)
{
	return waiter.to != LBR_NO_NODE && s->nodes.at[waiter.to].visited && !s->reopening;
}

static void wait_on(struct lbr_search *s, u32 frame, struct lbr_waiter waiter)
{
	if (!s->err && !is_repeat(s, waiter) &&
	    lbr_array__push(&s->frames.at[frame].waiters, waiter))
		s->err = -ENOMEM;
	for (size_t i = 0; !s->err && i < s->frames.at[frame].starts.nr; i++)
		resume(s, waiter, s->frames.at[frame].starts.at[i]);
}

/* If no guess may begin here yet, keep the call for lbr_search__guess_more(). */
static bool may_guess(struct lbr_search *s, struct lbr_waiter waiter)
{
	if (s->guessing != LBR_GUESS_ON_DEMAND || test_bit(waiter.used, s->guess_at))
		return true;
	if (!is_repeat(s, waiter) && lbr_array__push(&s->put_off, waiter))
		s->err = -ENOMEM;
	return false;
}

/* Can the call's newest branch be the trail's next edge? */
static bool may_leave_edge(struct lbr_search *s, struct lbr_cfg *cfg, int slack,
			   struct lbr_waiter waiter)
{
	enum lbr_end ending;

	if (!shares_silence(s))
		return true;
	if (waiter.used == s->nr_edges)
		return false;
	ending = lbr_atlas__ends_with(&s->atlas, cfg, slack, waiter.used);
	return ending == LBR_ENDS_SO || (ending == LBR_ENDS_SO_BY_GUESS && may_guess(s, waiter));
}

/* Wait on the frames that stand for a call of @cfg, which is NULL for unseen code. */
static void enter(struct lbr_search *s, struct lbr_cfg *cfg, struct lbr_waiter waiter)
{
	const struct lbr_frame above = s->frames.at[waiter.frame];
	int slack, level = PLAIN;

	if (above.level == SILENT || (cfg && shares_silence(s) && !s->reopening))
		wait_on(s, find_frame(s, cfg, 0, SILENT, 0), waiter);
	if (above.level == SILENT)
		return;
	slack = slack_below(s, waiter.frame, cfg, waiter.used, waiter.to == LBR_NO_NODE);
	if (cfg && !may_leave_edge(s, cfg, slack, waiter))
		return;
	if (!cfg && waiter.frame && !lbr_bounds__allow_guess(above.bounds, waiter.idx, above.slack))
		level = NO_GUESSES;
	else if (!cfg && s->guessing == LBR_GUESS_MANY && (!waiter.frame || above.bounds->oldest))
		level = MANY_GUESSES;
	wait_on(s, find_frame(s, cfg, waiter.used, level, slack), waiter);
}

/* Step back over a call, or over a tail jump if @to is LBR_NO_NODE. */
static void step_over(struct lbr_search *s, u32 frame, u32 idx, u32 used, u32 cost, u32 to)
{
	const struct lbr_insn *insn = &s->frames.at[frame].cfg->insns[idx];
	struct lbr_link link = { .sub = LBR_NO_NODE, .to = to };
	struct lbr_func *callee;

	if (!s->frames.at[frame].slack && !s->frames.at[frame].bounds->reachable[idx])
		return;
	callee = lbr_text__callee(s->query->text, lbr_trail__target(s->trail, insn));
	/* The trail has nothing of these but the return that ends a tail call. */
	if (insn->hook || (callee && lbr_role__is_tracing(callee->role))) {
		(to == LBR_NO_NODE ? take : reach)(s, frame, idx, used, cost, link);
		return;
	}
	if (s->trail->all_kinds && to != LBR_NO_NODE &&
	    (used == s->nr_edges || s->edges[used].to != insn->addr + insn->len))
		return;
	enter(s, lbr_query__visible(s->query, callee), (struct lbr_waiter){ frame, idx, used, to });
}

static void guess_calls(struct lbr_search *s, u32 id)
{
	const struct lbr_node at = s->nodes.at[id];
	const struct lbr_frame *frame = &s->frames.at[at.frame];
	struct lbr_waiter waiter = { at.frame, 0, at.used, id };
	struct lbr_cfg *tried[MAX_GUESSES];
	int nr_tried = 0;

	if (frame->level <= NO_GUESSES || (at.used > frame->used && frame->level != MANY_GUESSES) ||
	    !may_guess(s, waiter))
		return;
	for (u32 i = at.used; i < s->nr_edges && nr_tried < MAX_GUESSES && spend(s, NODE_WORK);
	     i++) {
		struct lbr_func *func = lbr_text__owner(s->query->text, s->edges[i].from);
		struct lbr_cfg *cfg = lbr_query__visible(s->query, func);
		int seen = 0, slack;

		while (seen < nr_tried && tried[seen] != cfg)
			seen++;
		if (!cfg || seen < nr_tried)
			continue;
		/* What is older than a branch of the traced function or a caller ran before. */
		if (lbr_query__is_caller(s->query, func) ||
		    (!s->callers && lbr_func__has(func, s->query->snap->target->addr)))
			break;
		tried[nr_tried++] = cfg;
		slack = slack_below(s, at.frame, cfg, at.used, false);
		if (may_leave_edge(s, cfg, slack, waiter))
			wait_on(s, find_frame(s, cfg, at.used, PLAIN, slack), waiter);
	}
}

/* Where the run of instructions begins that has no call, and no way in but from the top. */
static u32 top_of_run(const struct lbr_cfg *cfg, u32 idx)
{
	const struct lbr_insn *insn = &cfg->insns[idx];

	while (insn->follows && insn->first_jumper == LBR_NO_INSN &&
	       (insn[-1].flow == LBR_FLOW_NEXT ||
		(insn[-1].flow == LBR_FLOW_JCC && !cfg->has_table)))
		insn--;
	return insn - cfg->insns;
}

/* Find everything that can have run just before a node. */
static void step_back(struct lbr_search *s, u32 id)
{
	const struct lbr_node at = s->nodes.at[id];
	const struct lbr_cfg *cfg = s->frames.at[at.frame].cfg;
	struct lbr_link link = { .sub = LBR_NO_NODE, .to = id };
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
		wait_on(s, find_frame(s, s->callers[level + 1].cfg, at.used, level + 1,
				      LBR_MAX_SLACK),
			(struct lbr_waiter){ at.frame, cfg->nr, at.used, id });
	if (insn->follows && insn[-1].flow == LBR_FLOW_CALL)
		step_over(s, at.frame, at.idx - 1, at.used, at.cost, id);
	else if (insn->follows)
		reach(s, at.frame, top_of_run(cfg, at.idx - 1), at.used, at.cost,
		      (struct lbr_link){ .sub = LBR_NO_NODE, .to = id, .straight = true });
	for (u32 i = insn->first_jumper; i != LBR_NO_INSN && spend(s, 1);
	     i = cfg->insns[i].next_jumper)
		take(s, at.frame, i, at.used, at.cost, link);
	if (!cfg->has_table || !lbr_cfg__starts_block(cfg, at.idx) || !spend(s, cfg->nr))
		return;
	for (u32 i = 0; i < cfg->nr; i++) {
		if (cfg->insns[i].flow == LBR_FLOW_TABLE)
			take(s, at.frame, i, at.used, at.cost, link);
	}
}

/* Every way in which a frame can end. */
static void seed(struct lbr_search *s, u32 id)
{
	const struct lbr_frame frame = s->frames.at[id];
	const struct lbr_caller *caller = frame.level < 0 ? NULL : &s->callers[frame.level];
	struct lbr_link end = { .sub = LBR_NO_NODE, .to = LBR_NO_NODE };

	if (!frame.cfg) {
		reach(s, id, 0, frame.used, 0, end);
		return;
	}
	spend(s, frame.cfg->nr / 4);
	for (u32 idx = 0; idx < frame.cfg->nr && !s->err; idx++) {
		const struct lbr_insn *insn = &frame.cfg->insns[idx];

		if (!frame.slack && !frame.bounds->reachable[idx])
			continue;
		if (!caller && insn->flow == LBR_FLOW_TAIL)
			step_over(s, id, idx, frame.used, 0, LBR_NO_NODE);
		else if (!caller ? insn->flow == LBR_FLOW_RET :
			 caller->call != LBR_NO_INSN ? idx == caller->call :
			 insn->flow == LBR_FLOW_TAIL && insn->target == caller->callee)
			take(s, id, idx, frame.used, 0, end);
	}
}

/* A node is visited again whenever a cheaper way to it has been found. */
static void visit(struct lbr_search *s, u32 id)
{
	u32 frame = s->nodes.at[id].frame;

	s->nodes.at[id].queued = false;
	for (size_t i = 0;
	     !s->err && s->nodes.at[id].is_start && i < s->frames.at[frame].waiters.nr; i++)
		resume(s, s->frames.at[frame].waiters.at[i], id);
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

/* The first frame then holds the result. @whole says that the trail begins before the call. */
int lbr_search__from_return(struct lbr_search *s, struct lbr_cfg *cfg, bool whole)
{
	find_frame(s, cfg, 0, PLAIN, whole || !s->open ? 0 : LBR_MAX_SLACK);
	return run(s);
}

/* Likewise, from the call that the first of @callers made, and on through the others. */
int lbr_search__from_call(struct lbr_search *s, const struct lbr_caller *callers, int nr)
{
	s->callers = callers;
	s->nr_callers = nr;
	find_frame(s, callers[0].cfg, 0, 0, LBR_MAX_SLACK);
	return run(s);
}

/*
 * Let guesses begin at one more edge, the nearest to where the search is stuck,
 * and go on. -ENOENT if they already may everywhere.
 */
int lbr_search__guess_more(struct lbr_search *s)
{
	u32 used = min(s->most_used + 1, s->nr_edges);

	while (used && test_bit(used - 1, s->guess_at))
		used--;
	if (!used || s->guessing != LBR_GUESS_ON_DEMAND)
		return -ENOENT;
	__set_bit(--used, s->guess_at);
	s->reopening = true;
	for (size_t i = 0; spend(s, 1) && i < s->put_off.nr; i++) {
		struct lbr_waiter call = s->put_off.at[i];

		if (call.used == used && s->frames.at[call.frame].cfg)
			step_over(s, call.frame, call.idx, used, 0, call.to);
		else if (call.used == used)
			guess_calls(s, call.to);
	}
	s->reopening = false;
	return run(s);
}
