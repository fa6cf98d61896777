/* SPDX-License-Identifier: GPL-2.0 */
/* A walk down the tree of failing calls, from the delivery to the origin; see chain.c. */
#ifndef __LBRSNAP_WALK_H
#define __LBRSNAP_WALK_H

#include "call_verdict.h"
#include "chain.h"
#include "error_propagation.h"
#include "tree.h"

#define LBR_NO_CALL (-1)

struct lbr_walk {
	const struct lbr_recording *rec;
	struct lbr_error_chain	*chain;
	struct lbr_verdict	*verdict;	/* on the current node */
	struct lbr_tree		tree;
	struct lbr_propagation	flow;
	int			node;		/* the current one */
	int			own_log;	/* its log call, or LBR_NO_CALL */
	/* Another node that may have stored this error. It is a doubt unless the walk visits it. */
	int			other_origin;
	bool			is_doubtful;	/* a link above may be the wrong one */
};

static inline const struct lbr_snapshot *lbr_walk__node(const struct lbr_walk *w, int node)
{
	return lbr_tree__node(&w->tree, node);
}

int lbr_walk__add_link(struct lbr_walk *w, int node, enum lbr_join join);
bool lbr_walk__has_error(const struct lbr_walk *w, int i);
bool lbr_walk__was_called_at(const struct lbr_walk *w, int node, u64 addr);
u32 lbr_walk__author_of(const struct lbr_walk *w, int log);
int lbr_walk__first_hook_of(const struct lbr_walk *w, int log);

/* These return a node, or LBR_NO_CALL. */
int lbr_walk__newest_failure(const struct lbr_walk *w);
int lbr_walk__find_request(struct lbr_walk *w, enum lbr_join *join);
int lbr_walk__find_sure_callee(struct lbr_walk *w);
int lbr_walk__find_callee(struct lbr_walk *w, enum lbr_join *join);
int lbr_walk__find_stored(struct lbr_walk *w, enum lbr_join *join);
int lbr_walk__find_log(struct lbr_walk *w, struct lbr_goal *goal);

/* In origin.c */
bool lbr_verdict__shows_check(const struct lbr_verdict *v);
int lbr_walk__judge_by_branches(struct lbr_walk *w);
int lbr_walk__judge_by_log(struct lbr_walk *w, struct lbr_goal goal);
int lbr_walk__judge_as_origin(struct lbr_walk *w, enum lbr_join *join, int *err);

/* In by_calls.c */
int lbr_walk__judge_by_calls(struct lbr_walk *w);

/* In messages.c */
int lbr_messages__collect(struct lbr_walk *w);

#endif /* __LBRSNAP_WALK_H */
