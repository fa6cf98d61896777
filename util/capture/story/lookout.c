// SPDX-License-Identifier: GPL-2.0
/*
 * The signal that ends a wait often ends the holder too, so the holder must be found before. The
 * record loop cannot be relied on for that: replacing deep tracing's link can take it seconds.
 */
#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include "lbrsnap/util/background.h"
#include "lookout.h"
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

static void *keep_watch(void *arg)
{
	struct lbr_lookout *lookout = arg;
	struct pollfd stop = { .fd = lookout->stop, .events = POLLIN };
	struct lbrsnap_waiter waiter;

	while (!poll(&stop, 1, INTERVAL_MS))
		lbr_bpf__iterate(lookout->cache->bpf->skel->progs.list_waiters, &waiter,
				 sizeof(waiter), find_holders, lookout->cache);
	return NULL;
}

int lbr_lookout__start(struct lbr_lookout *lookout, struct lbr_holder_cache *cache)
{
	int err;

	lookout->stop = eventfd(0, EFD_CLOEXEC);
	if (lookout->stop < 0)
		return -errno;
	lookout->cache = cache;
	err = lbr_background__start(&lookout->thread, keep_watch, lookout);
	if (err) {
		close(lookout->stop);
		lookout->cache = NULL;
	}
	return err;
}

void lbr_lookout__stop(struct lbr_lookout *lookout)
{
	if (!lookout->cache)
		return;
	eventfd_write(lookout->stop, 1);
	pthread_join(lookout->thread, NULL);
	close(lookout->stop);
	lookout->cache = NULL;
}
