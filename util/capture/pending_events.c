// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/snapshot.h"
#include "pending_events.h"

/*
 * A record waits in vain if its delivery was lost, or if it is a probed call's
 * and no failure followed. Past this many, the older half is dropped.
 */
#define MAX_WAITING 4096

int lbr_pending__add(struct lbr_pending *below, const struct lbrsnap_raw_event *raw, size_t size)
{
	struct lbrsnap_raw_event *copy = memdup(raw, size);

	if (below->waiting.nr == MAX_WAITING) {
		for (size_t i = 0; i < MAX_WAITING / 2; i++) {
			free(below->waiting.at[i]);
			below->waiting.at[i] = below->waiting.at[i + MAX_WAITING / 2];
		}
		below->waiting.nr = MAX_WAITING / 2;
	}
	if (copy && !lbr_array__push(&below->waiting, copy))
		return 0;
	free(copy);
	return -ENOMEM;
}

static int compare_times(const void *a, const void *b)
{
	const struct lbrsnap_raw_event *const *x = a, *const *y = b;

	return lbr_compare((*x)->time, (*y)->time);
}

static void free_taken(struct lbr_pending *below)
{
	lbr_array__for_each(&below->taken, raw)
		free(*raw);
	below->taken.nr = 0;
}

/*
 * Move to below->taken those that belong to @delivery. Events come with its CPU, and
 * its time as their key. A probed call's record comes at once, with none.
 */
int lbr_pending__take(struct lbr_pending *below, const struct lbrsnap_raw_event *delivery)
{
	size_t kept = 0;
	int err = 0;

	free_taken(below);
	lbr_array__for_each(&below->waiting, at) {
		struct lbrsnap_raw_event *raw = *at;
		bool is_keyed = raw->key == delivery->time && raw->cpu == delivery->cpu;
		bool belongs = raw->key ? is_keyed : raw->tid == delivery->tid;

		if (!belongs) {
			below->waiting.at[kept++] = raw;
		} else if (raw->time < delivery->since || below->taken.nr == LBR_MAX_BELOW) {
			free(raw);
		} else if (lbr_array__push(&below->taken, raw)) {
			free(raw);
			err = -ENOMEM;
		}
	}
	below->waiting.nr = kept;
	lbr_array__sort(&below->taken, compare_times);
	return err;
}

/* One system call can submit many requests. How many before this one failed in the same way? */
u32 lbr_pending__rank(struct lbr_pending *below, const struct lbrsnap_raw_event *delivery)
{
	u32 rank = 0;

	if (below->batch_tid != delivery->tid || below->batch_since != delivery->since)
		below->batch.nr = 0;
	below->batch_tid = delivery->tid;
	below->batch_since = delivery->since;
	lbr_array__for_each(&below->batch, error)
		rank += *error == delivery->retval;
	/* A longer batch has overflowed the kernel's ring, and is marked as incomplete. */
	if (below->batch.nr < LBR_MAX_BELOW)
		lbr_array__push(&below->batch, delivery->retval);
	return rank;
}

void lbr_pending__exit(struct lbr_pending *below)
{
	free_taken(below);
	lbr_array__for_each(&below->waiting, raw)
		free(*raw);
	lbr_array__free(&below->waiting);
	lbr_array__free(&below->taken);
	lbr_array__free(&below->batch);
}
