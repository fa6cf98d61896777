// SPDX-License-Identifier: GPL-2.0
/*
 * The recorder can be away from the rings for long: it saves text, reads
 * kallsyms again, or waits for the disk. So it never works on a record in a
 * ring, but on a copy. If a ring fills meanwhile, a thread copies the records
 * out for it. The copies are kept in chunks, in a list for each ring.
 */
#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "lbrsnap/util/background.h"
#include "backlog.h"

/* Records are copied into chunks of this size, so that one malloc() serves many. */
#define CHUNK_BYTES	(64 << 10)
#define MAX_CHUNKS	1024
/* Enough for a round of the recorder that keeps up. Others go back to malloc(). */
#define MAX_SPARE	32

struct lbr_chunk {
	struct list_head	node;
	u8			*end;
	u8			records[CHUNK_BYTES] __aligned(64);
};

#define for_each_source(b, source) \
	for (struct lbr_ring_queue *source = (b)->sources; \
	     source < (b)->sources + (b)->bpf->setup.nr_rings; source++)

/* The callback of the rings. */
int lbr_backlog__add(void *backlog, void *raw, size_t size)
{
	struct lbr_chunk *chunk = ((struct lbr_backlog *)backlog)->filling;

	chunk->end = mempcpy(chunk->end, raw, size);
	return 0;
}

static struct ring *ring_of(const struct lbr_backlog *b, const struct lbr_ring_queue *source)
{
	return ring_buffer__ring(b->bpf->ring, source - b->sources);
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

/* Returns 1 if records stay in the ring for lack of room, 0 if not, or a negative errno. */
static int collect_ring(struct lbr_backlog *b, struct lbr_ring_queue *source)
{
	size_t size = b->bpf->setup.record_size;
	int room = CHUNK_BYTES / size, nr = room;

	while (nr == room && ring__avail_data_size(ring_of(b, source))) {
		const struct lbrsnap_raw_event *raw;

		if (source->nr_chunks >= MAX_CHUNKS / b->bpf->setup.nr_rings)
			return 1;
		b->filling = get_chunk(b);
		if (!b->filling)
			return -ENOMEM;
		b->filling->end = b->filling->records;
		nr = ring__consume_n(ring_of(b, source), room);
		if (nr <= 0) {
			put_chunk(b, b->filling);
			return nr;
		}
		list_add_tail(&b->filling->node, &source->collected);
		source->nr_chunks++;
		/* A record from below a delivery is older than those before it. */
		for (u8 *at = b->filling->records; at < b->filling->end; at += size) {
			raw = (const void *)at;
			source->newest = max_t(u64, source->newest, raw->time);
		}
	}
	return 0;
}

static void *relieve_rings(void *backlog)
{
	struct lbr_backlog *b = backlog;
	struct epoll_event event = {};

	while (event.data.fd != b->stop) {
		if (epoll_wait(b->epoll, &event, 1, -1) <= 0)
			continue;
		mutex_lock(&b->lock);
		/* The recorder is woken at an eighth, and is left to it while it keeps up. */
		for_each_source(b, source) {
			const struct ring *ring = ring_of(b, source);

			if (ring__avail_data_size(ring) >= ring__size(ring) / 4)
				collect_ring(b, source);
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

/* @bpf was loaded with lbr_backlog__add(). Call lbr_backlog__exit() in any case. */
int lbr_backlog__start(struct lbr_backlog *b, const struct lbr_bpf *bpf)
{
	int err;

	b->bpf = bpf;
	mutex_init(&b->lock);
	INIT_LIST_HEAD(&b->spare);
	for_each_source(b, source) {
		INIT_LIST_HEAD(&source->collected);
		INIT_LIST_HEAD(&source->ready);
	}
	b->epoll = epoll_create1(EPOLL_CLOEXEC);
	b->stop = eventfd(0, EFD_CLOEXEC);
	if (b->epoll < 0 || b->stop < 0 || watch(b, b->stop) ||
	    watch(b, ring_buffer__epoll_fd(bpf->ring)))
		return -errno;

	err = lbr_background__start(&b->thread, relieve_rings, b);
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
	for_each_source(b, source) {
		free_chunks(&source->collected);
		free_chunks(&source->ready);
	}
	free_chunks(&b->spare);
	mutex_destroy(&b->lock);
	b->bpf = NULL;
}

static void find_next(struct lbr_ring_queue *source)
{
	struct lbr_chunk *chunk = list_first_entry_or_null(&source->ready, struct lbr_chunk, node);

	source->next = chunk ? (void *)chunk->records : NULL;
}

/*
 * Empty the rings. A thread may fail on one CPU just after its ring was read, and
 * then on another just before that one's is. So the rings are read twice, and the
 * first round sets the horizon.
 */
int lbr_backlog__collect(struct lbr_backlog *b)
{
	u64 horizon = 0;
	int ret = 0;

	mutex_lock(&b->lock);
	for_each_source(b, source) {
		if (ret >= 0)
			ret = collect_ring(b, source);
		horizon = max(horizon, source->newest);
	}
	for_each_source(b, source) {
		if (ret >= 0)
			ret = collect_ring(b, source);
		if (ret > 0)
			horizon = min(horizon, source->newest);
		list_splice_tail_init(&source->collected, &source->ready);
		if (!source->next)
			find_next(source);
	}
	mutex_unlock(&b->lock);
	b->horizon = horizon;
	return min(ret, 0);
}

static void advance(struct lbr_backlog *b, struct lbr_ring_queue *source)
{
	struct lbr_chunk *chunk = list_first_entry(&source->ready, struct lbr_chunk, node);

	source->next = (void *)source->next + b->bpf->setup.record_size;
	if ((u8 *)source->next < chunk->end)
		return;
	list_del(&chunk->node);
	find_next(source);
	mutex_lock(&b->lock);
	source->nr_chunks--;
	put_chunk(b, chunk);
	mutex_unlock(&b->lock);
}

/* Give @fn records up to the horizon, oldest first. Returns how many, or its negative errno. */
int lbr_backlog__deliver(struct lbr_backlog *b, int most, lbr_backlog_fn fn, void *arg)
{
	int nr;

	for (nr = 0; nr < most; nr++) {
		struct lbr_ring_queue *oldest = NULL;
		u64 time = b->horizon;
		int ret;

		for_each_source(b, source) {
			if (source->next && source->next->time <= time) {
				oldest = source;
				time = source->next->time;
			}
		}
		ret = oldest ? fn(oldest->next, arg) : 1;
		if (ret)
			return ret < 0 ? ret : nr;
		advance(b, oldest);
	}
	return nr;
}

/* Nothing waits, here or in a ring. */
bool lbr_backlog__is_empty(struct lbr_backlog *b)
{
	bool empty = true;

	mutex_lock(&b->lock);
	for_each_source(b, source)
		empty &= !source->nr_chunks && !ring__avail_data_size(ring_of(b, source));
	mutex_unlock(&b->lock);
	return empty;
}
