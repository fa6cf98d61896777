// SPDX-License-Identifier: GPL-2.0
/*
 * A search visits every open file of the machine. Its result is kept, both to save time and since
 * the signal that ends a wait may end the holder too, before the recorder hears of either.
 */
#include <linux/kernel.h>
#include <linux/time64.h>
#include "holders.h"
#include "util/bpf_skel/lbrsnap.skel.h"
#include "util/time-utils.h"

/* A result is believed for this long. The recorder looks at waits once a second. */
#define FRESH_FOR	(3 * NSEC_PER_SEC / 2)
/* After a search that can wait, the recorder rests this many times as long as that took. */
#define REST_FACTOR	20

static int add_holder(const void *item, void *arg)
{
	const struct lbrsnap_process *process = item;
	struct lbr_holders *holders = arg;

	/* A process's files come one after the other. */
	if (process->pid == holders->waiter ||
	    (holders->nr && holders->at[holders->nr - 1].pid == process->pid))
		return 0;
	if (holders->nr < LBR_MAX_HOLDERS)
		holders->at[holders->nr++] = *process;
	else
		holders->has_more = true;
	return 0;
}

static bool is_same_search(const struct lbrsnap_search *a, const struct lbrsnap_search *b)
{
	return a->inode == b->inode && a->mode == b->mode && a->must_lock == b->must_lock &&
	       a->flow.id == b->flow.id;
}

/* That of the same search, or else the oldest, emptied. */
static struct lbr_holders *slot_for(struct lbr_holder_cache *cache,
				    const struct lbrsnap_search *search, u32 waiter)
{
	struct lbr_holders *oldest = cache->all;

	for (int i = 0; i < LBR_KNOWN_SEARCHES; i++) {
		struct lbr_holders *slot = &cache->all[i];

		if (slot->waiter == waiter && is_same_search(&slot->search, search))
			return slot;
		if (slot->found_at < oldest->found_at)
			oldest = slot;
	}
	*oldest = (struct lbr_holders){ .search = *search, .waiter = waiter };
	return oldest;
}

/* The holders other than the process @waiter, which has waited from the time @since; or NULL. */
const struct lbr_holders *lbr_holders__find(struct lbr_holder_cache *cache, struct lbr_bpf *bpf,
					    const struct lbrsnap_search *search, u32 waiter,
					    u64 since, bool is_urgent)
{
	struct lbr_holders *slot = slot_for(cache, search, waiter);
	struct lbr_holders found = { .search = *search, .waiter = waiter, .found_at = rdclock() };
	bool is_fresh = slot->found_at && found.found_at - slot->found_at < FRESH_FOR;
	struct lbrsnap_process process;

	if (is_urgent ? is_fresh : found.found_at < cache->rest_until)
		return is_fresh ? slot : NULL;
	bpf->skel->bss->search = *search;
	if (lbr_bpf__iterate(bpf->skel->progs.find_holders, &process, sizeof(process), add_holder,
			     &found))
		return NULL;
	cache->rest_until = rdclock() + REST_FACTOR * (rdclock() - found.found_at);
	if (found.nr || !(is_fresh || slot->found_at >= since))
		*slot = found;
	return slot;
}
