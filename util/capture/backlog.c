// SPDX-License-Identifier: GPL-2.0
/*
 * The recorder can be away from the BPF ring buffers for long: it saves text, reads kallsyms again,
 * or waits for the disk. So it never works on a raw event in a ring, but on a copy. If a ring fills
 * meanwhile, a second thread copies the events out. The copies are kept in chunks, in a queue for
 * each ring.
 */
#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "lbrsnap/util/background.h"
#include "backlog.h"

/* Raw events are copied into chunks of this size, so that one malloc() serves many. */
#define CHUNK_BYTES	(64 << 10)
#define MAX_CHUNKS	1024
/* Empty chunks to keep for reuse: enough for one round of a recorder that keeps up. */
#define MAX_SPARE	32

struct lbr_chunk {
	struct list_head	node;
	u8			*end;
	u8			events[CHUNK_BYTES] __aligned(64);
};

#define for_each_queue(b, queue) \
	for (struct lbr_ring_queue *queue = (b)->queues; \
	     queue < (b)->queues + (b)->bpf->setup.nr_rings; queue++)

/* libbpf calls this for each raw event that collect_ring() consumes. */
int lbr_backlog__add(void *backlog, void *raw, size_t size)
{
	struct lbr_chunk *chunk = ((struct lbr_backlog *)backlog)->filling;

	chunk->end = mempcpy(chunk->end, raw, size);
	return 0;
}

static struct ring *ring_of(const struct lbr_backlog *b, const struct lbr_ring_queue *queue)
{
	return ring_buffer__ring(b->bpf->ring, queue - b->queues);
}

static struct lbr_chunk *get_chunk(struct lbr_backlog *b)
{
	struct lbr_chunk *chunk = list_first_entry_or_null(&b->spare, struct lbr_chunk, node);

	if (!chunk)
		return aligned_alloc(__alignof__(*chunk), sizeof(*chunk));
	list_del(&chunk->node);
	b->nr_spare--;
	return chunk;
}

static void put_chunk(struct lbr_backlog *b, struct lbr_chunk *chunk)
{
	if (b->nr_spare == MAX_SPARE) {
		free(chunk);
		return;
	}
	list_add(&chunk->node, &b->spare);
	b->nr_spare++;
}

/* Returns 1 if events stay in the ring for lack of room, 0 if not, or a negative errno. */
static int collect_ring(struct lbr_backlog *b, struct lbr_ring_queue *queue)
{
	size_t size = b->bpf->setup.event_size;
	int room = CHUNK_BYTES / size, nr = room;

	while (nr == room && ring__avail_data_size(ring_of(b, queue))) {
		const struct lbrsnap_raw_event *raw;

		if (queue->nr_chunks >= MAX_CHUNKS / b->bpf->setup.nr_rings)
			return 1;
		b->filling = get_chunk(b);
		if (!b->filling)
			return -ENOMEM;
		b->filling->end = b->filling->events;
		nr = ring__consume_n(ring_of(b, queue), room);
		if (nr <= 0) {
			put_chunk(b, b->filling);
			return nr;
		}
		list_add_tail(&b->filling->node, &queue->collected);
		queue->nr_chunks++;
		/*
		 * The last need not be the newest: a pending event keeps the time that it was
		 * taken.
		 */
		for (u8 *at = b->filling->events; at < b->filling->end; at += size) {
			raw = (const void *)at;
			queue->newest = max_t(u64, queue->newest, raw->time);
		}
	}
	return 0;
}

static void *drain_in_background(void *backlog)
{
	struct lbr_backlog *b = backlog;
	struct epoll_event event = {};

	while (event.data.fd != b->stop) {
		if (epoll_wait(b->epoll, &event, 1, -1) <= 0)
			continue;
		mutex_lock(&b->lock);
		/* The recorder wakes when a ring is 1/8 full. Step in only if it is late. */
		for_each_queue(b, queue) {
			const struct ring *ring = ring_of(b, queue);

			if (ring__avail_data_size(ring) >= ring__size(ring) / 4)
				collect_ring(b, queue);
		}
		mutex_unlock(&b->lock);
	}
	return NULL;
}

static int watch(struct lbr_backlog *b, int fd)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET, .data.fd = fd };

	return epoll_ctl(b->epoll, EPOLL_CTL_ADD, fd, &event);
}

/* @bpf must have lbr_backlog__add() as its callback. Call lbr_backlog__exit() in any case. */
int lbr_backlog__start(struct lbr_backlog *b, const struct lbr_bpf *bpf)
{
	int err;

	b->bpf = bpf;
	mutex_init(&b->lock);
	INIT_LIST_HEAD(&b->spare);
	for_each_queue(b, queue) {
		INIT_LIST_HEAD(&queue->collected);
		INIT_LIST_HEAD(&queue->ready);
	}
	b->epoll = epoll_create1(EPOLL_CLOEXEC);
	b->stop = eventfd(0, EFD_CLOEXEC);
	if (b->epoll < 0 || b->stop < 0 || watch(b, b->stop) ||
	    watch(b, ring_buffer__epoll_fd(bpf->ring)))
		return -errno;

	err = lbr_background__start(&b->thread, drain_in_background, b);
	b->has_thread = !err;
	return err;
}

static void free_chunks(struct list_head *chunks)
{
	struct lbr_chunk *chunk, *next;

	list_for_each_entry_safe(chunk, next, chunks, node)
		free(chunk);
}

void lbr_backlog__exit(struct lbr_backlog *b)
{
	if (!b->bpf)
		return;
	if (b->has_thread) {
		eventfd_write(b->stop, 1);
		pthread_join(b->thread, NULL);
	}
	close(b->epoll);
	close(b->stop);
	for_each_queue(b, queue) {
		free_chunks(&queue->collected);
		free_chunks(&queue->ready);
	}
	free_chunks(&b->spare);
	mutex_destroy(&b->lock);
	b->bpf = NULL;
}

static void find_next(struct lbr_ring_queue *queue)
{
	struct lbr_chunk *chunk = list_first_entry_or_null(&queue->ready, struct lbr_chunk, node);

	queue->next = chunk ? (void *)chunk->events : NULL;
}

/*
 * Empty the rings, and set the horizon up to which events can be delivered in order. One pass is
 * not enough, since a thread can move between CPUs:
 *
 *	we read ring 0
 *			the thread fails on CPU 0, at time 10
 *			it moves to CPU 1 and fails, at time 11
 *	we read ring 1, and have 11 but not 10
 *
 * So the first pass sets the horizon, and a second gets all that is older.
 */
int lbr_backlog__collect(struct lbr_backlog *b)
{
	u64 horizon = 0;
	int ret = 0;

	mutex_lock(&b->lock);
	for_each_queue(b, queue) {
		if (ret >= 0)
			ret = collect_ring(b, queue);
		horizon = max(horizon, queue->newest);
	}
	for_each_queue(b, queue) {
		if (ret >= 0)
			ret = collect_ring(b, queue);
		if (ret > 0)
			horizon = min(horizon, queue->newest);
		list_splice_tail_init(&queue->collected, &queue->ready);
		if (!queue->next)
			find_next(queue);
	}
	mutex_unlock(&b->lock);
	b->horizon = horizon;
	return min(ret, 0);
}

static void advance(struct lbr_backlog *b, struct lbr_ring_queue *queue)
{
	struct lbr_chunk *chunk = list_first_entry(&queue->ready, struct lbr_chunk, node);

	queue->next = (void *)queue->next + b->bpf->setup.event_size;
	if ((u8 *)queue->next < chunk->end)
		return;
	list_del(&chunk->node);
	find_next(queue);
	mutex_lock(&b->lock);
	queue->nr_chunks--;
	put_chunk(b, chunk);
	mutex_unlock(&b->lock);
}

/* Give @fn up to @most events, oldest first. Returns how many, or its negative errno. */
int lbr_backlog__deliver(struct lbr_backlog *b, int most, lbr_backlog_fn fn, void *arg)
{
	int nr;

	for (nr = 0; nr < most; nr++) {
		struct lbr_ring_queue *oldest = NULL;
		u64 time = b->horizon;
		int ret;

		for_each_queue(b, queue) {
			if (queue->next && queue->next->time <= time) {
				oldest = queue;
				time = queue->next->time;
			}
		}
		ret = oldest ? fn(oldest->next, arg) : 1;
		if (ret)
			return ret < 0 ? ret : nr;
		advance(b, oldest);
	}
	return nr;
}

/* True if no event waits, in the backlog or in a ring. */
bool lbr_backlog__is_empty(struct lbr_backlog *b)
{
	bool empty = true;

	mutex_lock(&b->lock);
	for_each_queue(b, queue)
		empty &= !queue->nr_chunks && !ring__avail_data_size(ring_of(b, queue));
	mutex_unlock(&b->lock);
	return empty;
}
