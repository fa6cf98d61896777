// SPDX-License-Identifier: GPL-2.0
/* Keeps a deadline despite a call that cannot be stopped, by making that call in a thread. */
#include <time.h>
#include <linux/time64.h>
#include "lbrsnap/util/background.h"
#include "deadline.h"

/* How often the deadline is looked at. */
#define POLL_NS (20 * NSEC_PER_MSEC)

/* The second thread to let go of @call frees it. */
static void let_go(struct lbr_slow_call *call)
{
	if (__atomic_exchange_n(&call->has_one_user, true, __ATOMIC_ACQ_REL))
		call->discard(call);
}

static void *work(void *arg)
{
	struct lbr_slow_call *call = arg;

	call->run(call);
	let_go(call);
	return NULL;
}

static bool joins_soon(pthread_t thread)
{
	struct timespec until;

	clock_gettime(CLOCK_REALTIME, &until);
	until.tv_sec += (until.tv_nsec + POLL_NS) / NSEC_PER_SEC;
	until.tv_nsec = (until.tv_nsec + POLL_NS) % NSEC_PER_SEC;
	return !pthread_timedjoin_np(thread, NULL, &until);
}

/*
 * True once @call has run; the caller then frees it. False if @deadline, which may be NULL, passes
 * first; @call is then discarded, at once or when it ends.
 */
bool lbr_slow_call__run(struct lbr_slow_call *call, const struct lbr_deadline *deadline)
{
	pthread_t thread;

	if (deadline && lbr_deadline__is_past(deadline, 0)) {
		call->discard(call);
		return false;
	}
	if (!deadline || lbr_background__start(&thread, work, call)) {
		call->run(call);
		return true;
	}
	while (!joins_soon(thread)) {
		if (lbr_deadline__is_past(deadline, 0)) {
			pthread_detach(thread);
			let_go(call);
			return false;
		}
	}
	return true;
}
