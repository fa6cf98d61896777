// SPDX-License-Identifier: GPL-2.0
/*
 * Cheap over-approximations that keep the search out of calls that cannot matter.
 *
 * A function's reach is the set of its instructions that can have run, given that only the
 * sequence's conditional jumps were taken. Its endings are the edges that can be the newest one
 * during a call of it. If the next edge to explain is not among them, the call took no recorded
 * branch, and the search need not look for that edge in it.
 */
#include <linux/kernel.h>
#include "prune.h"

/* Bounds the recursion. A function this deep is assumed to be able to end with any edge. */
#define MAX_NESTING	64
/* What looking at one call costs, in the units of LBR_MAX_WORK. */
#define CALL_WORK	8

static const struct lbr_endings any_ending = { ~0ULL, true, true };

void lbr_prune_cache__exit(struct lbr_prune_cache *cache)
{
	while (cache->all) {
		struct lbr_reach *reach = cache->all;

		cache->all = reach->next;
		reach->cfg->reach = reach->outer;
		free(reach);
	}
}

/*
 * Mark what runs from @idx on if no recorded jump is taken. Returns false at a jump table, or
 * after too many unprobed jumps; the caller must then take every instruction as reachable.
 */
static bool mark_from(bool *reachable, const struct lbr_cfg *cfg, u32 idx, int depth)
{
	while (idx != LBR_NO_INSN && !reachable[idx]) {
		const struct lbr_insn *insn = &cfg->insns[idx];

		reachable[idx] = true;
		if (insn->flow == LBR_FLOW_TABLE ||
		    (insn->unprobed &&
		     (depth > 32 || !mark_from(reachable, cfg, insn->jump, depth + 1))))
			return false;
		idx = insn->flow == LBR_FLOW_JMP ? insn->jump : lbr_cfg__next(cfg, idx);
	}
	return true;
}

/* The reach of a function without edges. It is the same for every search, so @cfg keeps it. */
static const bool *fallthrough_reach(struct lbr_cfg *cfg)
{
	if (cfg->base_reach)
		return cfg->base_reach;
	cfg->base_reach = zalloc(cfg->nr + 1);
	if (cfg->base_reach && !mark_from(cfg->base_reach, cfg, 0, 0))
		memset(cfg->base_reach, true, cfg->nr);
	return cfg->base_reach;
}

static bool has_edge(const struct lbr_prune_cache *cache, const struct lbr_cfg *cfg)
{
	for (u32 i = 0; i < cache->nr_edges; i++) {
		if (lbr_cfg__part(cfg, cache->edges[i].from))
			return true;
	}
	return false;
}

static void mark_edges(const struct lbr_prune_cache *cache, struct lbr_reach *reach)
{
	const struct lbr_cfg *cfg = reach->cfg;
	bool is_bounded = true;

	reach->reachable = memcpy(reach->own, reach->reachable, cfg->nr + 1);
	for (u32 i = 0; i < cache->nr_edges; i++) {
		u64 from = cache->edges[i].from;
		u32 idx = lbr_cfg__part(cfg, from) ? lbr_cfg__index(cfg, from) : LBR_NO_INSN, to;

		if (idx == LBR_NO_INSN)
			continue;
		to = cfg->insns[idx].jump;
		reach->oldest = i + 1;
		if (to != LBR_NO_INSN && cfg->insns[to].near_exit)
			reach->last_edges |= 1ULL << i % 64;
		is_bounded &= mark_from(reach->own, cfg, to, 0);
	}
	if (!is_bounded)
		memset(reach->own, true, cfg->nr);
}

/* The reach of @cfg, computed on first use. NULL if there is no memory. */
struct lbr_reach *lbr_prune_cache__reach_of(struct lbr_prune_cache *cache, struct lbr_cfg *cfg)
{
	struct lbr_reach *reach = cfg->reach;
	bool has_edges;

	if (reach && reach->cache == cache)
		return reach;
	cache->work += cfg->nr / 4 + cache->nr_edges;
	has_edges = has_edge(cache, cfg);
	if (!fallthrough_reach(cfg))
		return NULL;
	reach = malloc(sizeof(*reach) + (has_edges ? cfg->nr + 1 : 0));
	if (!reach)
		return NULL;
	*reach = (struct lbr_reach){
		.cfg = cfg, .cache = cache, .next = cache->all, .outer = cfg->reach,
		.reachable = cfg->base_reach,
	};
	cache->all = reach;
	cfg->reach = reach;
	if (has_edges)
		mark_edges(cache, reach);
	return reach;
}

/*
 * May the search guess that the unseen callee at @call called a function with an edge? Always if
 * the caller has an edge itself. Otherwise that is unlikely, so the call must be on the caller's
 * fall-through path, and must be indirect if the frame has a depth @budget.
 */
bool lbr_reach__allow_guess(const struct lbr_reach *reach, u32 call, int budget)
{
	return reach->oldest ||
	       (reach->reachable[call] && !(budget && reach->cfg->insns[call].target));
}

/* Every search asks about the same few thousand calls, so the answers are kept with them. */
static void find_callee(const struct lbr_prune_cache *cache, const struct lbr_cfg *cfg,
			struct lbr_last_call *call)
{
	const struct lbr_text *text = cache->query->text;
	struct lbr_func *callee;

	if (call->is_direct && call->found_at == text->nr_changes)
		return;
	callee = lbr_text__callee(text, lbr_sequence__target(cache->seq, &cfg->insns[call->idx]));
	call->is_tracing = callee && lbr_role__is_tracing(callee->role);
	call->callee = call->is_tracing ? NULL : lbr_cfg__get(text, callee);
	call->found_at = text->nr_changes;
}

/* An over-approximation: it may include impossible edges, as for recursion, but omits none. */
static struct lbr_endings endings_of(struct lbr_prune_cache *cache, struct lbr_reach *reach,
				     int budget, int nesting)
{
	bool uses_probes = lbr_engine__uses_probes(cache->query->engine);
	const struct lbr_cfg *cfg = reach->cfg;
	struct lbr_endings found = { .edges = reach->last_edges, .known = true };

	if (reach->endings[budget].known)
		return reach->endings[budget];
	if (nesting == MAX_NESTING)
		return any_ending;
	reach->endings[budget] = any_ending;
	cache->work += CALL_WORK * cfg->last_calls.nr;

	lbr_array__for_each(&cfg->last_calls, call) {
		int left = max(budget - !call->is_tail, 0);
		struct lbr_endings theirs = any_ending;
		struct lbr_reach *below;

		if (!budget && !reach->reachable[call->idx])
			continue;
		find_callee(cache, cfg, call);
		if (call->is_tracing)
			continue;
		if (!call->callee || (uses_probes && !call->callee->func->probed)) {
			found.unseen |= lbr_reach__allow_guess(reach, call->idx, 0);
			continue;
		}
		below = lbr_prune_cache__reach_of(cache, call->callee);
		/* A callee with an edge gets some depth budget if its caller has any. */
		if (below && below->oldest && budget)
			left = max(left, 1);
		if (below)
			theirs = endings_of(cache, below, left, nesting + 1);
		found.edges |= theirs.edges;
		found.unseen |= theirs.unseen;
	}
	reach->endings[budget] = found;
	return found;
}

/* Can @edge be the newest edge during a call of @reach's function? Only for conditionals. */
enum lbr_end lbr_prune_cache__ends_with(struct lbr_prune_cache *cache, struct lbr_reach *reach,
					int budget, u32 edge)
{
	struct lbr_endings endings = endings_of(cache, reach, budget, 0);
	struct lbr_cfg *cfg;

	if (endings.edges >> edge % 64 & 1)
		return LBR_END_POSSIBLE;
	if (!endings.unseen)
		return LBR_END_IMPOSSIBLE;
	cfg = lbr_query__visible(cache->query,
				 lbr_text__owner(cache->query->text, cache->edges[edge].from));
	reach = cfg ? lbr_prune_cache__reach_of(cache, cfg) : NULL;
	return !reach || reach->last_edges >> edge % 64 & 1 ? LBR_END_NEEDS_GUESS :
								 LBR_END_IMPOSSIBLE;
}
