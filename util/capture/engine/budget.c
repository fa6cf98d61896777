// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel allocates memory for a link without any limit, and charges no cgroup for it. So the
 * cost is worked out here before attaching. From Linux 6.7 to 6.13, a kretprobe.multi link has a
 * pool of nodes, and each call under way keeps its return address in one:
 *
 *	fprobe_init_rethook():	num *= num_possible_cpus() * 2;
 *	objpool_init():		capacity = roundup_pow_of_two(nr_objs);
 *	for each possible CPU:	struct_size(slot, entries, capacity) + obj_size * its_nodes
 *
 * A pool thus grows with the square of the number of CPUs. It is freed only when its last node
 * comes back, and a task that sleeps in a hooked function holds a node until it wakes.
 */
#include <stdio.h>
#include <linux/kernel.h>
#include <linux/bitops.h>
#include "budget.h"
#include "util/cpumap.h"

#define NODES_PER_CPU	2
/* A struct fprobe_rethook_node, and what comes before the entries of a struct objpool_slot. */
#define NODE_BYTES	64
#define SLOT_HEAD	16
/* For each function: its entries in the hashes of ftrace and fprobe, and the link's arrays. */
#define FILTER_BYTES	128
/* A trampoline with its image and its symbol. Each also has a counter on every CPU. */
#define TRAMPOLINE_BYTES 1664
#define SHADOW_STACK	4096

/* The number from the first line of @path that matches @format, or 0. */
static u64 read_proc(const char *path, const char *format)
{
	FILE *file = fopen(path, "re");
	unsigned long long number = 0;
	char line[128];

	if (!file)
		return 0;
	while (fgets(line, sizeof(line), file) && sscanf(line, format, &number) != 1)
		;
	fclose(file);
	return number;
}

void lbr_budget__init(struct lbr_budget *b, const struct lbr_features *features)
{
	u64 available = read_proc("/proc/meminfo", "MemAvailable: %llu") << 10;

	*b = (struct lbr_budget){
		.store = LBR_RETURNS_IN_TASK,
		.pools_from_slab = !features->has[LBR_FEAT_OBJPOOL_VMALLOC],
		.nr_cpus = cpu__max_cpu().cpu,
		.nr_threads = read_proc("/proc/loadavg", "%*s %*s %*s %*u/%llu"),
		.allowed = available / 100 * LBR_BUDGET_PERCENT,
	};
	if (features->has[LBR_FEAT_RETHOOK])
		b->store = features->has[LBR_FEAT_OBJPOOL] ? LBR_RETURNS_IN_POOL :
							     LBR_RETURNS_IN_LIST;
}

static u64 sub_or_zero(u64 bytes, u64 taken)
{
	return bytes - min(bytes, taken);
}

/* The bytes left for more links. Any pool may come to linger, so that limit applies too. */
u64 lbr_budget__left(const struct lbr_budget *b)
{
	u64 most = sub_or_zero(b->allowed, b->in_maps);

	if (b->store == LBR_RETURNS_IN_POOL)
		most = min(most, sub_or_zero(LBR_MOST_LINGERING, b->lingering));
	return sub_or_zero(most, b->in_links);
}

/* As roundup_pow_of_two(), which shifts by 64 when it is given 0. */
static u64 to_power_of_two(u64 number)
{
	return number > 1 ? 2ULL << __fls(number - 1) : 1;
}

/* The bytes of an objpool with @nr_nodes nodes. */
u64 lbr_budget__pool_size(const struct lbr_budget *b, u64 nr_nodes, u64 node_size)
{
	u64 slot = SLOT_HEAD + to_power_of_two(nr_nodes) * sizeof(void *) +
		   DIV_ROUND_UP(nr_nodes, b->nr_cpus) * node_size;

	return b->nr_cpus * (b->pools_from_slab ? to_power_of_two(slot) :
						  round_up(slot, LBR_PAGE_SIZE));
}

/* The bytes that one link to the exits of @nr_functions functions takes. */
u64 lbr_budget__cost(const struct lbr_budget *b, enum lbr_link_kind kind, u64 nr_functions)
{
	u64 nr_nodes = nr_functions * b->nr_cpus * NODES_PER_CPU;
	u64 bytes = nr_functions * FILTER_BYTES;

	if (kind == LBR_LINK_TRACING_MULTI)
		return bytes + nr_functions * (TRAMPOLINE_BYTES + b->nr_cpus * sizeof(long));
	if (b->store == LBR_RETURNS_IN_LIST)
		return bytes + nr_nodes * NODE_BYTES;
	if (b->store == LBR_RETURNS_IN_POOL && nr_nodes)
		return bytes + lbr_budget__pool_size(b, nr_nodes, NODE_BYTES);
	return bytes;
}

/*
 * How many functions fit in a link of at most @bytes; at least 1. A pool's capacity is a power of
 * 2, so only the counts that fill a pool are tried.
 */
u64 lbr_budget__link_size(const struct lbr_budget *b, enum lbr_link_kind kind, u64 bytes)
{
	u64 nr = 1;

	for (u64 nodes = 1; nodes < UINT_MAX; nodes *= 2) {
		u64 fit = nodes / (b->nr_cpus * NODES_PER_CPU);

		if (fit && lbr_budget__cost(b, kind, fit) <= bytes)
			nr = fit;
	}
	return nr;
}

/*
 * From Linux 6.14, the first kretprobe.multi link gives every thread of the machine a shadow stack,
 * which it keeps until it exits. Charge them to the budget. Returns false if they do not fit, and
 * then no such link may be made.
 */
bool lbr_budget__take_shadow_stacks(struct lbr_budget *b)
{
	u64 bytes = b->store == LBR_RETURNS_IN_TASK ? b->nr_threads * SHADOW_STACK : 0;

	if (bytes > min_t(u64, lbr_budget__left(b) / 2, LBR_MOST_LINGERING))
		return false;
	b->in_links += bytes;
	return true;
}
