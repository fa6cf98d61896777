// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/snapshot.h"
#include "pending_events.h"

/*
 * A pending event is never taken if its delivery was lost, or if it comes from a probed call that
 * no failure followed. When this many wait, the older half is dropped.
 */
#define MAX_WAITING 4096

int lbr_pending__add(struct lbr_pending *pending, const struct lbrsnap_raw_event *raw, size_t size)
{
	struct lbrsnap_raw_event *copy = memdup(raw, size);

	if (pending->waiting.nr == MAX_WAITING) {
		for (size_t i = 0; i < MAX_WAITING / 2; i++) {
			free(pending->waiting.at[i]);
			pending->waiting.at[i] = pending->waiting.at[i + MAX_WAITING / 2];
		}
		pending->waiting.nr = MAX_WAITING / 2;
	}
	if (copy && !lbr_array__push(&pending->waiting, copy))
		return 0;
	free(copy);
	return -ENOMEM;
}

static int compare_times(const void *a, const void *b)
{
	const struct lbrsnap_raw_event *const *x = a, *const *y = b;

	return lbr_compare((*x)->time, (*y)->time);
}

static void free_taken(struct lbr_pending *pending)
{
	lbr_array__for_each(&pending->taken, raw)
		free(*raw);
	pending->taken.nr = 0;
}

/*
 * Move the events that belong to @delivery into pending->taken. One that BPF flushed for a delivery
 * has that delivery's CPU, and its time as the key. One from a probed call was sent at once, with
 * no key, so it belongs to the thread's next delivery.
 */
int lbr_pending__take(struct lbr_pending *pending, const struct lbrsnap_raw_event *delivery)
{
	size_t kept = 0;
	int err = 0;

	free_taken(pending);
	lbr_array__for_each(&pending->waiting, at) {
		struct lbrsnap_raw_event *raw = *at;
		bool is_keyed = raw->key == delivery->time && raw->cpu == delivery->cpu;
		bool belongs = raw->key ? is_keyed : raw->tid == delivery->tid;

		if (!belongs) {
			pending->waiting.at[kept++] = raw;
		} else if (raw->time < delivery->since || pending->taken.nr == LBR_MAX_BELOW) {
			free(raw);
		} else if (lbr_array__push(&pending->taken, raw)) {
			free(raw);
			err = -ENOMEM;
		}
	}
	pending->waiting.nr = kept;
	lbr_array__sort(&pending->taken, compare_times);
	return err;
}

/*
 * One system call can submit many requests, as io_uring_enter() does. Returns how many of them have
 * failed with the same error before @delivery, so that a report can pair each with its own origin.
 */
u32 lbr_pending__rank(struct lbr_pending *pending, const struct lbrsnap_raw_event *delivery)
{
	u32 rank = 0;

	if (pending->batch_tid != delivery->tid || pending->batch_since != delivery->since)
		pending->batch.nr = 0;
	pending->batch_tid = delivery->tid;
	pending->batch_since = delivery->since;
	lbr_array__for_each(&pending->batch, error)
		rank += *error == delivery->retval;
	/* A longer batch has overflowed the kernel's ring, and is marked as incomplete. */
	if (pending->batch.nr < LBR_MAX_BELOW)
		lbr_array__push(&pending->batch, delivery->retval);
	return rank;
}

void lbr_pending__exit(struct lbr_pending *pending)
{
	free_taken(pending);
	lbr_array__for_each(&pending->waiting, raw)
		free(*raw);
	lbr_array__free(&pending->waiting);
	lbr_array__free(&pending->taken);
	lbr_array__free(&pending->batch);
}
