/* SPDX-License-Identifier: GPL-2.0 */
/* All the cheapest ways to run the code so that it leaves a given sequence, as a shared graph. */
#ifndef __LBRSNAP_SEARCH_H
#define __LBRSNAP_SEARCH_H

#include <errno.h>
#include <linux/bitmap.h>
#include "prune.h"

#define LBR_NO_NODE	((u32)-1)
#define LBR_FRAME_BUCKETS 1024
/* In words of memory or steps of about as much time: some 20 MB, and a tenth of a second. */
#define LBR_MAX_WORK	4000000
#define LBR_NODE_WORK	16

/* Levels of frames that are not callers. */
enum {
	LBR_LEVEL_CALLEE = -1,
	LBR_LEVEL_MANY_GUESSES = -2,
	LBR_LEVEL_NO_GUESSES = -3,
	LBR_LEVEL_EDGELESS = -4,	/* it leaves no edge, and counts none as used */
};

/* A caller that the call chain names. */
struct lbr_caller {
	struct lbr_cfg	*cfg;
	u32		call;		/* or LBR_NO_INSN: by any tail jump to @callee */
	u64		callee;
};

/* One way on from a node, towards the snapshot. */
struct lbr_link {
	u32	next;		/* the node's next link */
	u32	sub;		/* what runs first, in another frame; or LBR_NO_NODE */
	u32	to;		/* LBR_NO_NODE where the frame ends */
	bool	recorded;	/* the instruction left the sequence's edge @used - 1 */
	bool	straight;	/* every instruction up to that of @to ran, and none jumped */
};

/* An instruction that ran, with @used edges left by it and by all that came later. */
struct lbr_node {
	u32	frame;
	u32	idx;		/* cfg->nr: the moment before a caller's entry */
	u32	used;
	u32	cost;
	u32	links;
	u32	in_bucket;	/* 1 more than the next node there, or 0 */
	u32	next_start;	/* of its frame, or LBR_NO_NODE */
	u32	mark;		/* for whoever walks the graph */
	bool	queued, visited, is_start;
};

/* A call, in one frame, that goes on from each start of another. */
struct lbr_waiter {
	u32	frame;
	u32	idx;
	u32	used;
	u32	to;		/* the node after the call, or LBR_NO_NODE for a tail jump */
	u32	next;		/* that waits on the same frame, or LBR_NO_NODE */
};

/* One run of a function, searched from its end. */
struct lbr_frame {
	struct lbr_cfg	*cfg;		/* NULL for code that cannot be seen */
	u32		used;
	int		level;		/* in the callers, or less than 0 */
	/* How many calls down it may still begin, past functions that have no edge. */
	int		budget;
	const struct lbr_reach *reach;
	/* Lists, in the order of finding. A start is at the entry, or where the sequence ends. */
	u32		first_start, last_start;
	u32		first_waiter, last_waiter;
	u32		in_bucket;	/* 1 more than the next frame there, or 0 */
};

/* What unseen code may be taken to have called. Each costs far more time than the one before. */
enum lbr_guessing {
	LBR_GUESS_ON_DEMAND,	/* nothing, but for lbr_search__guess_more() */
	LBR_GUESS_ONE,		/* one function that the sequence names */
	LBR_GUESS_MANY,		/* several in a row, where the caller is itself named */
};

struct lbr_search {
	const struct lbr_query	*query;
	const struct lbr_sequence	*seq;
	const struct lbr_edge	*edges;
	u32			nr_edges;
	bool			open;		/* more may have happened before the oldest edge */
	enum lbr_guessing	guessing;
	const struct lbr_caller	*callers;
	int			nr_callers;

	LBR_ARRAY(struct lbr_frame) frames;
	LBR_ARRAY(struct lbr_node) nodes;
	LBR_ARRAY(struct lbr_link) links;
	LBR_ARRAY(struct lbr_waiter) waiters;
	LBR_ARRAY(u32)		queue;
	size_t			nr_seeded;	/* of the frames */
	DECLARE_BITMAP(guess_at, LBR_MAX_BRANCHES + 1);	/* by edges used */
	LBR_ARRAY(struct lbr_waiter) deferred;	/* calls that wait for such a bit */
	bool			in_deferred;	/* those are being taken up */
	u32			*buckets;	/* of nodes, as their in_bucket; or NULL */
	int			bucket_bits;
	u32			frame_buckets[LBR_FRAME_BUCKETS];
	struct lbr_prune_cache	cache;
	u32			most_used;
	u32			marks;		/* the last one given to a node */
	size_t			work;
	int			err;		/* -E2BIG when over its budget */
};

/* The body may add starts, and is then run for those too. */
#define lbr_search__for_each_start(s, frame, id)				\
	for (u32 id = (s)->frames.at[frame].first_start; id != LBR_NO_NODE;	\
	     id = (s)->nodes.at[id].next_start)

/* In graph.c */
void lbr_search__init(struct lbr_search *s, const struct lbr_query *query,
		      const struct lbr_sequence *seq, u32 first, u32 nr);
void lbr_search__exit(struct lbr_search *s);
struct lbr_reach *lbr_search__reach_of(struct lbr_search *s, struct lbr_cfg *cfg);
u32 lbr_search__frame(struct lbr_search *s, const struct lbr_reach *reach, u32 used, int level,
		      int budget);
void lbr_search__add_waiter(struct lbr_search *s, u32 frame, struct lbr_waiter waiter);
void lbr_search__reach(struct lbr_search *s, u32 frame, u32 idx, u32 used, u32 cost,
		       struct lbr_link link);

/* In search.c */
int lbr_search__from_return(struct lbr_search *s, struct lbr_cfg *cfg, bool whole);
int lbr_search__from_call(struct lbr_search *s, const struct lbr_caller *callers, int nr);
int lbr_search__guess_more(struct lbr_search *s);
u32 lbr_search__cost(const struct lbr_search *s, const struct lbr_node *start);

/* False once the search has failed. */
static inline bool lbr_search__spend(struct lbr_search *s, size_t work)
{
	s->work += work;
	if (s->work + s->cache.work > LBR_MAX_WORK && !s->err)
		s->err = -E2BIG;
	return !s->err;
}

static inline bool lbr_search__ran_out(const struct lbr_search *s, const struct lbr_node *node)
{
	return s->open && node->used == s->nr_edges;
}

#endif /* __LBRSNAP_SEARCH_H */
