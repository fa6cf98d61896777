/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The path search. It finds all the cheapest paths that produce a given sequence (sequence.h), as
 * a graph in which they share nodes. Its terms:
 *
 *	node		an instruction, with the number of edges that it and all later ones used
 *	link		what ran after a node
 *	frame		one run of a function, searched from its end
 *	start		a node at which a frame can begin: the function's entry, or wherever
 *			the sequence runs out
 *	waiter		a call that continues from each start of its callee's frame
 *	unseen code	code whose branches cannot be followed: an indirect call's target, or a
 *			function without saved text or, under the probe engine, without probes
 *	guess		the assumption that unseen code called a certain function
 *	depth budget	how many calls further down the sequence may still run out, through
 *			functions that have no edge
 */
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

/* A frame's level is its index in the search's callers, or one of these. */
enum {
	LBR_LEVEL_CALLEE = -1,		/* the usual case */
	LBR_LEVEL_MANY_GUESSES = -2,	/* unseen code that may make several calls */
	LBR_LEVEL_NO_GUESSES = -3,	/* unseen code that is assumed to make none */
	LBR_LEVEL_EDGELESS = -4,	/* any call of the function that produced no edge */
};

/* A caller that the call chain names. */
struct lbr_caller {
	struct lbr_cfg	*cfg;
	u32		call;		/* or LBR_NO_INSN: by any tail jump to @callee */
	u64		callee;
};

/* What ran after a node, towards the snapshot. */
struct lbr_link {
	u32	next;		/* the node's next link */
	u32	sub;		/* what runs first, in another frame; or LBR_NO_NODE */
	u32	to;		/* LBR_NO_NODE where the frame ends */
	bool	recorded;	/* the instruction is the sequence's edge @used - 1 */
	bool	straight;	/* every instruction up to that of @to ran, and none jumped */
};

/* An instruction that ran. It and all later instructions produced the newest @used edges. */
struct lbr_node {
	u32	frame;
	u32	idx;		/* cfg->nr: the moment before a caller's entry */
	u32	used;
	u32	cost;
	u32	links;
	u32	in_bucket;	/* hash chain: the next node's index plus 1, or 0 */
	u32	next_start;	/* of its frame, or LBR_NO_NODE */
	u32	mark;		/* for unpack.c, to detect cycles */
	bool	queued, visited, is_start;
};

/* A call, in one frame, that goes on from each start of another. */
struct lbr_waiter {
	u32	frame;
	u32	idx;
	u32	used;
	u32	to;		/* the node after the call, or LBR_NO_NODE for a tail jump */
	u32	next;		/* next waiter on the same frame, or LBR_NO_NODE */
};

/* One run of a function, searched from its end. */
struct lbr_frame {
	struct lbr_cfg	*cfg;		/* NULL for unseen code */
	u32		used;
	int		level;		/* index in the callers, or LBR_LEVEL_* */
	/* The depth budget. If 0, the whole run lies within the sequence. */
	int		budget;
	const struct lbr_reach *reach;
	/* Linked lists, in the order in which they were found. */
	u32		first_start, last_start;
	u32		first_waiter, last_waiter;
	u32		in_bucket;	/* hash chain: the next frame's index plus 1, or 0 */
};

/* What unseen code may be guessed to have called. Each is far slower than the one before. */
enum lbr_guessing {
	LBR_GUESS_ON_DEMAND,	/* nothing, until lbr_search__guess_more() allows it */
	LBR_GUESS_ONE,		/* one function that has an edge */
	LBR_GUESS_MANY,		/* several in a row, if its caller has an edge too */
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
	DECLARE_BITMAP(guess_at, LBR_MAX_BRANCHES + 1);	/* where guesses are allowed */
	LBR_ARRAY(struct lbr_waiter) deferred;	/* calls that wait for a bit in @guess_at */
	bool			in_deferred;	/* deferred calls are being retried */
	u32			*buckets;	/* hash table of nodes, or NULL */
	int			bucket_bits;
	u32			frame_buckets[LBR_FRAME_BUCKETS];
	struct lbr_prune_cache	cache;
	u32			most_used;
	u32			marks;		/* the last mark given to a node */
	size_t			work;
	int			err;		/* -E2BIG past LBR_MAX_WORK, or -ENOMEM */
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

/* Count @work against LBR_MAX_WORK. False once the search has failed, for any reason. */
static inline bool lbr_search__spend(struct lbr_search *s, size_t work)
{
	s->work += work;
	if (s->work + s->cache.work > LBR_MAX_WORK && !s->err)
		s->err = -E2BIG;
	return !s->err;
}

/* Has @node used all the edges, so that nothing is known of what ran before it? */
static inline bool lbr_search__ran_out(const struct lbr_search *s, const struct lbr_node *node)
{
	return s->open && node->used == s->nr_edges;
}

#endif /* __LBRSNAP_SEARCH_H */
