/* SPDX-License-Identifier: GPL-2.0 */
/* What a sequence says about each function before any search; prune.c defines the terms. */
#ifndef __LBRSNAP_PRUNE_H
#define __LBRSNAP_PRUNE_H

#include "sequence.h"

/* The largest depth budget; see search.h. */
#define LBR_MAX_BUDGET 4

/* The edges that can be the newest during a call of a function, its callees included. */
struct lbr_endings {
	u64	edges;		/* a bit for each edge's index, modulo 64 */
	bool	unseen;		/* the call can also end in unseen code */
	bool	known;
};

struct lbr_reach {
	struct lbr_cfg *cfg;
	const struct lbr_prune_cache *cache;
	struct lbr_reach *next;		/* in that cache */
	struct lbr_reach *outer;	/* cfg->reach of an enclosing search, to be restored */
	u32	oldest;		/* 1 more than the index of its oldest edge, or 0 */
	u32	edgeless_frame;		/* for search.c: its LBR_LEVEL_EDGELESS frame, or 0 */
	u64	last_edges;	/* its own edges after which it can return at once */
	struct lbr_endings endings[LBR_MAX_BUDGET + 1];
	/* By instruction: can it follow the entry or an edge with no taken conditional? */
	const bool *reachable;
	bool	own[];		/* storage for @reachable, if the function has an edge */
};

enum lbr_end {
	LBR_END_IMPOSSIBLE,
	LBR_END_NEEDS_GUESS,
	LBR_END_POSSIBLE,
};

/*
 * The reach of each function that one search has met. A search needs one at every call, so
 * cfg->reach points straight at it. Caches therefore nest: one that is made while another exists
 * must be freed before the older one is used again.
 */
struct lbr_prune_cache {
	const struct lbr_query	*query;
	const struct lbr_sequence	*seq;
	const struct lbr_edge	*edges;
	u32			nr_edges;
	struct lbr_reach	*all;
	size_t			work;
};

void lbr_prune_cache__exit(struct lbr_prune_cache *cache);
struct lbr_reach *lbr_prune_cache__reach_of(struct lbr_prune_cache *cache, struct lbr_cfg *cfg);
enum lbr_end lbr_prune_cache__ends_with(struct lbr_prune_cache *cache, struct lbr_reach *reach,
					int budget, u32 edge);
bool lbr_reach__allow_guess(const struct lbr_reach *reach, u32 call, int budget);

#endif /* __LBRSNAP_PRUNE_H */
