// SPDX-License-Identifier: GPL-2.0
/*
 * Starts from the command's status and goes back by cause. A process was killed, or it gave up
 * over the last thing that it met: a child's bad status, a daemon's answer, a wait that timed
 * out, or a failure of its own. Scores only choose among the failures of one process, and break
 * ties. Where a choice rests on less than the order of events, the trail says that it is unsure.
 */
#include <signal.h>
#include <sys/wait.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include "causes.h"

/* Of one process's children with a bad status, and of its daemons, the newest are looked into. */
#define MAX_CHILDREN	4
#define MAX_DAEMONS	4
/* Processes that one search looks into, over all the ways that it tries. */
#define MAX_VISITS	256
/* After this many more children, a process has got over a status that it did not pass on. */
#define MAX_CLEAN_UP	2
/* A failure that scores within this much of the reason is named as its rival. */
#define RIVAL_WITHIN	1
/* In system calls: a program that exits or aborts this soon after a failure does so over it. */
#define AT_ONCE		8
#define SOON		64
/* A program that polls may be between two of its waits. */
#define WAIT_GAP	(250 * NSEC_PER_MSEC)
/* A drop explains an error that comes within this time, or any timeout. */
#define DROP_GAP	(4 * NSEC_PER_SEC)
/* In place of a status, for a process that goes on running. */
#define NO_STATUS	(-1)

struct search {
	const struct lbr_failures *failures;
	const struct lbr_tasks	*tasks;
	int			visits_left;
};

static void follow_end(struct search *s, struct lbr_trail *trail, enum lbr_step_kind kind,
		       struct lbr_life life, int status);
static void follow_last_met(struct search *s, struct lbr_trail *trail, int status);

/* Only the first run is the user's. */
#define for_each_in_life(s, life, failure)					\
	lbr_array__for_each(&(s)->failures->all, failure)			\
		if (failure->run || !lbr_life__has(life, failure->snapshot.pid,	\
						   failure->met_at)) {} else

static bool is_on(const struct lbr_failure *failure, enum lbr_channel channel)
{
	return lbr_failure__channel(failure) == channel;
}

static int score_of(const struct lbr_trail *trail)
{
	return trail->reason ? lbr_failure__score(trail->reason) : INT_MIN;
}

static struct lbr_life after(const struct lbr_life *life, u64 time)
{
	return (struct lbr_life){ life->pid, time, life->until };
}

/* False if the trail may go no further. */
static bool add_step(struct search *s, struct lbr_trail *trail, enum lbr_step_kind kind,
		     struct lbr_life life, int status)
{
	const struct lbr_task_event *event = lbr_tasks__last(s->tasks, LBRSNAP_EXITED, &life, 0) ?:
					     lbr_tasks__last(s->tasks, LBRSNAP_WAS_ASKED, &life, 0);

	if (trail->nr_steps == LBR_MAX_TRAIL || s->visits_left-- <= 0)
		return false;
	trail->life = life;
	trail->steps[trail->nr_steps++] =
		(struct lbr_trail_step){ kind, life.pid, status, event ? event->comm : NULL };
	return true;
}

/* Waits */

static u64 start_of(const struct lbr_failure *wait)
{
	return wait->met_at - min(wait->snapshot.duration, wait->met_at);
}

/* Make @wait a part of the trail. A thread that polls has waited since the first of its polls. */
static void add_wait(const struct search *s, struct lbr_trail *trail,
		     const struct lbr_failure *wait)
{
	u64 start = start_of(wait);

	for (const struct lbr_failure *earlier = wait; earlier-- != s->failures->all.at;) {
		if (earlier->met_at + WAIT_GAP < start)
			break;
		if (is_on(earlier, LBR_CHANNEL_WAIT) && earlier->snapshot.tid == wait->snapshot.tid &&
		    earlier->ties.flow == wait->ties.flow && earlier->ties.awaited == wait->ties.awaited)
			start = min(start, start_of(earlier));
	}
	trail->wait = wait;
	trail->waited = wait->met_at - start;
}

/* A parent that waits for its child began before the child's own wait did. */
static bool says_more(const struct lbr_failure *wait, const struct lbr_failure *other)
{
	if (wait->ties.awaited != other->ties.awaited)
		return wait->ties.awaited > other->ties.awaited;
	if (wait->snapshot.pid == other->snapshot.pid && wait->snapshot.tid != other->snapshot.tid)
		return wait->snapshot.tid == wait->snapshot.pid;
	return start_of(wait) > start_of(other);
}

/* What the process @pid, or one that it started, was stuck in at that time. NULL if nothing. */
static const struct lbr_failure *find_wait(const struct search *s, u32 pid, u64 time)
{
	const struct lbr_failure *best = NULL;

	lbr_array__for_each(&s->failures->all, wait) {
		if (!is_on(wait, LBR_CHANNEL_WAIT) || wait->run || start_of(wait) > time ||
		    wait->met_at + WAIT_GAP < time || (best && !says_more(wait, best)))
			continue;
		if (lbr_tasks__descends(s->tasks, wait->snapshot.pid, pid, wait->met_at))
			best = wait;
	}
	return best;
}

/* Drops */

static bool drop_explains(const struct lbr_trail *trail, const struct lbr_failure *drop)
{
	const struct lbr_failure *met = trail->wait ?: trail->reason;

	if (!met)
		return lbr_life__has(&trail->life, drop->snapshot.pid, drop->met_at);
	if (trail->wait && drop->met_at + DROP_GAP < met->met_at - trail->waited)
		return false;
	/* A program that waits for several sockets at once does not say which. */
	if (trail->wait && !met->ties.flow)
		return met->ties.awaited == LBR_AWAITS_UNKNOWN &&
		       drop->snapshot.pid == met->snapshot.pid;
	return met->ties.flow && met->ties.flow == drop->ties.flow &&
	       (trail->wait || met->snapshot.retval == -ETIMEDOUT ||
		drop->met_at + DROP_GAP >= met->snapshot.time);
}

/* An error says what the program saw, so it stays the reason. Silence says less than its drop. */
static void add_drop(const struct search *s, struct lbr_trail *trail)
{
	const struct lbr_failure *met = trail->wait ?: trail->reason;

	lbr_array__for_each(&s->failures->all, drop) {
		if (is_on(drop, LBR_CHANNEL_DROP) && !drop->run && drop_explains(trail, drop))
			trail->drop = drop;
	}
	if (!trail->drop || trail->reason != trail->wait)
		return;
	trail->is_unsure |= !met || !met->ties.flow;
	trail->reason = trail->drop;
}

/* A process's own failures */

/* @least_score is that of a missing file. Any other failure must not be routine. */
static bool can_be_met(const struct lbr_failure *failure, int least_score)
{
	if (is_on(failure, LBR_CHANNEL_SIGNAL) || is_on(failure, LBR_CHANNEL_DROP) ||
	    failure->snapshot.flags & LBR_SNAP_ASLEEP)
		return false;
	return lbr_failure__score(failure) >= (lbr_failure__is_lookup(failure) ? least_score : 0);
}

/* The program complained of the earlier one and went on, and then complained again. */
static bool has_got_over(const struct lbr_failure *earlier, const struct lbr_failure *later)
{
	return earlier->named_at && earlier->named_at < later->met_at &&
	       later->evidence & LBR_EVIDENCE_COMPLAINT && !lbr_failure__is_clean_up(later) &&
	       lbr_failure__score(later) > (later->named_at ? 2 : 0);
}

static bool is_rival(const struct search *s, const struct lbr_failure *other,
		     const struct lbr_failure *best)
{
	const struct lbr_life between = { best->snapshot.pid, other->met_at, best->met_at };

	/* An interrupted wait is a failure too, in the same call. */
	if (other->cause == best->cause || other->met_at == best->met_at ||
	    lbr_failure__score(other) + RIVAL_WITHIN < lbr_failure__score(best))
		return false;
	/* It has only tried the same again, as with stat() after lstat(). */
	if (other->snapshot.target == best->snapshot.target &&
	    other->snapshot.retval == best->snapshot.retval && other->in_search && best->in_search)
		return false;
	/* To start a child is to go on with the work. */
	return !has_got_over(other, best) || !lbr_tasks__count_forks(s->tasks, &between);
}

static bool is_just_before(const struct lbr_failure *failure, u32 tid, u32 calls, u32 within)
{
	return failure->snapshot.tid == tid && calls - failure->snapshot.calls <= within;
}

static bool lacks_evidence(const struct lbr_failure *failure)
{
	return lbr_failure__score(failure) <= 0 && !(failure->evidence & LBR_EVIDENCE_COMPLAINT);
}

/* A program need not say that its time ran out. NULL unless a wait for something ended it. */
static const struct lbr_failure *find_timeout(const struct search *s, const struct lbr_life *life,
					      const struct lbr_task_event *exit)
{
	const struct lbr_failure *last = NULL;

	for_each_in_life(s, life, wait) {
		if (exit && is_on(wait, LBR_CHANNEL_WAIT) && wait->ties.awaited >= LBR_AWAITS_PIPE &&
		    is_just_before(wait, exit->tid, exit->calls, SOON))
			last = wait;
	}
	return last;
}

static void find_own(const struct search *s, struct lbr_trail *trail, int least_score)
{
	const struct lbr_life *life = &trail->life;
	const struct lbr_task_event *exit = lbr_tasks__last(s->tasks, LBRSNAP_EXITED, life, 0);
	const struct lbr_failure *best = NULL, *timeout = find_timeout(s, life, exit);

	for_each_in_life(s, life, failure) {
		if (can_be_met(failure, least_score) &&
		    (!best || lbr_failure__beats(failure, best) || has_got_over(best, failure)))
			best = failure;
	}
	if (timeout && (!best || (lacks_evidence(best) && best->met_at < timeout->met_at)))
		best = timeout;
	trail->reason = best;
	if (!best)
		return;
	for_each_in_life(s, life, other) {
		if (can_be_met(other, least_score) && is_rival(s, other, best))
			trail->rival = other;
	}
	if (best != timeout && lacks_evidence(best) &&
	    !(exit && is_just_before(best, exit->tid, exit->calls, AT_ONCE)))
		trail->is_unsure = true;
	if (is_on(best, LBR_CHANNEL_WAIT))
		add_wait(s, trail, best);
}

/* Children */

/* A child that was reaped with a bad status, and the trail through it. */
struct child {
	struct lbr_trail trail;
	u64	born_at, reaped_at;	/* the latter is 0 if there is no such child */
	u32	nr_later;		/* children that its parent started after that */
	bool	is_passed_on;		/* the parent ended with that status */
	bool	was_put_down;		/* by a signal from the parent */
};

/* A shell makes 128 + N of a death by the signal N. */
static int shell_status(int status)
{
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

/* False if the parent has clearly got over that status. */
static bool look_into_child(struct search *s, const struct lbr_trail *parent, int status,
			    const struct lbr_task_event *reap, struct child *child)
{
	const struct lbr_task_event *birth = lbr_tasks__birth(s->tasks, reap->other, reap->time);
	const struct lbr_life later = after(&parent->life, reap->time);

	*child = (struct child){
		.trail = *parent, .born_at = birth ? birth->time : 0, .reaped_at = reap->time,
		.nr_later = lbr_tasks__count_forks(s->tasks, &later),
		.is_passed_on = status != NO_STATUS && shell_status(status) == shell_status(reap->status),
	};
	if (!child->is_passed_on && (child->nr_later > MAX_CLEAN_UP || shell_status(reap->status) == 128 + SIGPIPE))
		return false;
	follow_end(s, &child->trail, LBR_TRAIL_ENDED,
		   (struct lbr_life){ reap->other, child->born_at, reap->time }, reap->status);
	child->was_put_down = child->trail.signal && child->trail.signal->ties.sender == reap->pid;
	/* Nearly every program exits with 1, so that it is passed on shows little. */
	if (child->nr_later && (!child->is_passed_on || shell_status(status) == 1))
		child->trail.is_unsure = true;
	return true;
}

/* Was the newer child's failure only a consequence, or a part of the clean-up after the older's? */
static bool gives_way(const struct child *newer, const struct child *older)
{
	const struct lbr_failure *reason = newer->trail.reason;
	bool ran_together = newer->born_at < older->reaped_at;

	if (!older->trail.reason || older->was_put_down)
		return false;
	if (newer->was_put_down)
		return ran_together;
	if (!reason)
		return ran_together || (older->is_passed_on && !newer->is_passed_on);
	if (lbr_failure__is_clean_up(reason))
		return !lbr_failure__is_clean_up(older->trail.reason) &&
		       (older->is_passed_on || !newer->is_passed_on);
	return older->is_passed_on && !newer->is_passed_on && older->nr_later <= MAX_CLEAN_UP;
}

/*
 * "a || true; b" and "trap 'b || true' EXIT; set -e; a" make the same system calls. So of two
 * children in a row with the status that was passed on, the other is always a rival.
 */
static void weigh_children(struct child *best, struct child *older)
{
	bool are_alike = older->is_passed_on == best->is_passed_on && !best->was_put_down &&
			 !older->was_put_down && older->nr_later <= best->nr_later + 1;

	if (gives_way(best, older)) {
		if (are_alike)
			older->trail.rival = older->trail.rival ?: best->trail.reason;
		*best = *older;
	} else if (are_alike && best->trail.reason && older->trail.reason &&
		   older->trail.reason->cause != best->trail.reason->cause &&
		   !lbr_failure__is_clean_up(older->trail.reason)) {
		best->trail.rival = best->trail.rival ?: older->trail.reason;
	}
}

static void find_child(struct search *s, const struct lbr_trail *parent, int status,
		       struct child *best)
{
	struct child older;
	int nr = 0;

	*best = (struct child){};
	lbr_tasks__for_each_newest(s->tasks, reap) {
		if (reap->kind != LBRSNAP_REAPED || !reap->status ||
		    !lbr_life__has(&parent->life, reap->pid, reap->time))
			continue;
		if (nr++ == MAX_CHILDREN)
			break;
		if (!look_into_child(s, parent, status, reap, &older))
			continue;
		if (best->reaped_at)
			weigh_children(best, &older);
		else
			*best = older;
	}
}

/* Did the process give up over its own failure, rather than over its child's status? */
static bool outweighs_child(const struct lbr_trail *own, const struct child *child, int status)
{
	const struct lbr_failure *failure = own->reason;

	if (!failure)
		return false;
	/* A daemon has no status to pass its child's on with, and much to tidy up after it. */
	if (status == NO_STATUS)
		return !child->trail.reason || score_of(own) > max(score_of(&child->trail), 1);
	if (failure->met_at > child->reaped_at && !is_on(failure, LBR_CHANNEL_WAIT))
		return (score_of(own) > 0 || !child->is_passed_on) &&
		       (!lbr_failure__is_clean_up(failure) || !child->trail.reason);
	/* It came first. But the process may have ended the child, and only then complained. */
	if (failure->named_at < child->born_at || !failure->named_at)
		return false;
	return child->was_put_down || score_of(own) > score_of(&child->trail);
}

/* Daemons */

/* @trail has no reason if that daemon gave none. */
static void look_into_daemon(struct search *s, struct lbr_trail *trail,
			     const struct lbr_task_event *asked)
{
	const struct lbr_life life = { asked->pid, asked->time, trail->life.until };
	const struct lbr_task_event *exit = lbr_tasks__last(s->tasks, LBRSNAP_EXITED, &life, 0);

	for (int i = 0; i < trail->nr_steps; i++) {
		if (trail->steps[i].pid == asked->pid)
			return;
	}
	if (exit && exit->status)
		follow_end(s, trail, LBR_TRAIL_ASKED_ENDED, life, exit->status);
	/* A logger reads, and never answers. */
	else if (lbr_tasks__last(s->tasks, LBRSNAP_ANSWERED, &life, asked->other) &&
		 add_step(s, trail, LBR_TRAIL_ASKED, life, 0))
		follow_last_met(s, trail, NO_STATUS);
}

static void find_daemon(struct search *s, const struct lbr_trail *client, struct lbr_trail *best)
{
	int nr = 0;

	*best = *client;
	lbr_tasks__for_each_newest(s->tasks, asked) {
		struct lbr_trail trail;

		if (asked->kind != LBRSNAP_WAS_ASKED ||
		    !lbr_life__has(&client->life, asked->other, asked->time))
			continue;
		if (nr++ == MAX_DAEMONS)
			break;
		trail = *client;
		look_into_daemon(s, &trail, asked);
		if (score_of(&trail) > score_of(best))
			*best = trail;
	}
}

/* A daemon fails at things for its other clients too, so it must do better than the client. */
static bool outweighs_own(const struct lbr_trail *daemon, const struct lbr_trail *own)
{
	const struct lbr_failure *failure = own->reason;
	bool has_died = daemon->steps[own->nr_steps].kind == LBR_TRAIL_ASKED_ENDED;

	if (!daemon->reason || !failure)
		return daemon->reason;
	/* That broke the connection. */
	if (has_died && daemon->reason->met_at < failure->met_at)
		return true;
	if (failure->named_at || is_on(failure, LBR_CHANNEL_WAIT))
		return false;
	return score_of(daemon) >= score_of(own) ||
	       (score_of(daemon) >= 0 && failure->met_at < daemon->reason->met_at);
}

/* The last process of the trail gave up, or as a daemon gave a bad answer. Over what? */
static void follow_last_met(struct search *s, struct lbr_trail *trail, int status)
{
	struct lbr_trail own = *trail, daemon;
	struct child child;

	/* A daemon writes no complaint that could tell a missing file from a mere look. */
	find_own(s, &own, status == NO_STATUS ? LBR_SCORE_LOOKUP : 0);
	find_child(s, trail, status, &child);
	if (child.reaped_at && !outweighs_child(&own, &child, status)) {
		if (child.trail.reason || child.is_passed_on) {
			*trail = child.trail;
			return;
		}
		/* Nothing says that this child mattered, or that what came before it did. */
		own.is_unsure = true;
	} else if (child.reaped_at && child.is_passed_on && !child.nr_later && !own.reason->named_at) {
		own.rival = own.rival ?: child.trail.reason;
	}
	find_daemon(s, trail, &daemon);
	if (!outweighs_own(&daemon, &own)) {
		*trail = own;
		return;
	}
	if (own.reason && score_of(&own) > score_of(&daemon) && !daemon.signal)
		daemon.rival = daemon.rival ?: own.reason;
	*trail = daemon;
}

/* Signals */

/* The last that it got, of the number @signo unless that is 0; from itself, or from elsewhere. */
static const struct lbr_failure *last_signal(const struct search *s, const struct lbr_life *life,
					     int signo, bool from_itself)
{
	const struct lbr_failure *last = NULL;

	for_each_in_life(s, life, signal) {
		if (is_on(signal, LBR_CHANNEL_SIGNAL) && (!signo || signal->ties.signal == signo) &&
		    (signal->ties.sender == life->pid) == from_itself)
			last = signal;
	}
	return last;
}

/* Was it sent since the process took too long: by a timeout, a timer of its own, or a user? */
static bool is_impatient(const struct search *s, const struct lbr_failure *signal)
{
	const struct lbr_ties *ties = &signal->ties;
	u64 stop = s->tasks->interrupted_at;

	if (!ties->sender)
		return ties->signal == SIGINT || ties->signal == SIGQUIT || ties->signal == SIGALRM;
	return (stop && signal->met_at + NSEC_PER_SEC > stop) ||
	       lbr_tasks__descends(s->tasks, signal->snapshot.pid, ties->sender, signal->met_at);
}

/* A loop that tries and sleeps is asleep when its time is up, but the tries are what is wrong. */
static void find_retries(struct search *s, struct lbr_trail *trail)
{
	struct lbr_trail tries = *trail;

	tries.reason = NULL;
	tries.wait = NULL;
	follow_last_met(s, &tries, 0);
	if (score_of(&tries) < 0 || tries.reason->cause->count < 2 || tries.signal != trail->signal)
		return;
	*trail = tries;
	trail->is_unsure = true;
}

/* The last process of the trail was cut short at @time, while it was stuck or busy. */
static void follow_hang(struct search *s, struct lbr_trail *trail, u64 time)
{
	const struct lbr_failure *wait = find_wait(s, trail->life.pid, time);

	if (wait) {
		trail->reason = wait;
		add_wait(s, trail, wait);
	}
	if (!wait || wait->ties.awaited == LBR_AWAITS_NOTHING)
		find_retries(s, trail);
}

static void follow_signal(struct search *s, struct lbr_trail *trail,
			  const struct lbr_failure *signal)
{
	const struct lbr_failure *wait = find_wait(s, trail->life.pid, signal->met_at);

	trail->signal = signal;
	trail->reason = signal;
	if (is_impatient(s, signal))
		follow_hang(s, trail, signal->met_at);
	/* Nothing tells a watchdog from any other sender. */
	else if (signal->ties.sender && wait && wait->ties.awaited != LBR_AWAITS_NOTHING)
		add_wait(s, trail, wait);
}

/* It killed itself, as abort() does, or a program that passes on how its child died. */
static void follow_suicide(struct search *s, struct lbr_trail *trail, int status,
			   const struct lbr_failure *signal)
{
	const struct lbr_snapshot *end = &signal->snapshot;
	const struct lbr_failure *handled = last_signal(s, &trail->life, 0, false);
	struct lbr_trail before = *trail;

	/* A handler of a fault prints what it knows, and aborts. */
	if (handled && !handled->ties.sender && handled->snapshot.tid == end->tid) {
		follow_signal(s, trail, handled);
		trail->is_unsure |= !is_just_before(handled, end->tid, end->calls, SOON);
		return;
	}
	follow_last_met(s, &before, status);
	if (before.reason && (before.nr_steps > trail->nr_steps || before.reason->named_at ||
			      is_just_before(before.reason, end->tid, end->calls, SOON)))
		*trail = before;
	else
		trail->reason = signal;
	trail->signal = trail->signal ?: signal;
}

/* The process of @life ended with that bad status. */
static void follow_end(struct search *s, struct lbr_trail *trail, enum lbr_step_kind kind,
		       struct lbr_life life, int status)
{
	int signo = shell_status(status) > 128 ? shell_status(status) - 128 : 0;
	const struct lbr_failure *signal = signo ? last_signal(s, &life, signo, false) : NULL;
	const struct lbr_failure *own = signo ? last_signal(s, &life, signo, true) : NULL;
	struct lbr_trail start;

	if (!add_step(s, trail, kind, life, status))
		return;
	start = *trail;
	if (signal)
		follow_signal(s, trail, signal);
	else if (own && WIFSIGNALED(status))
		follow_suicide(s, trail, status, own);
	else if (!WIFSIGNALED(status))
		follow_last_met(s, trail, status);
	signal = signal ? NULL : last_signal(s, &life, 0, false);
	if (!signal || own || (trail->reason && trail->reason->named_at > signal->met_at) ||
	    (trail->reason && !signal->ties.sender && !is_impatient(s, signal) && score_of(trail) > 1))
		return;
	/* It may have handled that signal by exiting, or have got over it. */
	*trail = start;
	follow_signal(s, trail, signal);
	trail->is_unsure = true;
}

/* @status is the command's, or NULL if it had not ended when recording did. */
void lbr_trail__find(struct lbr_trail *trail, const struct lbr_failures *failures,
		     const struct lbr_tasks *tasks, const int *status)
{
	struct search s = { failures, tasks, MAX_VISITS };
	struct lbr_life life = { tasks->command, 0, ULLONG_MAX };
	const struct lbr_task_event *exit = lbr_tasks__last(tasks, LBRSNAP_EXITED, &life, 0);

	*trail = (struct lbr_trail){};
	if (status && *status) {
		life.until = exit ? exit->time : ULLONG_MAX;
		follow_end(&s, trail, LBR_TRAIL_ENDED, life, *status);
	} else if (!status && tasks->interrupted_at && add_step(&s, trail, LBR_TRAIL_RUNS, life, 0)) {
		follow_hang(&s, trail, tasks->interrupted_at);
	}
	if (trail->nr_steps)
		add_drop(&s, trail);
}

/* For a recording without forks and exits: the best of all processes' failures. */
void lbr_trail__by_score(struct lbr_trail *trail, const struct lbr_failures *failures)
{
	const struct lbr_failure *best = NULL;

	*trail = (struct lbr_trail){};
	lbr_array__for_each(&failures->all, failure) {
		if (!failure->run && can_be_met(failure, 0) &&
		    (!best || lbr_failure__beats(failure, best)))
			best = failure;
	}
	trail->reason = best;
	lbr_array__for_each(&failures->all, other) {
		if (best && !other->run && other->cause != best->cause && can_be_met(other, 0) &&
		    lbr_failure__score(other) + RIVAL_WITHIN >= lbr_failure__score(best))
			trail->rival = other;
	}
}
