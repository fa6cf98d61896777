// SPDX-License-Identifier: GPL-2.0
/* The wait that a command was stuck in, and the dropped packet behind a wait or an error. */
#include <linux/kernel.h>
#include <linux/time64.h>
#include "trail.h"

/* A program that polls may be between two of its waits. */
#define WAIT_GAP	(250 * NSEC_PER_MSEC)
/* A drop explains an error that comes within this time, or any timeout. */
#define DROP_GAP	(4 * NSEC_PER_SEC)

static u64 start_of(const struct lbr_failure *wait)
{
	return wait->met_at - min(wait->snapshot.duration, wait->met_at);
}

static bool is_same_wait(const struct lbr_failure *other, const struct lbr_failure *wait)
{
	return lbr_failure__is_on(other, LBR_CHANNEL_WAIT) &&
	       other->snapshot.tid == wait->snapshot.tid && other->ties.flow == wait->ties.flow &&
	       other->ties.awaited == wait->ties.awaited;
}

/* Make @wait a part of the trail. A thread that polls has waited since the first of its polls. */
void lbr_trail__add_wait(const struct lbr_failures *failures, struct lbr_trail *trail,
			 const struct lbr_failure *wait)
{
	u64 start = start_of(wait);

	for (const struct lbr_failure *earlier = wait; earlier-- != failures->all.at;) {
		if (earlier->met_at + WAIT_GAP < start)
			break;
		if (is_same_wait(earlier, wait))
			start = min(start, start_of(earlier));
	}
	trail->wait = wait;
	trail->waited = wait->met_at - start;
}

/*
 * Is @wait more to the point than @other? Prefer the more specific object, then a process's main
 * thread, and then the later start: a parent's wait for its child begins before the child's own
 * wait.
 */
static bool says_more(const struct lbr_failure *wait, const struct lbr_failure *other)
{
	if (wait->ties.awaited != other->ties.awaited)
		return wait->ties.awaited > other->ties.awaited;
	if (wait->snapshot.pid == other->snapshot.pid && wait->snapshot.tid != other->snapshot.tid)
		return wait->snapshot.tid == wait->snapshot.pid;
	return start_of(wait) > start_of(other);
}

/* The wait that @pid, or a descendant, was stuck in at @time. NULL if there is none. */
const struct lbr_failure *lbr_trail__find_wait(const struct lbr_failures *failures,
					       const struct lbr_tasks *tasks, u32 pid, u64 time)
{
	const struct lbr_failure *best = NULL;

	lbr_array__for_each(&failures->all, wait) {
		if (!lbr_failure__is_on(wait, LBR_CHANNEL_WAIT) || wait->run ||
		    start_of(wait) > time || wait->met_at + WAIT_GAP < time ||
		    (best && !says_more(wait, best)))
			continue;
		if (lbr_tasks__descends(tasks, wait->snapshot.pid, pid, wait->met_at))
			best = wait;
	}
	return best;
}

static bool drop_explains(const struct lbr_trail *trail, const struct lbr_failure *drop)
{
	const struct lbr_failure *reason = trail->reason;

	if (!reason)
		return lbr_life__has(&trail->life, drop->snapshot.pid, drop->met_at);
	if (reason != trail->wait)
		return reason->ties.flow && reason->ties.flow == drop->ties.flow &&
		       (reason->snapshot.retval == -ETIMEDOUT ||
			drop->met_at + DROP_GAP >= reason->snapshot.time);
	if (drop->met_at + DROP_GAP < reason->met_at - trail->waited)
		return false;
	if (reason->ties.flow)
		return reason->ties.flow == drop->ties.flow;
	/* A program that waits for several sockets at once does not say which. */
	return reason->ties.awaited == LBR_AWAITS_UNKNOWN &&
	       drop->snapshot.pid == reason->snapshot.pid;
}

/*
 * Adds the dropped packet that explains the reason, if there is one. An error stays the reason, as
 * it is what the program saw. A wait, or no reason at all, is replaced by the drop.
 */
void lbr_trail__add_drop(const struct lbr_failures *failures, struct lbr_trail *trail)
{
	const struct lbr_failure *reason = trail->reason;

	lbr_array__for_each(&failures->all, drop) {
		if (lbr_failure__is_on(drop, LBR_CHANNEL_DROP) && !drop->run &&
		    drop_explains(trail, drop))
			trail->drop = drop;
	}
	if (!trail->drop || (reason && reason != trail->wait))
		return;
	trail->is_unsure |= !reason || !reason->ties.flow;
	trail->reason = trail->drop;
}
