/* SPDX-License-Identifier: GPL-2.0 */
/* Takes records out of the kernel's rings, holds them, and hands them on in time order. */
#ifndef __LBRSNAP_BACKLOG_H
#define __LBRSNAP_BACKLOG_H

#include <pthread.h>
#include <linux/list.h>
#include "lbrsnap/util/capture/engine/bpf.h"
#include "util/mutex.h"

/* The records of one ring. */
struct lbr_ring_queue {
	/* Under the lock. */
	struct list_head	collected;	/* chunks */
	size_t			nr_chunks;	/* with those that are ready */
	u64			newest;		/* time of a record that was collected */
	/* The recorder's own. */
	struct list_head	ready;
	struct lbrsnap_raw_event	*next;		/* in the first of those, or NULL */
};

struct lbr_backlog {
	const struct lbr_bpf	*bpf;		/* NULL until lbr_backlog__start() */
	struct lbr_ring_queue	sources[LBRSNAP_RINGS];
	u64			horizon;	/* no ring still holds a record from before it */

	struct mutex		lock;		/* for the rings, and what follows */
	struct lbr_chunk	*filling;
	struct list_head	spare;
	size_t			nr_spare;

	pthread_t		thread;
	bool			has_thread;
	int			epoll, stop;
};

/* What is not 0 leaves the record in the backlog, and stops the delivery. */
typedef int (*lbr_backlog_fn)(const struct lbrsnap_raw_event *raw, void *arg);

int lbr_backlog__add(void *backlog, void *raw, size_t size);
int lbr_backlog__start(struct lbr_backlog *b, const struct lbr_bpf *bpf);
void lbr_backlog__exit(struct lbr_backlog *b);
int lbr_backlog__collect(struct lbr_backlog *b);
int lbr_backlog__deliver(struct lbr_backlog *b, int most, lbr_backlog_fn fn, void *arg);
bool lbr_backlog__is_empty(struct lbr_backlog *b);

#endif /* __LBRSNAP_BACKLOG_H */
