// SPDX-License-Identifier: GPL-2.0
/*
 * Starts from the command's status, and asks what ended that process. It was killed, or it gave up
 * because of the last problem that it met: a child's bad status, a daemon's answer, a wait that
 * timed out, or a failure of its own. For a child or a daemon, the question is asked again.
 *
 * Scores only choose among the failures of one process, and break ties. Where the order of events
 * does not settle a choice, the trail is marked as unsure. Documentation/answers.md has the rules.
 */
#include <signal.h>
#include <sys/wait.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include "lbrsnap/util/explain/causes.h"

/* Of one process's children with a bad status, and of its daemons, the newest are looked into. */
#define MAX_CHILDREN	4
#define MAX_DAEMONS	4
/* Processes that one search looks into, over all the trails that it tries. */
#define MAX_VISITS	256
/* A parent that starts more children than this after a bad status has ignored that status. */
#define MAX_CLEAN_UP	2
/* In place of a status, for a process that goes on running. */
#define NO_STATUS	(-1)

struct trail_search {
	const struct lbr_failures *failures;
	const struct lbr_tasks	*tasks;
	int			visits_left;
};

static void follow_end(struct trail_search *s, struct lbr_trail *trail, enum lbr_step_kind kind,
		       struct lbr_life life, int status);
static void follow_last_problem(struct trail_search *s, struct lbr_trail *trail, int status);

static int score_of(const struct lbr_trail *trail)
{
	return trail->reason ? lbr_failure__score(trail->reason) : INT_MIN;
}

static struct lbr_life after(const struct lbr_life *life, u64 time)
{
	return (struct lbr_life){ life->pid, time, life->until };
}

/* False if the trail is too long, or the search has used up its visits. */
static bool add_step(struct trail_search *s, struct lbr_trail *trail, enum lbr_step_kind kind,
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

/* Children */

/* A child that was reaped with a bad status, and the trail through it. */
struct child {
	struct lbr_trail trail;
	u64	born_at, reaped_at;	/* the latter is 0 if there is no such child */
	u32	nr_later;		/* children that its parent started after that */
	bool	is_passed_on;		/* the parent ended with that status */
	bool	parent_killed;		/* the parent killed it with a signal */
};

/* The status as in a shell's $?, where death by the signal N is 128 + N. */
static int shell_status(int status)
{
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

/* Follows the child that @reap reaped. False if the parent clearly ignored its status. */
static bool look_into_child(struct trail_search *s, const struct lbr_trail *parent, int status,
			    const struct lbr_task_event *reap, struct child *child)
{
	const struct lbr_task_event *birth = lbr_tasks__birth(s->tasks, reap->other, reap->time);
	const struct lbr_life later = after(&parent->life, reap->time);
	int code = shell_status(reap->status);

	*child = (struct child){
		.trail = *parent, .born_at = birth ? birth->time : 0, .reaped_at = reap->time,
		.nr_later = lbr_tasks__count_forks(s->tasks, &later),
		.is_passed_on = status != NO_STATUS && shell_status(status) == code,
	};
	if (!child->is_passed_on && (child->nr_later > MAX_CLEAN_UP || code == 128 + SIGPIPE))
		return false;
	follow_end(s, &child->trail, LBR_TRAIL_ENDED,
		   (struct lbr_life){ reap->other, child->born_at, reap->time }, reap->status);
	child->parent_killed = child->trail.signal && child->trail.signal->ties.sender == reap->pid;
	/* Nearly every program fails with 1, so a parent that exits with 1 too proves little. */
	if (child->nr_later && (!child->is_passed_on || shell_status(status) == 1))
		child->trail.is_unsure = true;
	return true;
}

/* Was the failure of @newer only a consequence of that of @older, or part of the clean-up? */
static bool is_aftermath(const struct child *newer, const struct child *older)
{
	const struct lbr_failure *reason = newer->trail.reason;
	bool ran_together = newer->born_at < older->reaped_at;

	if (!older->trail.reason || older->parent_killed)
		return false;
	if (newer->parent_killed)
		return ran_together;
	if (!reason)
		return ran_together || (older->is_passed_on && !newer->is_passed_on);
	if (lbr_failure__is_clean_up(reason))
		return !lbr_failure__is_clean_up(older->trail.reason) &&
		       (older->is_passed_on || !newer->is_passed_on);
	return older->is_passed_on && !newer->is_passed_on && older->nr_later <= MAX_CLEAN_UP;
}

/*
 * Replaces @best with @older if that is the likelier reason. These make the same system calls:
 *
 *	a || true; b
 *	trap 'b || true' EXIT; set -e; a
 *
 * So if two children in a row have the same claim to the parent's status, the loser is a rival.
 */
static void weigh_children(struct child *best, struct child *older)
{
	bool are_alike = older->is_passed_on == best->is_passed_on && !best->parent_killed &&
			 !older->parent_killed && older->nr_later <= best->nr_later + 1;

	if (is_aftermath(best, older)) {
		if (are_alike)
			older->trail.rival = older->trail.rival ?: best->trail.reason;
		*best = *older;
	} else if (are_alike && best->trail.reason && older->trail.reason &&
		   older->trail.reason->cause != best->trail.reason->cause &&
		   !lbr_failure__is_clean_up(older->trail.reason)) {
		best->trail.rival = best->trail.rival ?: older->trail.reason;
	}
}

static void find_child(struct trail_search *s, const struct lbr_trail *parent, int status,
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

/* Did the process give up because of its own failure, rather than its child's status? */
static bool outweighs_child(const struct lbr_trail *own, const struct child *child, int status)
{
	const struct lbr_failure *failure = own->reason;

	if (!failure)
		return false;
	/* A daemon does not exit with its child's status, and its clean-up often has failures. */
	if (status == NO_STATUS)
		return !child->trail.reason || score_of(own) > max(score_of(&child->trail), 1);
	if (failure->met_at > child->reaped_at && !lbr_failure__is_on(failure, LBR_CHANNEL_WAIT)) {
		if (child->trail.reason && lbr_failure__is_clean_up(failure))
			return false;
		/* A later failure without a complaint is probably part of the clean-up. */
		if (failure->evidence & (LBR_EVIDENCE_COMPLAINT | LBR_EVIDENCE_ERRNO))
			return true;
		return !child->is_passed_on && (!own->is_unsure || !child->trail.reason);
	}
	/* The failure came first. It counts only if it was named after the child had started. */
	if (failure->named_at < child->born_at || !failure->named_at)
		return false;
	return child->parent_killed || score_of(own) > score_of(&child->trail);
}

/* Daemons */

/* Extends @trail through the daemon that got the request @asked, if that ended or answered. */
static void look_into_daemon(struct trail_search *s, struct lbr_trail *trail,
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
	/* It must have answered. A logger only reads, and cannot make its client fail. */
	else if (lbr_tasks__last(s->tasks, LBRSNAP_ANSWERED, &life, asked->other) &&
		 add_step(s, trail, LBR_TRAIL_ASKED, life, 0))
		follow_last_problem(s, trail, NO_STATUS);
}

static void find_daemon(struct trail_search *s, const struct lbr_trail *client,
			struct lbr_trail *best)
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

/* Is the daemon's failure likelier than the client's own? It may have been for another client. */
static bool outweighs_own(const struct lbr_trail *daemon, const struct lbr_trail *own)
{
	const struct lbr_failure *failure = own->reason;

	if (!daemon->reason || !failure)
		return daemon->reason;
	/* The daemon died first, so the client's failure is just the broken connection. */
	if (daemon->steps[own->nr_steps].kind == LBR_TRAIL_ASKED_ENDED &&
	    daemon->reason->met_at < failure->met_at)
		return true;
	if (failure->named_at || lbr_failure__is_on(failure, LBR_CHANNEL_WAIT))
		return false;
	return score_of(daemon) >= score_of(own) ||
	       (score_of(daemon) >= 0 && failure->met_at < daemon->reason->met_at);
}

/*
 * The last process of @trail exited with @status, or is a daemon that answered (NO_STATUS). Chooses
 * the reason among its own failures, its children and its daemons.
 */
static void follow_last_problem(struct trail_search *s, struct lbr_trail *trail, int status)
{
	struct lbr_trail own = *trail, daemon;
	struct child child;

	/* A daemon writes no complaint, so let its missing files count without one. */
	lbr_trail__find_own(s->failures, s->tasks, &own,
			    status == NO_STATUS ? LBR_SCORE_LOOKUP : 0);
	find_child(s, trail, status, &child);
	if (child.reaped_at && !outweighs_child(&own, &child, status)) {
		if (child.trail.reason || child.is_passed_on) {
			*trail = child.trail;
			return;
		}
		/* Nothing says that this child mattered, or that what came before it did. */
		own.is_unsure = true;
	} else if (child.reaped_at && child.is_passed_on && !child.nr_later &&
		   !own.reason->named_at) {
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

/*
 * The last signal that @life got, or NULL. It must be @signo unless that is 0, and sent by the
 * process itself if @from_itself, and otherwise not.
 */
static const struct lbr_failure *last_signal(const struct trail_search *s,
					     const struct lbr_life *life,
					     int signo, bool from_itself)
{
	const struct lbr_failure *last = NULL;

	lbr_array__for_each(&s->failures->all, signal) {
		if (lbr_failure__is_in(signal, life) &&
		    lbr_failure__is_on(signal, LBR_CHANNEL_SIGNAL) &&
		    (!signo || signal->ties.signal == signo) &&
		    (signal->ties.sender == life->pid) == from_itself)
			last = signal;
	}
	return last;
}

/* Was it sent because the process took too long: by timeout(1), its own timer, or the user? */
static bool is_timeout_signal(const struct trail_search *s, const struct lbr_failure *signal)
{
	const struct lbr_ties *ties = &signal->ties;
	u64 stop = s->tasks->interrupted_at;

	if (!ties->sender)
		return ties->signal == SIGINT || ties->signal == SIGQUIT || ties->signal == SIGALRM;
	return (stop && signal->met_at + NSEC_PER_SEC > stop) ||
	       lbr_tasks__descends(s->tasks, signal->snapshot.pid, ties->sender, signal->met_at);
}

/*
 * A program that retries in a loop is mostly asleep when its time is up:
 *
 *	while (connect(...))
 *		sleep(1);
 *
 * The reason is then the failure that repeats, or one that it complained of before it slept.
 */
static void find_retries(struct trail_search *s, struct lbr_trail *trail)
{
	struct lbr_trail tries = *trail;
	bool has_complained;

	tries.reason = NULL;
	tries.wait = NULL;
	follow_last_problem(s, &tries, 0);
	if (score_of(&tries) < 0 || tries.signal != trail->signal)
		return;
	has_complained = tries.nr_steps == trail->nr_steps &&
			 tries.reason->evidence & LBR_EVIDENCE_COMPLAINT;
	if (!has_complained && tries.reason->cause->count < 2)
		return;
	if (!tries.wait) {
		tries.wait = trail->wait;
		tries.waited = trail->waited;
	}
	*trail = tries;
	trail->is_unsure = true;
}

/* The last process of the trail was cut short at @time, while it was stuck or busy. */
static void follow_hang(struct trail_search *s, struct lbr_trail *trail, u64 time)
{
	const struct lbr_failure *wait =
		lbr_trail__find_wait(s->failures, s->tasks, trail->life.pid, time);

	if (wait) {
		trail->reason = wait;
		lbr_trail__add_wait(s->failures, trail, wait);
	}
	if (!wait || wait->ties.awaited == LBR_AWAITS_NOTHING)
		find_retries(s, trail);
}

static void follow_signal(struct trail_search *s, struct lbr_trail *trail,
			  const struct lbr_failure *signal)
{
	const struct lbr_failure *wait =
		lbr_trail__find_wait(s->failures, s->tasks, trail->life.pid, signal->met_at);

	trail->signal = signal;
	trail->reason = signal;
	if (is_timeout_signal(s, signal))
		follow_hang(s, trail, signal->met_at);
	/* The sender may be a watchdog, so show the wait too, but keep the signal as the reason. */
	else if (signal->ties.sender && wait && wait->ties.awaited != LBR_AWAITS_NOTHING)
		lbr_trail__add_wait(s->failures, trail, wait);
}

static bool is_soon_before(const struct lbr_failure *failure, const struct lbr_failure *signal)
{
	return lbr_failure__is_just_before(failure, signal->snapshot.tid, signal->snapshot.calls,
					   LBR_SOON_SYSCALLS);
}

/* The process killed itself, as abort() does, or a wrapper that passes on its child's signal. */
static void follow_self_signal(struct trail_search *s, struct lbr_trail *trail, int status,
			       const struct lbr_failure *signal)
{
	const struct lbr_failure *handled = last_signal(s, &trail->life, 0, false);
	struct lbr_trail before = *trail;

	/* Many handlers of SIGSEGV print a backtrace and then abort(). Blame the fault. */
	if (handled && !handled->ties.sender && handled->snapshot.tid == signal->snapshot.tid) {
		follow_signal(s, trail, handled);
		trail->is_unsure |= !is_soon_before(handled, signal);
		return;
	}
	follow_last_problem(s, &before, status);
	if (before.reason && (before.nr_steps > trail->nr_steps || before.reason->named_at ||
			      is_soon_before(before.reason, signal)))
		*trail = before;
	else
		trail->reason = signal;
	trail->signal = trail->signal ?: signal;
}

/* The process did not die of @signal. Did it exit from its handler, or recover and fail later? */
static bool may_have_ended_it(const struct trail_search *s, const struct lbr_trail *trail,
			      const struct lbr_failure *signal)
{
	if (!trail->reason)
		return true;
	if (trail->reason->named_at > signal->met_at)
		return false;
	/* Some runtimes handle faults all the time. */
	return signal->ties.sender || is_timeout_signal(s, signal) || score_of(trail) <= 1;
}

/* The process of @life ended with that bad status. */
static void follow_end(struct trail_search *s, struct lbr_trail *trail, enum lbr_step_kind kind,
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
		follow_self_signal(s, trail, status, own);
	else if (!WIFSIGNALED(status))
		follow_last_problem(s, trail, status);
	signal = signal || own ? NULL : last_signal(s, &life, 0, false);
	if (!signal || !may_have_ended_it(s, trail, signal))
		return;
	*trail = start;
	follow_signal(s, trail, signal);
	trail->is_unsure = true;
}

/*
 * If the client waits for a daemon that waits for a lock, blame the lock. A daemon's other waits do
 * not count, as it may just be idle.
 */
static void follow_stuck_daemon(struct trail_search *s, struct lbr_trail *trail)
{
	const struct lbr_failure *wait = trail->wait, *deeper;
	struct lbr_life life = { wait->snapshot.pid, 0, wait->met_at };
	int nr = 0;

	lbr_tasks__for_each_newest(s->tasks, asked) {
		if (asked->kind != LBRSNAP_WAS_ASKED ||
		    !lbr_life__has(&life, asked->other, asked->time))
			continue;
		deeper = lbr_trail__find_wait(s->failures, s->tasks, asked->pid, wait->met_at);
		if (deeper && deeper->ties.awaited == LBR_AWAITS_LOCK) {
			life = (struct lbr_life){ asked->pid, asked->time, wait->met_at };
			if (add_step(s, trail, LBR_TRAIL_ASKED, life, 0))
				trail->reason = deeper;
			/* The daemon may be waiting on behalf of another client. */
			trail->is_unsure = true;
			return;
		}
		if (++nr == MAX_DAEMONS)
			return;
	}
}

/* @status is the command's, or NULL if it had not ended when recording did. */
void lbr_trail__find(struct lbr_trail *trail, const struct lbr_failures *failures,
		     const struct lbr_tasks *tasks, const int *status)
{
	struct trail_search s = { failures, tasks, MAX_VISITS };
	struct lbr_life life = { tasks->command, 0, ULLONG_MAX };
	const struct lbr_task_event *exit = lbr_tasks__last(tasks, LBRSNAP_EXITED, &life, 0);

	*trail = (struct lbr_trail){};
	if (status && *status) {
		life.until = exit ? exit->time : ULLONG_MAX;
		follow_end(&s, trail, LBR_TRAIL_ENDED, life, *status);
	} else if (!status && tasks->interrupted_at) {
		add_step(&s, trail, LBR_TRAIL_RUNS, life, 0);
		follow_hang(&s, trail, tasks->interrupted_at);
	}
	if (trail->nr_steps)
		lbr_trail__add_drop(failures, trail);
	if (trail->wait && trail->wait == trail->reason &&
	    trail->wait->ties.awaited == LBR_AWAITS_SOCKET)
		follow_stuck_daemon(&s, trail);
}
