/* SPDX-License-Identifier: GPL-2.0 */
/* Explains a live recording in a thread of its own, so that the recorder need not wait for it. */
#ifndef __LBRSNAP_FEED_H
#define __LBRSNAP_FEED_H

#include <pthread.h>
#include "lbrsnap/util/debuginfo/deadline.h"
#include "lbrsnap/util/recording/recording.h"
#include "util/mutex.h"
#include "util/strbuf.h"

struct lbr_feed {
	struct lbr_recording	*recording;
	struct lbr_problem	problem;	/* the thread's own */
	pthread_t		thread;
	pid_t			tid;		/* 0 until the thread runs */
	struct lbr_deadline	*deadline;	/* the report's */

	struct mutex		lock;		/* for all that follows */
	struct cond		changed;
	struct strbuf		queued;		/* whole records */
	bool			busy, closing;
	int			err;
};

int lbr_feed__start(struct lbr_feed *feed, struct lbr_recording *recording,
		    struct lbr_deadline *deadline);
int lbr_feed__push(struct lbr_feed *feed, const struct perf_event_header *record);
void lbr_feed__set_deadline(struct lbr_feed *feed, u64 from_now);
bool lbr_feed__is_idle(struct lbr_feed *feed);
int lbr_feed__wait(struct lbr_feed *feed);
int lbr_feed__finish(struct lbr_feed *feed);

#endif /* __LBRSNAP_FEED_H */
