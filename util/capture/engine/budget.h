/* SPDX-License-Identifier: GPL-2.0 */
/* What hooks on many functions cost in kernel memory, and how much they may have. */
#ifndef __LBRSNAP_BUDGET_H
#define __LBRSNAP_BUDGET_H

#include "lbrsnap/util/capture/target/points.h"
#include "kernel_features.h"

/* Of the memory that is available, the share for the hooks and their maps. */
#define LBR_BUDGET_PERCENT	2
/* What tasks that sleep in hooked functions may keep allocated, from all runs together. */
#define LBR_MOST_LINGERING	(32 << 20)

/* Where a kretprobe.multi link keeps the return addresses that it replaces. */
enum lbr_return_store {
	LBR_RETURNS_IN_LIST,	/* up to Linux 6.6: a free list for each link */
	LBR_RETURNS_IN_POOL,	/* 6.7 to 6.13: an objpool for each link */
	LBR_RETURNS_IN_TASK,	/* from 6.14: the function graph tracer's stack of each thread */
};

struct lbr_budget {
	enum lbr_return_store store;
	bool	pools_from_slab;	/* which rounds each CPU's part up to a power of 2 */
	u64	nr_cpus;		/* possible ones */
	u64	nr_threads;
	u64	allowed;		/* the share, in bytes */
	u64	in_maps, in_links;	/* what we have taken of it */
	u64	lingering;		/* in the pools of links that were closed, by anyone */
};

void lbr_budget__init(struct lbr_budget *b, const struct lbr_features *features);
u64 lbr_budget__left(const struct lbr_budget *b);
u64 lbr_budget__cost(const struct lbr_budget *b, enum lbr_link_kind kind, u64 nr_functions);
u64 lbr_budget__pool_size(const struct lbr_budget *b, u64 nr_nodes, u64 node_size);
u64 lbr_budget__link_size(const struct lbr_budget *b, enum lbr_link_kind kind, u64 bytes);
bool lbr_budget__take_shadow_stacks(struct lbr_budget *b);

#endif /* __LBRSNAP_BUDGET_H */
