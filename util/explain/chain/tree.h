/* SPDX-License-Identifier: GPL-2.0 */
/* The snapshots that deep tracing took during one delivery's call, as a tree of nested calls. */
#ifndef __LBRSNAP_TREE_H
#define __LBRSNAP_TREE_H

#include "lbrsnap/util/code/cfg.h"
#include "lbrsnap/util/snapshot.h"

#define LBR_NO_PARENT (-1)

/* A node is an index into the delivery's @below. The delivery itself is the node after the last. */
struct lbr_tree {
	const struct lbr_snapshot *root;
	/* The innermost failing call that the node ran within; LBR_NO_PARENT if it is unrelated. */
	int	parent[LBR_MAX_BELOW];
	/* How many frames of the node's call chain lie within its parent. */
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
	return snap->target->channel == LBR_CHANNEL_LOG && !lbr_snapshot__is_ratelimit(snap);
}

#endif /* __LBRSNAP_TREE_H */
