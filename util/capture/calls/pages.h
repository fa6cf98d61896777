/* SPDX-License-Identifier: GPL-2.0 */
/* The newest pages of the function tracer's buffers, and the calls of one task in them. */
#ifndef __LBRSNAP_PAGES_H
#define __LBRSNAP_PAGES_H

#include <pthread.h>
#include <linux/list.h>
#include "lbrsnap/util/array.h"
#include "lbrsnap/util/call_record.h"
#include "instance.h"
#include "util/mutex.h"

struct kbuffer;

struct lbr_trace_cpu {
	int			fd;
	struct list_head	pages;		/* oldest first */
	u64			lost_until;	/* calls up to this time may be missing */
};

struct lbr_pages {
	struct kbuffer		*reader;	/* NULL until lbr_pages__open() */
	struct {
		u32		id;
		u32		type, flags, pid, ip, parent_ip;	/* offsets */
	} format;

	struct mutex		lock;		/* for what follows */
	LBR_ARRAY(struct lbr_trace_cpu) cpus;
	size_t			nr_pages, max_pages;
	u64			read_at;	/* calls before this time have been read */

	pthread_t		thread;
	bool			has_thread;
	int			stop;
};

/* A query for one task's calls between two times, and its result. */
struct lbr_window {
	u32			task;		/* its id in the first PID namespace */
	bool			in_softirq;
	u64			since, until;

	LBR_ARRAY(struct lbr_timed_call { struct lbr_call call; u64 time; size_t order; }) calls;
	bool			is_cut;		/* older calls in the window were lost */
};

int lbr_pages__open(struct lbr_pages *pages, const struct lbr_instance *instance,
		    size_t max_bytes);
int lbr_pages__read(struct lbr_pages *pages, struct lbr_window *window);
void lbr_pages__close(struct lbr_pages *pages);

#endif /* __LBRSNAP_PAGES_H */
