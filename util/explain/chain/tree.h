/* SPDX-License-Identifier: GPL-2.0 */
/* Which of the snapshots below a delivery ran within which. */
#ifndef __LBRSNAP_TREE_H
#define __LBRSNAP_TREE_H

#include "lbrsnap/util/code/cfg.h"
#include "lbrsnap/util/snapshot.h"

#define LBR_NO_PARENT (-1)

/* A node is an index into the delivery's @below. The delivery itself is the node after the last. */
struct lbr_tree {
	const struct lbr_snapshot *root;
	/* The innermost failing call that it ran within, or LBR_NO_PARENT if it has no part. */
	int	parent[LBR_MAX_BELOW];
	/* How many frames of its call chain lie within that call. */
	u32	inner[LBR_MAX_BELOW];
};

void lbr_tree__init(struct lbr_tree *tree, const struct lbr_text *text,
		    const struct lbr_snapshot *root);
bool lbr_tree__same_site(const struct lbr_tree *tree, int a, int b);

static inline const struct lbr_snapshot *lbr_tree__node(const struct lbr_tree *tree, int node)
{
	return node == (int)tree->root->nr_below ? tree->root : &tree->root->below[node];
}

static inline bool lbr_snapshot__is_log(const struct lbr_snapshot *snap)
{
	return snap->target->channel == LBR_CHANNEL_LOG && !lbr_snapshot__is_rate_test(snap);
}

#endif /* __LBRSNAP_TREE_H */
