// SPDX-License-Identifier: GPL-2.0
/* Chooses which of a process's own failures made it give up, mostly by their scores. */
#include "trail.h"

/* A failure that scores within this much of the reason is named as its rival. */
#define RIVAL_WITHIN	1
/* A program that exits within this many system calls of a failure exits because of it. */
#define AT_ONCE		8

/* A missing file must score at least @least_score, and any other failure at least 0. */
static bool can_be_reason(const struct lbr_failure *failure, int least_score)
{
	if (lbr_failure__is_on(failure, LBR_CHANNEL_SIGNAL) ||
	    lbr_failure__is_on(failure, LBR_CHANNEL_DROP) ||
	    failure->snapshot.flags & LBR_SNAP_ASLEEP)
		return false;
	return lbr_failure__score(failure) >= (lbr_failure__is_lookup(failure) ? least_score : 0);
}

/* Did the program complain of @earlier, carry on, and then complain after @later? */
static bool has_moved_on(const struct lbr_failure *earlier, const struct lbr_failure *later)
{
	return earlier->named_at && earlier->named_at < later->met_at &&
	       later->evidence & LBR_EVIDENCE_COMPLAINT && !lbr_failure__is_clean_up(later) &&
	       lbr_failure__score(later) > (later->named_at ? 2 : 0);
}

/* Is @other nearly as likely a reason as @best? */
static bool is_suspect(const struct lbr_tasks *tasks, const struct lbr_failure *other,
		       const struct lbr_failure *best)
{
	const struct lbr_life between = { best->snapshot.pid, other->met_at, best->met_at };

	/* An interrupted wait is a failure too, in the same call. */
	if (other->cause == best->cause || other->met_at == best->met_at ||
	    lbr_failure__score(other) + RIVAL_WITHIN < lbr_failure__score(best))
		return false;
	/* The program has only tried the same call again, within one search. */
	if (lbr_failure__is_same_call(other, best) && other->in_search && best->in_search)
		return false;
	/* If it also started a child in between, it had clearly recovered from @other. */
	return !has_moved_on(other, best) || !lbr_tasks__count_forks(tasks, &between);
}

static bool lacks_evidence(const struct lbr_failure *failure)
{
	return lbr_failure__score(failure) <= 0 && !(failure->evidence & LBR_EVIDENCE_COMPLAINT);
}

/* Did a daemon answer after @wait? Then a poll() only timed out while the daemon worked. */
static bool was_answered(const struct lbr_tasks *tasks, const struct lbr_failure *wait,
			 const struct lbr_life *life)
{
	if (!lbr_failure__is_on(wait, LBR_CHANNEL_WAIT) || wait->ties.awaited != LBR_AWAITS_SOCKET)
		return false;
	lbr_tasks__for_each_newest(tasks, event) {
		if (event->time < wait->met_at)
			break;
		if (event->kind == LBRSNAP_ANSWERED &&
		    lbr_life__has(life, event->other, event->time))
			return true;
	}
	return false;
}

/*
 * The last wait for a pipe, socket or lock shortly before @exit, or NULL. A program may exit on a
 * timeout without saying so.
 */
static const struct lbr_failure *find_timeout(const struct lbr_failures *failures,
					      const struct lbr_life *life,
					      const struct lbr_task_event *exit)
{
	const struct lbr_failure *last = NULL;

	lbr_array__for_each(&failures->all, wait) {
		if (lbr_failure__is_in(wait, life) &&
		    exit && wait->ties.awaited >= LBR_AWAITS_PIPE &&
		    lbr_failure__is_just_before(wait, exit->tid, exit->calls, LBR_SOON_SYSCALLS))
			last = wait;
	}
	return last;
}

/*
 * Sets the reason and the rival of @trail from the failures of its last process. @least_score is as
 * for can_be_reason().
 */
void lbr_trail__find_own(const struct lbr_failures *failures, const struct lbr_tasks *tasks,
			 struct lbr_trail *trail, int least_score)
{
	const struct lbr_life *life = &trail->life;
	const struct lbr_task_event *exit = lbr_tasks__last(tasks, LBRSNAP_EXITED, life, 0);
	const struct lbr_failure *best = NULL, *timeout = find_timeout(failures, life, exit);

	if (timeout && was_answered(tasks, timeout, life))
		timeout = NULL;
	lbr_array__for_each(&failures->all, failure) {
		if (lbr_failure__is_in(failure, life) &&
		    can_be_reason(failure, least_score) && !was_answered(tasks, failure, life) &&
		    (!best || lbr_failure__beats(failure, best) || has_moved_on(best, failure)))
			best = failure;
	}
	if (timeout && (!best || (lacks_evidence(best) && best->met_at < timeout->met_at)))
		best = timeout;
	trail->reason = best;
	if (!best)
		return;
	lbr_array__for_each(&failures->all, other) {
		if (lbr_failure__is_in(other, life) &&
		    can_be_reason(other, least_score) && is_suspect(tasks, other, best))
			trail->rival = other;
	}
	if (best != timeout && lacks_evidence(best) &&
	    !(exit && lbr_failure__is_just_before(best, exit->tid, exit->calls, AT_ONCE)))
		trail->is_unsure = true;
	if (lbr_failure__is_on(best, LBR_CHANNEL_WAIT))
		lbr_trail__add_wait(failures, trail, best);
}

/* For a recording without forks and exits: the best of all processes' failures. */
void lbr_trail__by_score(struct lbr_trail *trail, const struct lbr_failures *failures)
{
	const struct lbr_failure *best = NULL;

	*trail = (struct lbr_trail){};
	lbr_array__for_each(&failures->all, failure) {
		if (!failure->run && can_be_reason(failure, 0) &&
		    (!best || lbr_failure__beats(failure, best)))
			best = failure;
	}
	trail->reason = best;
	lbr_array__for_each(&failures->all, other) {
		if (best && !other->run && other->cause != best->cause && can_be_reason(other, 0) &&
		    lbr_failure__score(other) + RIVAL_WITHIN >= lbr_failure__score(best))
			trail->rival = other;
	}
}
