/* SPDX-License-Identifier: GPL-2.0 */
/* Takes raw events out of the BPF ring buffers, holds them, and hands them on in time order. */
#ifndef __LBRSNAP_BACKLOG_H
#define __LBRSNAP_BACKLOG_H

#include <pthread.h>
#include <linux/list.h>
#include "lbrsnap/util/capture/engine/bpf.h"
#include "util/mutex.h"

/* The raw events that were copied out of one ring. */
struct lbr_ring_queue {
	/* Under the lock. */
	struct list_head	collected;	/* chunks */
	size_t			nr_chunks;	/* in @collected and @ready */
	u64			newest;		/* the latest time of a collected event */
	/* Only the recorder's thread uses these. */
	struct list_head	ready;
	struct lbrsnap_raw_event	*next;		/* in the first ready chunk, or NULL */
};

struct lbr_backlog {
	const struct lbr_bpf	*bpf;		/* NULL until lbr_backlog__start() */
	struct lbr_ring_queue	queues[LBRSNAP_RINGS];
	u64			horizon;	/* no ring still holds an event older than this */

	struct mutex		lock;		/* for the rings, @filling and @spare */
	struct lbr_chunk	*filling;
	struct list_head	spare;
	size_t			nr_spare;

	pthread_t		thread;
	bool			has_thread;
	int			epoll, stop;
};

/* Returns 0 to take the event. Anything else leaves it in the backlog, and ends the round. */
typedef int (*lbr_backlog_fn)(const struct lbrsnap_raw_event *raw, void *arg);

int lbr_backlog__add(void *backlog, void *raw, size_t size);
int lbr_backlog__start(struct lbr_backlog *b, const struct lbr_bpf *bpf);
void lbr_backlog__exit(struct lbr_backlog *b);
int lbr_backlog__collect(struct lbr_backlog *b);
int lbr_backlog__deliver(struct lbr_backlog *b, int most, lbr_backlog_fn fn, void *arg);
bool lbr_backlog__is_empty(struct lbr_backlog *b);

#endif /* __LBRSNAP_BACKLOG_H */
