// SPDX-License-Identifier: GPL-2.0
/*
 * A search runs a BPF iterator over every open file of the machine. Results are cached for two
 * reasons: a search is slow, and the signal that ends a wait may kill the holder before the
 * recorder hears of the wait.
 *
 * An urgent search runs unless the cache has a fresh result. Any other runs only if the last search
 * was long enough ago.
 */
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include "awaited.h"
#include "flow.h"
#include "holders.h"
#include "util/bpf_skel/lbrsnap.skel.h"
#include "util/time-utils.h"

/* A result is fresh for this long. The holder thread renews it once a second. */
#define FRESH_FOR	(3 * NSEC_PER_SEC / 2)
/* A search that is not urgent needs a pause of this many times the last one's CPU time. */
#define REST_FACTOR	10
/* Only so many searches for refused calls are urgent. More mean that a program is polling. */
#define URGENT_REFUSALS	64

void lbr_holders__init(struct lbr_holder_cache *cache, struct lbr_bpf *bpf)
{
	cache->bpf = bpf;
	mutex_init(&cache->lock);
}

/* Fill in the @search for whoever could end the wait. False if that is no local process. */
static bool plan_search(const struct lbrsnap_waiter *waiter, struct lbrsnap_search *search)
{
	const struct lbrsnap_wait *wait = &waiter->wait;

	*search = (struct lbrsnap_search){ .object = wait->inode, .sought = LBRSNAP_OPENERS };
	if (!lbr_awaited__is_file(wait))
		return false;
	if (lbr_awaited__is_lock(wait)) {
		search->sought = LBRSNAP_LOCKERS;
		return true;
	}
	if (S_ISFIFO(wait->mode)) {
		search->mode = lbr_awaited__is_write(wait) ? FMODE_READ : FMODE_WRITE;
		return true;
	}
	search->object = wait->peer_inode;
	search->flow = waiter->flow;
	if (!wait->peer_inode)
		search->sought = LBRSNAP_PEERS;
	return wait->peer_inode || (waiter->flow.remote_port && lbr_flow__is_local(&waiter->flow));
}

/*
 * Add one result of the iterator. Leave out the waiter, and the recorder, which holds only what it
 * has inherited from its shell.
 */
static int add_holder(const void *item, void *arg)
{
	const struct lbrsnap_holder *holder = item;
	struct lbr_holders *holders = arg;
	u32 pid = holder->process.pid;

	/* The files of one process come together, so a repeat can only be the last entry. */
	if (pid == holders->waiter || pid == (u32)getpid() ||
	    (holders->nr && holders->at[holders->nr - 1].process.pid == pid))
		return 0;
	if (holders->nr < LBR_MAX_HOLDERS)
		holders->at[holders->nr++] = *holder;
	else
		holders->has_more = true;
	return 0;
}

static bool is_same_search(const struct lbrsnap_search *a, const struct lbrsnap_search *b)
{
	return a->object == b->object && a->sought == b->sought && a->mode == b->mode &&
	       a->flow.id == b->flow.id && a->flow.local_port == b->flow.local_port;
}

/* The cache's slot for @search by @waiter. If there is none, the oldest slot is emptied for it. */
static struct lbr_holders *slot_for(struct lbr_holder_cache *cache,
				    const struct lbrsnap_search *search, u32 waiter)
{
	struct lbr_holders *oldest = cache->all;

	for (int i = 0; i < LBR_CACHED_SEARCHES; i++) {
		struct lbr_holders *slot = &cache->all[i];

		if (slot->waiter == waiter && is_same_search(&slot->search, search))
			return slot;
		if (slot->found_at < oldest->found_at)
			oldest = slot;
	}
	*oldest = (struct lbr_holders){ .search = *search, .waiter = waiter };
	return oldest;
}

static u64 cpu_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

/* Search again. With @keep, the holders in @slot stay if the new search finds none. */
static void refresh(struct lbr_holder_cache *cache, struct lbr_holders *slot, bool keep)
{
	struct lbr_holders found = {
		.search = slot->search, .waiter = slot->waiter, .found_at = rdclock(),
	};
	struct lbrsnap_bpf *skel = cache->bpf->skel;
	struct lbrsnap_holder holder;
	u64 began = cpu_time();
	int err;

	skel->bss->search = slot->search;
	err = lbr_bpf__iterate(skel->progs.find_holders, &holder, sizeof(holder), add_holder,
			       &found);
	cache->rest_until = rdclock() + REST_FACTOR * (cpu_time() - began);
	if (!err && (found.nr || !slot->nr || !keep))
		*slot = found;
}

/*
 * Complete @holders, whose search and waiter are set. True if some were found no more than @max_age
 * before @time.
 */
static bool find(struct lbr_holder_cache *cache, struct lbr_holders *holders, u64 time, u64 max_age,
		 bool is_urgent)
{
	struct lbr_holders *slot;

	mutex_lock(&cache->lock);
	slot = slot_for(cache, &holders->search, holders->waiter);
	if (is_urgent ? slot->found_at + FRESH_FOR < time : rdclock() >= cache->rest_until)
		refresh(cache, slot, slot->found_at + max_age >= time);
	*holders = *slot;
	mutex_unlock(&cache->lock);
	holders->is_stale = holders->found_at + FRESH_FOR < time;
	return holders->nr && holders->found_at + max_age >= time;
}

/* Find the @holders for a wait that ends at @time, or is under way. False if none is known. */
bool lbr_holders__of_wait(struct lbr_holder_cache *cache, const struct lbrsnap_waiter *waiter,
			  u64 time, bool is_urgent, struct lbr_holders *holders)
{
	u64 max_age = max_t(u64, waiter->wait.duration, FRESH_FOR);

	holders->waiter = waiter->pid;
	if (!plan_search(waiter, &holders->search))
		return false;
	/* A lock may change hands. A connection keeps its peer, so any age will do. */
	return find(cache, holders, time, holders->search.flow.id ? time : max_age, is_urgent);
}

/* Find the @holders for a call that process @pid was refused at @time. False if none is known. */
bool lbr_holders__of_refusal(struct lbr_holder_cache *cache, const struct lbrsnap_search *search,
			     u32 pid, u64 time, struct lbr_holders *holders)
{
	holders->search = *search;
	holders->waiter = pid;
	return find(cache, holders, time, FRESH_FOR, cache->nr_refusals++ < URGENT_REFUSALS);
}

/* Append a list such as "a (pid 1), b (pid 2) and others". */
void lbr_holders__add_names(const struct lbr_holders *holders, struct lbr_facts *facts)
{
	for (u32 i = 0; i < holders->nr; i++) {
		lbr_facts__add(facts, "%s", i ? ", " : "");
		lbr_facts__add_process(facts, &holders->at[i].process);
	}
	lbr_facts__add(facts, "%s", holders->has_more ? " and others" : "");
	lbr_facts__add(facts, "%s", holders->is_stale ? " (as seen earlier)" : "");
}
