// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "bounds.h"

#define MAX_NESTING	64
#define CALL_WORK	8

static const struct lbr_endings any_ending = { ~0ULL, true, true };

void lbr_atlas__init(struct lbr_atlas *atlas, const struct lbr_query *query,
		     const struct lbr_trail *trail, const struct lbr_edge *edges, u32 nr)
{
	*atlas = (struct lbr_atlas){
		.query = query, .trail = trail, .edges = edges, .nr_edges = nr,
	};
	lbr_hash__init(&atlas->bounds);
}

void lbr_atlas__exit(struct lbr_atlas *atlas)
{
	lbr_hash__free_values(&atlas->bounds);
}

/* False if the way on is not a single one. */
static bool mark_from(struct lbr_bounds *bounds, const struct lbr_cfg *cfg, u32 idx, int depth)
{
	while (idx != LBR_NO_INSN && !bounds->reachable[idx]) {
		const struct lbr_insn *insn = &cfg->insns[idx];

		bounds->reachable[idx] = true;
		if (insn->flow == LBR_FLOW_TABLE ||
		    (insn->blind && (depth > 32 || !mark_from(bounds, cfg, insn->jump, depth + 1))))
			return false;
		idx = insn->flow == LBR_FLOW_JMP ? insn->jump : lbr_cfg__next(cfg, idx);
	}
	return true;
}

static void mark_edges(const struct lbr_atlas *atlas, struct lbr_bounds *bounds)
{
	const struct lbr_cfg *cfg = bounds->cfg;
	bool narrow = mark_from(bounds, cfg, 0, 0);

	for (u32 i = 0; i < atlas->nr_edges; i++) {
		u64 from = atlas->edges[i].from;
		u32 idx = lbr_cfg__part(cfg, from) ? lbr_cfg__index(cfg, from) : LBR_NO_INSN, to;

		if (idx == LBR_NO_INSN)
			continue;
		to = cfg->insns[idx].jump;
		bounds->oldest = i + 1;
		if (to != LBR_NO_INSN && cfg->insns[to].last)
			bounds->last_edges |= 1ULL << i % 64;
		narrow &= mark_from(bounds, cfg, to, 0);
	}
	if (!narrow)
		memset(bounds->reachable, true, cfg->nr);
}

/* NULL if there is no memory. */
struct lbr_bounds *lbr_atlas__bounds(struct lbr_atlas *atlas, struct lbr_cfg *cfg)
{
	struct lbr_bounds *bounds;

	if (hashmap__find(&atlas->bounds, cfg, &bounds))
		return bounds;
	atlas->work += cfg->nr / 4 + atlas->nr_edges;
	bounds = zalloc(sizeof(*bounds) + cfg->nr + 1);
	if (!bounds || hashmap__add(&atlas->bounds, cfg, bounds)) {
		free(bounds);
		return NULL;
	}
	bounds->cfg = cfg;
	mark_edges(atlas, bounds);
	return bounds;
}

/*
 * May unseen code at that call be guessed to have called a named function? Off
 * its straight path, a function that is itself named nowhere is too long a shot.
 */
bool lbr_bounds__allow_guess(const struct lbr_bounds *bounds, u32 call, int slack)
{
	return bounds->oldest ||
	       (bounds->reachable[call] && !(slack && bounds->cfg->insns[call].target));
}

/* This may say too much, and does so for recursion. It never says too little. */
static struct lbr_endings endings_of(struct lbr_atlas *atlas, struct lbr_bounds *bounds, int slack,
				     int nesting)
{
	const struct lbr_cfg *cfg = bounds->cfg;
	struct lbr_endings found = { .edges = bounds->last_edges, .known = true };

	if (bounds->endings[slack].known)
		return bounds->endings[slack];
	if (nesting == MAX_NESTING)
		return any_ending;
	bounds->endings[slack] = any_ending;
	atlas->work += CALL_WORK * cfg->nr_last_calls;

	for (const u32 *call = cfg->last_calls; call < cfg->last_calls + cfg->nr_last_calls;
	     call++) {
		const struct lbr_insn *insn = &cfg->insns[*call];
		int left = max(slack - (insn->flow == LBR_FLOW_CALL), 0);
		struct lbr_endings theirs = any_ending;
		struct lbr_bounds *below;
		struct lbr_func *callee;

		if (!slack && !bounds->reachable[*call])
			continue;
		callee = lbr_text__callee(atlas->query->text,
					  lbr_trail__target(atlas->trail, insn));
		if (callee && lbr_role__is_tracing(callee->role))
			continue;
		if (!lbr_query__visible(atlas->query, callee)) {
			found.unseen |= lbr_bounds__allow_guess(bounds, *call, 0);
			continue;
		}
		below = lbr_atlas__bounds(atlas, callee->cfg);
		/* A named function always gets some slack from a caller that has any. */
		if (below && below->oldest && slack)
			left = max(left, 1);
		if (below)
			theirs = endings_of(atlas, below, left, nesting + 1);
		found.edges |= theirs.edges;
		found.unseen |= theirs.unseen;
	}
	bounds->endings[slack] = found;
	return found;
}

/* Can that edge of a trail of conditionals be the newest that a call of the function leaves? */
enum lbr_end lbr_atlas__ends_with(struct lbr_atlas *atlas, struct lbr_bounds *bounds, int slack,
				  u32 edge)
{
	struct lbr_endings endings = endings_of(atlas, bounds, slack, 0);
	struct lbr_cfg *cfg;

	if (endings.edges >> edge % 64 & 1)
		return LBR_ENDS_SO;
	if (!endings.unseen)
		return LBR_ENDS_OTHERWISE;
	cfg = lbr_query__visible(atlas->query,
				 lbr_text__owner(atlas->query->text, atlas->edges[edge].from));
	bounds = cfg ? lbr_atlas__bounds(atlas, cfg) : NULL;
	return !bounds || bounds->last_edges >> edge % 64 & 1 ? LBR_ENDS_SO_BY_GUESS :
								 LBR_ENDS_OTHERWISE;
}
