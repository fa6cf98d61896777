// SPDX-License-Identifier: GPL-2.0
/* A queue of records from the writer to the thread that explains them. */
#include <sys/resource.h>
#include <unistd.h>
#include <linux/time64.h>
#include "feed.h"
#include "lbrsnap/util/arch/x86/op.h"
#include "lbrsnap/util/background.h"
#include "util/event.h"
#include "util/time-utils.h"

/* With this much queued the recorder blocks, and the kernel counts what it then loses. */
#define MAX_QUEUED (128 << 20)
/* Past the deadline, new paths get no verdict. This much later, snapshots are skipped. */
#define HURRY_NS	(300 * NSEC_PER_MSEC)

static int feed_batch(struct lbr_feed *feed, const struct strbuf *batch)
{
	int err = 0;

	for (size_t at = 0; !err && at < batch->len;) {
		const struct perf_event_header *record = (const void *)(batch->buf + at);

		if (!feed->recording->skips && lbr_deadline__is_past(feed->deadline, HURRY_NS))
			feed->recording->skips = true;
		err = lbr_recording__feed(feed->recording, record, &feed->problem);
		at += record->size;
	}
	return err;
}

static void *work(void *arg)
{
	struct lbr_feed *feed = arg;

	WRITE_ONCE(feed->tid, gettid());
	mutex_lock(&feed->lock);
	while (feed->queued.len || !feed->closing) {
		struct strbuf batch = feed->queued;
		int err = feed->err;

		if (!batch.len) {
			cond_wait(&feed->changed, &feed->lock);
			continue;
		}
		feed->queued = (struct strbuf)STRBUF_INIT;
		feed->busy = true;
		mutex_unlock(&feed->lock);

		if (!err)
			err = feed_batch(feed, &batch);
		strbuf_release(&batch);

		mutex_lock(&feed->lock);
		feed->err = err;
		feed->busy = false;
		cond_broadcast(&feed->changed);
	}
	mutex_unlock(&feed->lock);
	lbr_x86__end_thread();
	return NULL;
}

/* On success, call lbr_feed__finish(). */
int lbr_feed__start(struct lbr_feed *feed, struct lbr_recording *recording,
		    struct lbr_deadline *deadline)
{
	*feed = (struct lbr_feed){
		.recording = recording, .deadline = deadline, .queued = STRBUF_INIT,
	};
	mutex_init(&feed->lock);
	cond_init(&feed->changed);
	return lbr_background__start(&feed->thread, work, feed);
}

/* Queues a copy of @record. The result may be the error of an earlier record. */
int lbr_feed__push(struct lbr_feed *feed, const struct perf_event_header *record)
{
	int err;

	mutex_lock(&feed->lock);
	while (feed->queued.len > MAX_QUEUED)
		cond_wait(&feed->changed, &feed->lock);
	err = feed->err ?: strbuf_add(&feed->queued, record, record->size);
	/* Wake the thread once a round. To wake it for each record would cost more. */
	if (record->type == PERF_RECORD_FINISHED_ROUND || feed->queued.len > MAX_QUEUED)
		cond_broadcast(&feed->changed);
	mutex_unlock(&feed->lock);
	return err;
}

/*
 * Gives the thread @from_now nanoseconds, and raises its priority to the caller's. Only the first
 * call counts.
 */
void lbr_feed__set_deadline(struct lbr_feed *feed, u64 from_now)
{
	if (feed->deadline->at)
		return;
	lbr_deadline__set(feed->deadline, rdclock() + from_now);
	setpriority(PRIO_PROCESS, READ_ONCE(feed->tid), getpriority(PRIO_PROCESS, 0));
}

/* While the thread is idle, the caller may read the report, until it pushes again. */
bool lbr_feed__is_idle(struct lbr_feed *feed)
{
	bool idle;

	mutex_lock(&feed->lock);
	idle = !feed->busy && !feed->queued.len;
	/* What was pushed after the end of a round has not woken the thread. */
	if (!feed->busy && !idle)
		cond_broadcast(&feed->changed);
	mutex_unlock(&feed->lock);
	return idle;
}

/* Waits until the thread is idle. Returns the first error of any record. */
int lbr_feed__wait(struct lbr_feed *feed)
{
	int err;

	mutex_lock(&feed->lock);
	cond_broadcast(&feed->changed);
	while (feed->busy || feed->queued.len)
		cond_wait(&feed->changed, &feed->lock);
	err = feed->err;
	mutex_unlock(&feed->lock);
	return err;
}

/* Drains the queue and ends the thread. On an error, feed->problem may say more. */
int lbr_feed__finish(struct lbr_feed *feed)
{
	mutex_lock(&feed->lock);
	feed->closing = true;
	cond_broadcast(&feed->changed);
	mutex_unlock(&feed->lock);
	pthread_join(feed->thread, NULL);
	cond_destroy(&feed->changed);
	mutex_destroy(&feed->lock);
	strbuf_release(&feed->queued);
	return feed->err;
}
