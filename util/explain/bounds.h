/* SPDX-License-Identifier: GPL-2.0 */
/* What a trail says about each function, before any search. */
#ifndef __LBRSNAP_BOUNDS_H
#define __LBRSNAP_BOUNDS_H

#include "trail.h"

#define LBR_MAX_SLACK 4

/* Which edges can be the newest that a call leaves. Each may be in a callee. */
struct lbr_endings {
	u64	edges;		/* as bits, modulo 64 */
	bool	unseen;		/* and any that unseen code may be guessed to leave */
	bool	known;
};

struct lbr_bounds {
	struct lbr_cfg *cfg;
	u32	oldest;		/* 1 more than the index of its oldest edge, or 0 */
	u32	silent;		/* for the search: its silent frame, or 0 */
	u64	last_edges;	/* of its own, those after which it can end */
	struct lbr_endings endings[LBR_MAX_SLACK + 1];
	/* By instruction: from the entry or an edge's target, with no taken conditional between. */
	bool	reachable[];
};

enum lbr_end {
	LBR_ENDS_OTHERWISE,
	LBR_ENDS_SO_BY_GUESS,
	LBR_ENDS_SO,
};

/* The bounds that have been asked for. */
struct lbr_atlas {
	const struct lbr_query	*query;
	const struct lbr_trail	*trail;
	const struct lbr_edge	*edges;
	u32			nr_edges;
	struct hashmap		bounds;
	size_t			work;
};

void lbr_atlas__init(struct lbr_atlas *atlas, const struct lbr_query *query,
		     const struct lbr_trail *trail, const struct lbr_edge *edges, u32 nr);
void lbr_atlas__exit(struct lbr_atlas *atlas);
struct lbr_bounds *lbr_atlas__bounds(struct lbr_atlas *atlas, struct lbr_cfg *cfg);
enum lbr_end lbr_atlas__ends_with(struct lbr_atlas *atlas, struct lbr_bounds *bounds, int slack,
				  u32 edge);
bool lbr_bounds__allow_guess(const struct lbr_bounds *bounds, u32 call, int slack);

#endif /* __LBRSNAP_BOUNDS_H */
