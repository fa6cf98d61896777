/* SPDX-License-Identifier: GPL-2.0 */
/* What a sequence says about each function, before any search. */
#ifndef __LBRSNAP_PRUNE_H
#define __LBRSNAP_PRUNE_H

#include "sequence.h"

#define LBR_MAX_BUDGET 4

/* Which edges can be the newest that a call leaves. Each may be in a callee. */
struct lbr_endings {
	u64	edges;		/* as bits, modulo 64 */
	bool	unseen;		/* and any that unseen code may be guessed to leave */
	bool	known;
};

struct lbr_reach {
	struct lbr_cfg *cfg;
	const struct lbr_prune_cache *cache;
	struct lbr_reach *next;		/* in that cache */
	struct lbr_reach *outer;	/* what @cfg pointed at before */
	u32	oldest;		/* 1 more than the index of its oldest edge, or 0 */
	u32	edgeless_frame;		/* for the search: its silent frame, or 0 */
	u64	last_edges;	/* of its own, those after which it can end */
	struct lbr_endings endings[LBR_MAX_BUDGET + 1];
	/* By instruction: from the entry or an edge's target, with no taken conditional between. */
	const bool *reachable;
	bool	own[];		/* room for that, if the function has an edge */
};

enum lbr_end {
	LBR_END_IMPOSSIBLE,
	LBR_END_NEEDS_GUESS,
	LBR_END_POSSIBLE,
};

/*
 * Cache of each function's reachability, used to prune the search. A cfg points at its own,
 * since a search asks for one at every call. So a cache that is made while another exists
 * must be freed before that one is used again.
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
