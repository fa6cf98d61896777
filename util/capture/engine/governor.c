// SPDX-License-Identifier: GPL-2.0
/*
 * Every process pays for each hooked function that it calls. So the BPF program counts the
 * calls of other processes, and the hooks that they hit often are dropped.
 */
#include <sys/mman.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include "governor.h"

/* For each CPU. A hit costs some 500 instructions, so below this rate a hook costs under 0.1%. */
#define HOT_HITS_PER_SEC	2000
/* Fewer hits than this are a burst, such as a process starting, whatever their rate. */
#define MIN_HOT_HITS		200
/* So many times the limit is a loop, and no burst. */
#define FLOOD_FACTOR			5
/* The governor looks this often before the command starts, and then needs no second look. */
#define ROUNDS_BEFORE_START	2

int lbr_governor__open(struct lbr_governor *g, const struct lbr_bpf *bpf)
{
	void *hits;

	if (!bpf->setup.governed)
		return 0;
	hits = mmap(NULL, LBRSNAP_HITS_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED,
		    lbr_bpf__hook_hits_fd(bpf), 0);
	if (hits == MAP_FAILED)
		return -errno;
	*g = (struct lbr_governor){ .hits = hits };
	return 0;
}

void lbr_governor__close(struct lbr_governor *g)
{
	if (g->hits)
		munmap(g->hits, LBRSNAP_HITS_SIZE);
	g->hits = NULL;
}

/* So many hits by other processes within @span nanoseconds are too many. */
u64 lbr_governor__limit(u64 span)
{
	u64 for_each_cpu = span * HOT_HITS_PER_SEC / NSEC_PER_SEC;

	return max_t(u64, for_each_cpu * sysconf(_SC_NPROCESSORS_ONLN), MIN_HOT_HITS);
}

/* Once the command runs, one busy round is no reason: its I/O keeps kernel threads that busy. */
static bool stays_hot(const struct lbr_governor *g, struct lbr_origin *origin)
{
	u32 last = origin->hot_in;

	origin->hot_in = g->round;
	return g->round <= ROUNDS_BEFORE_START || last == g->round - 1;
}

/* Mark as dropped what others have hit often since the last call. True if there is any. */
bool lbr_governor__drop_hot(struct lbr_governor *g, struct lbr_origins *origins, u64 now)
{
	u64 limit = UINT_MAX;
	bool any = false;

	if (!g->hits)
		return false;
	/* The first call has no span, and the kernel's counts stop at 32,768. */
	if (g->counted_since)
		limit = min_t(u64, lbr_governor__limit(now - g->counted_since), SHRT_MAX);
	g->counted_since = now;
	g->round++;
	lbr_array__for_each(&origins->all, origin) {
		u16 *hits = &g->hits[LBRSNAP_HIT_SLOT(origin->addr)];

		if (origin->state == LBR_HOOK_ATTACHED && *hits >= limit &&
		    (stays_hot(g, origin) || *hits >= FLOOD_FACTOR * limit)) {
			origin->state = LBR_HOOK_DROPPED;
			any = true;
		}
		if (*hits)
			*hits = 0;
	}
	return any;
}
