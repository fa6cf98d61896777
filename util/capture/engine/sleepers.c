// SPDX-License-Identifier: GPL-2.0
/*
 * From Linux 6.7 to 6.13, a task that sleeps in a hooked function keeps that link's whole pool
 * allocated (see budget.c). Tasks are likely to sleep where some do now, so those functions are
 * marked, and hook_plan.c keeps them out of the large links.
 *
 * No interface says which pools have outlived their links, so this reads the kernel's memory.
 * task->rethooks lists a node for each return hook that the task has yet to pass. A node points to
 * its struct rethook, whose handler is NULL once the link is closed. Such a pool lingers, whether
 * from an earlier run of ours or from another tracer.
 */
#include <linux/kernel.h>
#include "sleepers.h"

/* The list changes while it is read, so it may seem to have no end. */
#define MAX_NODES	64

struct sleeper_survey {
	struct lbr_bpf		*bpf;
	struct lbr_points	*points;
	struct lbr_origins	*origins;
	struct hashmap		pools;		/* each struct rethook seen so far */
	/* Offsets in a struct fprobe_rethook_node, and in a struct rethook. */
	int			link_at, rethook_at, function_at;
	int			handler_at, nr_nodes_at, node_size_at;
};

/* The number of @size bytes at the kernel address @addr, or 0 if it cannot be read. */
static u64 read_number(const struct sleeper_survey *s, u64 addr, size_t size)
{
	u64 number = 0;

	lbr_kmem__read(&s->bpf->kmem, addr, &number, size);
	return number;
}

static void mark_slept_in(const struct sleeper_survey *s, u64 addr)
{
	const struct lbr_ksym *sym = lbr_ksyms__find(s->points->ksyms, addr);
	struct lbr_origin *origin = sym ? lbr_origins__at(s->origins, sym->addr) : NULL;

	if (origin)
		origin->is_slept_in = true;
}

static int count_pool(struct sleeper_survey *s, u64 rethook)
{
	struct lbr_budget *budget = &s->bpf->budget;
	u64 nr_nodes, node_size;

	if (!rethook || hashmap__find(&s->pools, rethook, NULL))
		return 0;
	nr_nodes = read_number(s, rethook + s->nr_nodes_at, sizeof(u32));
	node_size = read_number(s, rethook + s->node_size_at, sizeof(u32));
	if (nr_nodes && !read_number(s, rethook + s->handler_at, sizeof(u64)))
		budget->lingering += lbr_budget__pool_size(budget, nr_nodes, node_size);
	return hashmap__add(&s->pools, rethook, 0);
}

static int visit_task(const void *item, void *survey)
{
	const struct lbrsnap_sleeper *sleeper = item;
	struct sleeper_survey *s = survey;
	u64 link = sleeper->rethooks;
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(sleeper->frames) && sleeper->frames[i]; i++)
		mark_slept_in(s, sleeper->frames[i] - 1);
	for (int i = 0; !err && link && i < MAX_NODES; i++) {
		u64 node = link - s->link_at;

		/*
		 * A function that has made a tail call is on no call chain, but still has a node.
		 */
		mark_slept_in(s, read_number(s, node + s->function_at, sizeof(u64)));
		err = count_pool(s, read_number(s, node + s->rethook_at, sizeof(u64)));
		link = read_number(s, link, sizeof(u64));
	}
	return err;
}

/* Set bpf->budget.lingering and is_slept_in of @origins. Does nothing on a kernel without pools. */
int lbr_sleepers__survey(struct lbr_bpf *bpf, struct lbr_points *points,
			 struct lbr_origins *origins)
{
	const struct btf *btf = lbr_btfs__get(&points->btfs, NULL)->btf;
	struct sleeper_survey s = { .bpf = bpf, .points = points, .origins = origins };
	int pool_at, err;

	if (!bpf->with_survey)
		return 0;
	pool_at = lbr_btf__offset(btf, "rethook", "pool");
	s.link_at = lbr_btf__offset(btf, "rethook_node", "llist");
	s.rethook_at = lbr_btf__offset(btf, "rethook_node", "rethook");
	s.function_at = lbr_btf__offset(btf, "fprobe_rethook_node", "entry_ip");
	s.handler_at = lbr_btf__offset(btf, "rethook", "handler");
	s.nr_nodes_at = pool_at + lbr_btf__offset(btf, "objpool_head", "nr_objs");
	s.node_size_at = pool_at + lbr_btf__offset(btf, "objpool_head", "obj_size");
	bpf->budget.lingering = 0;
	lbr_hash__init(&s.pools);
	err = lbr_bpf__survey_tasks(bpf, visit_task, &s);
	hashmap__clear(&s.pools);
	return err;
}
