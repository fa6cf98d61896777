// SPDX-License-Identifier: GPL-2.0
/*
 * The signal that ends a wait, such as Ctrl-C, often kills the holder too. So this thread finds
 * holders once a second while the waits last, and leaves them in the holder cache. The record loop
 * cannot do that, since replacing deep tracing's BPF link can block it for seconds.
 */
#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include "lbrsnap/util/background.h"
#include "holder_thread.h"
#include "util/bpf_skel/lbrsnap.skel.h"
#include "util/time-utils.h"

#define INTERVAL_MS	1000

static int find_holders(const void *item, void *cache)
{
	const struct lbrsnap_waiter *waiter = item;
	struct lbr_holders holders;

	lbr_holders__of_wait(cache, waiter, rdclock(), false, &holders);
	return 0;
}

static void *poll_waiters(void *arg)
{
	struct lbr_holder_thread *holder_thread = arg;
	struct pollfd stop = { .fd = holder_thread->stop, .events = POLLIN };
	struct lbrsnap_waiter waiter;

	while (!poll(&stop, 1, INTERVAL_MS))
		lbr_bpf__iterate(holder_thread->cache->bpf->skel->progs.list_waiters, &waiter,
				 sizeof(waiter), find_holders, holder_thread->cache);
	return NULL;
}

int lbr_holder_thread__start(struct lbr_holder_thread *holder_thread,
			     struct lbr_holder_cache *cache)
{
	int err;

	holder_thread->stop = eventfd(0, EFD_CLOEXEC);
	if (holder_thread->stop < 0)
		return -errno;
	holder_thread->cache = cache;
	err = lbr_background__start(&holder_thread->thread, poll_waiters, holder_thread);
	if (err) {
		close(holder_thread->stop);
		holder_thread->cache = NULL;
	}
	return err;
}

void lbr_holder_thread__stop(struct lbr_holder_thread *holder_thread)
{
	if (!holder_thread->cache)
		return;
	eventfd_write(holder_thread->stop, 1);
	pthread_join(holder_thread->thread, NULL);
	close(holder_thread->stop);
	holder_thread->cache = NULL;
}
