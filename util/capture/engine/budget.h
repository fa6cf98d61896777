/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel memory that deep tracing's hooks cost, and how much they may take. */
#ifndef __LBRSNAP_BUDGET_H
#define __LBRSNAP_BUDGET_H

#include "lbrsnap/util/capture/target/points.h"
#include "kernel_features.h"

/* The share of MemAvailable that the hooks and their maps may take. */
#define LBR_BUDGET_PERCENT	2
/*
 * The most that may stay allocated after links are closed, from all runs together. Such memory
 * "lingers" for as long as some task sleeps in a function that had a hook.
 */
#define LBR_MOST_LINGERING	(32 << 20)

/* Where a kretprobe.multi link keeps the return addresses that it replaces. */
enum lbr_return_store {
	LBR_RETURNS_IN_LIST,	/* up to Linux 6.6: a free list for each link */
	LBR_RETURNS_IN_POOL,	/* 6.7 to 6.13: an objpool for each link */
	LBR_RETURNS_IN_TASK,	/* from 6.14: the function graph tracer's stack of each thread */
};

struct lbr_budget {
	enum lbr_return_store store;
	bool	pools_from_slab;	/* kmalloc() rounds each CPU's part to a power of 2 */
	u64	nr_cpus;		/* possible CPUs */
	u64	nr_threads;
	u64	allowed;		/* LBR_BUDGET_PERCENT, in bytes */
	u64	in_maps, in_links;	/* bytes of @allowed that are in use */
	u64	lingering;		/* bytes in the pools of any tracer's closed links */
};

void lbr_budget__init(struct lbr_budget *b, const struct lbr_features *features);
u64 lbr_budget__left(const struct lbr_budget *b);
u64 lbr_budget__cost(const struct lbr_budget *b, enum lbr_link_kind kind, u64 nr_functions);
u64 lbr_budget__pool_size(const struct lbr_budget *b, u64 nr_nodes, u64 node_size);
u64 lbr_budget__link_size(const struct lbr_budget *b, enum lbr_link_kind kind, u64 bytes);
bool lbr_budget__take_shadow_stacks(struct lbr_budget *b);

#endif /* __LBRSNAP_BUDGET_H */
