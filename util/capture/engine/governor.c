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
/* A hook with this many times the limit is dropped after one round: that is a loop. */
#define FLOOD_FACTOR			5
/* The rounds before the command starts. In these, one hot round is enough to drop a hook. */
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

/* The number of hits by untraced processes, in @span nanoseconds, from which a hook is hot. */
u64 lbr_governor__limit(u64 span)
{
	u64 for_each_cpu = span * HOT_HITS_PER_SEC / NSEC_PER_SEC;

	return max_t(u64, for_each_cpu * sysconf(_SC_NPROCESSORS_ONLN), MIN_HOT_HITS);
}

/*
 * Note that @origin is hot in this round, and return whether to drop it. Once the command runs,
 * that takes two hot rounds in a row, since its own I/O can keep kernel threads busy for one.
 */
static bool stays_hot(const struct lbr_governor *g, struct lbr_origin *origin)
{
	u32 last = origin->hot_in;

	origin->hot_in = g->round;
	return g->round <= ROUNDS_BEFORE_START || last == g->round - 1;
}

/*
 * One round: mark as LBR_HOOK_DROPPED the origins that untraced processes have hit too often since
 * the last round. Returns true if there is any, and then lbr_deep__unhook_dropped() is due.
 */
bool lbr_governor__drop_hot(struct lbr_governor *g, struct lbr_origins *origins, u64 now)
{
	u64 limit = UINT_MAX;
	bool any = false;

	if (!g->hits)
		return false;
	/* The first round only resets the counts. The BPF program stops counting at 32,768. */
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
