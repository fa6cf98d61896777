// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps the newest failures, and adds the evidence that comes in after each. At the end, the scores
 * of failure.c say which causes are routine, and trail.c finds the main one.
 */
#include <sys/wait.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/explain/causes.h"
#include "util/debug.h"

/* Past this many, the older half is dropped, but for those that evidence could still favor. */
#define MAX_FAILURES	2048
/* In system calls: two tries of a search have at most a stat() or a close() between them. */
#define SEARCH_GAP	2
/* If system calls were not counted, two tries are at most this many nanoseconds apart. */
#define SEARCH_PAUSE	1000000
/* A call returns a socket's error within this many other failures. */
#define SOCKET_ERROR_WITHIN	256

/* Of the older half, keep the best, and the newest of each errno: a complaint may yet name it. */
static void drop_older_half(struct lbr_main_cause *main)
{
	size_t newest[LBR_LAST_USER_ERRNO + 1] = {}, best = 0, kept = 0;
	struct lbr_failure *all = main->failures.all.at;

	for (size_t i = 0; i < MAX_FAILURES; i++) {
		u64 error = -all[i].snapshot.retval;

		if (error <= LBR_LAST_USER_ERRNO)
			newest[error] = i;
		if (i && i < MAX_FAILURES / 2 && lbr_failure__beats(&all[i], &all[best]))
			best = i;
	}
	for (size_t i = 0; i < MAX_FAILURES; i++) {
		u64 error = -all[i].snapshot.retval;

		if (i >= MAX_FAILURES / 2 || i == best ||
		    (error <= LBR_LAST_USER_ERRNO && newest[error] == i)) {
			all[kept++] = all[i];
		} else {
			lbr_failure__note_score(&all[i]);
			lbr_snapshot__exit(&all[i].snapshot);
		}
	}
	main->failures.all.nr = kept;
}

static bool is_next_try(const struct lbr_snapshot *snap, const struct lbr_snapshot *before)
{
	if (snap->tid != before->tid || snap->target != before->target)
		return false;
	return snap->calls ? snap->calls - before->calls <= SEARCH_GAP :
			     snap->time - before->time <= SEARCH_PAUSE;
}

static bool continues_search(const struct lbr_failure *failure, const struct lbr_failure *before)
{
	return is_next_try(&failure->snapshot, &before->snapshot) &&
	       lbr_failure__is_lookup(failure) && lbr_failure__is_lookup(before);
}

/* Only exact verdicts tell two checks apart, as an interrupt may have overwritten a stack. */
static bool may_share_check(const struct lbr_failure *a, const struct lbr_failure *b)
{
	if (a->expl->placed.kind == LBR_EXACT && b->expl->placed.kind == LBR_EXACT)
		return a->cause == b->cause;
	return a->snapshot.retval == b->snapshot.retval;
}

/* A program that searches for the highest value that works goes on failing after a success. */
static bool continues_probing(const struct lbr_failure *failure, const struct lbr_failure *before)
{
	return may_share_check(failure, before) &&
	       is_next_try(&failure->snapshot, &before->snapshot) &&
	       (before->in_search || (before->evidence & LBR_EVIDENCE_RECOVERED));
}

/* Marks the failures from @i on that continue such a search. Call it if the one before changed. */
static void mark_probing(struct lbr_main_cause *main, size_t i)
{
	struct lbr_failure *all = main->failures.all.at;

	for (; i && i < main->failures.all.nr && continues_probing(&all[i], &all[i - 1]); i++)
		all[i].in_search = true;
}

/* Copies @snap, or without @is_whole only what a score needs, as there may be millions. */
static int keep_snapshot(struct lbr_failure *failure, const struct lbr_snapshot *snap,
			 bool is_whole)
{
	struct lbr_snapshot alone = *snap;

	alone.nr_below = 0;
	alone.called.nr = 0;
	if (is_whole)
		return lbr_snapshot__copy(&failure->snapshot, &alone);
	failure->snapshot = (struct lbr_snapshot){
		.target = snap->target, .time = snap->time, .retval = snap->retval,
		.pid = snap->pid, .tid = snap->tid, .flags = snap->flags, .calls = snap->calls,
	};
	return 0;
}

int lbr_main_cause__add(struct lbr_main_cause *main, struct lbr_cause *cause,
			const struct lbr_explanation *expl, const struct lbr_snapshot *snap)
{
	const struct lbr_recording *rec = &expl->input->recording;
	struct lbr_failure *failure;
	int err;

	if (main->failures.all.nr == MAX_FAILURES)
		drop_older_half(main);
	failure = lbr_array__add(&main->failures.all);
	if (!failure)
		return -ENOMEM;
	*failure = (struct lbr_failure){
		.cause = cause, .expl = expl, .ties = lbr_saved__ties(snap),
		.sample = rec->nr_samples, .met_at = snap->time, .run = rec->nr_runs,
	};
	main->now = snap->time;
	err = keep_snapshot(failure, snap, rec->meta.has_command || snap->args);
	if (err)
		return err;
	if (main->failures.all.nr > 1 && continues_search(failure, &failure[-1]))
		failure->in_search = failure[-1].in_search = true;
	/* The tries before it were only counted. */
	failure->in_search |= snap->flags & LBR_SNAP_REPEAT && lbr_failure__is_lookup(failure);
	mark_probing(main, main->failures.all.nr - 1);
	return 0;
}

/*
 * A socket's error is recorded twice: when the socket gets it, and when a system call returns it.
 * The first has the check and both addresses. If @snap is the second, give the first its time and
 * its thread, and return true: the caller then makes no cause of @snap.
 */
bool lbr_main_cause__merge_socket_error(struct lbr_main_cause *main,
					const struct lbr_recording *rec,
					const struct lbr_snapshot *snap)
{
	struct lbr_failure *all = main->failures.all.at, error;
	u64 flow = lbr_saved__ties(snap).flow;
	size_t nr = main->failures.all.nr;

	if (!flow || snap->target->channel != LBR_CHANNEL_RETURN)
		return false;
	for (size_t i = nr; i-- && nr - i <= SOCKET_ERROR_WITHIN;) {
		if (all[i].ties.flow != flow || all[i].snapshot.retval != snap->retval)
			continue;
		if (lbr_failure__channel(&all[i]) != LBR_CHANNEL_SOCKET)
			return false;
		error = all[i];
		error.sample = rec->nr_samples;
		error.met_at = main->now = snap->time;
		error.snapshot.pid = snap->pid;
		error.snapshot.tid = snap->tid;
		error.snapshot.calls = snap->calls;
		memmove(&all[i], &all[i + 1], (nr - i - 1) * sizeof(*all));
		all[nr - 1] = error;
		return true;
	}
	return false;
}

/* Adds @evidence to the failure of @sample, and returns it. NULL if it is no longer kept. */
const struct lbr_failure *lbr_main_cause__add_evidence(struct lbr_main_cause *main, u64 sample,
						       u32 evidence)
{
	const u32 names = LBR_EVIDENCE_ERRNO | LBR_EVIDENCE_PATH | LBR_EVIDENCE_RELAYED;

	for (size_t i = main->failures.all.nr; i-- && main->failures.all.at[i].sample >= sample;) {
		struct lbr_failure *failure = &main->failures.all.at[i];

		if (failure->sample != sample)
			continue;
		failure->evidence |= evidence;
		if (evidence & names && !failure->named_at)
			failure->named_at = main->now;
		mark_probing(main, i + 1);
		return failure;
	}
	return NULL;
}

int lbr_main_cause__add_task_event(struct lbr_main_cause *main, const struct lbr_task_event *event)
{
	bool was_killed = event->kind == LBRSNAP_EXITED && WIFSIGNALED(event->status);

	for (size_t i = main->failures.all.nr; was_killed && i--;) {
		struct lbr_failure *signal = &main->failures.all.at[i];

		if (signal->snapshot.pid == event->pid &&
		    signal->ties.signal == WTERMSIG(event->status)) {
			signal->has_killed = true;
			break;
		}
	}
	/* LBRSNAP_INTERRUPTED comes from the recorder, and is not in time order with the rest. */
	if (event->kind != LBRSNAP_INTERRUPTED)
		main->now = event->time;
	return lbr_tasks__add(&main->tasks, event);
}

static void find_trail(const struct lbr_report *report, struct lbr_trail *trail)
{
	const struct lbr_recording *rec = &report->inputs.at[0]->recording;
	const struct lbr_selection *only = &report->selection;
	const struct lbr_main_cause *main = &report->main;

	/* --pid and the other filters may hide any part of the trail. */
	if (!main->tasks.command || only->comms || only->pids || only->times || only->errnos) {
		lbr_trail__by_score(trail, &main->failures);
		return;
	}
	lbr_trail__find(trail, &main->failures, &main->tasks, rec->nr_runs ? &rec->status : NULL);
	/* A lost event may have been the reason, or the exit that leads to it. */
	trail->is_unsure |= memchr_inv(rec->losses, 0, sizeof(rec->losses)) || rec->nr_skipped;
}

/*
 * The failure of a rerun that repeats @best and explains it better; or else @best. A rerun's other
 * failures do not count, as they may be due to what the first run left behind.
 */
static const struct lbr_failure *best_repeat(const struct lbr_main_cause *main,
					     const struct lbr_failure *best)
{
	lbr_array__for_each(&main->failures.all, failure) {
		if (best && failure->run && lbr_failure__is_same_call(failure, best) &&
		    lbr_failure__beats(failure, best))
			best = failure;
	}
	return best;
}

/* The failed call that a rerun could tell more about, or NULL. */
const struct lbr_failure *lbr_main_cause__best(const struct lbr_report *report)
{
	struct lbr_trail trail;

	find_trail(report, &trail);
	/* A command that succeeded may be rerun too, for a failure that it recovered from. */
	if (!trail.nr_steps)
		lbr_trail__by_score(&trail, &report->main.failures);
	if (!trail.reason || !lbr_expl__failed(trail.reason->expl))
		return NULL;
	return best_repeat(&report->main, trail.reason);
}

/*
 * Marks the causes whose best score is too low. A service has no exit status to show which failure
 * mattered, so its missing files are routine only within a search.
 */
static void mark_routine(struct lbr_report *report, const struct lbr_meta *meta)
{
	bool folds = meta->has_command ? meta->has_evidence :
					 meta->has_routine && !report->selection.errnos;
	int least = meta->has_command ? 0 : LBR_SCORE_LOOKUP;

	lbr_array__for_each(&report->main.failures.all, failure) {
		pr_debug("failure %llu: %lld from %s in %d, evidence %#x, score %d\n",
			 (unsigned long long)failure->sample, (long long)failure->snapshot.retval,
			 failure->snapshot.target->name, failure->snapshot.pid, failure->evidence,
			 lbr_failure__score(failure));
		lbr_failure__note_score(failure);
	}
	report->is_ranked = folds && !meta->has_command;
	lbr_array__for_each(&report->causes, at) {
		struct lbr_cause *cause = *at;

		cause->is_routine = folds && cause->score < least;
		cause->expl = cause->best_expl ?: cause->expl;
	}
}

/* Is @failure worth listing beside the main one, @best? Its signal and wait are shown with it. */
static bool is_worth_showing(const struct lbr_trail *trail, const struct lbr_failure *failure,
			     const struct lbr_failure *best)
{
	int score = lbr_failure__score(best);

	if (failure == best || failure == trail->rival)
		return true;
	if (failure == trail->signal || failure == trail->wait ||
	    lbr_failure__channel(failure) == LBR_CHANNEL_WAIT)
		return false;
	/* Another process missed a file, which a complaint may name by chance. */
	if (trail->nr_steps && failure->snapshot.pid != best->snapshot.pid &&
	    lbr_failure__is_lookup(failure))
		return false;
	/* It must score more than half as much as the main one. */
	return lbr_failure__score(failure) >= (score > 0 ? score / 2 + 1 : 0);
}

static void mark_lesser(struct lbr_report *report, const struct lbr_failure *best)
{
	lbr_array__for_each(&report->causes, cause)
		(*cause)->is_routine = true;
	lbr_array__for_each(&report->main.failures.all, failure) {
		if (is_worth_showing(&report->main.trail, failure, best))
			failure->cause->is_routine = false;
	}
}

/* Marks routine causes, and sets report->main.cause. Call it once, when all has been read. */
void lbr_main_cause__choose(struct lbr_report *report)
{
	struct lbr_main_cause *main = &report->main;
	const struct lbr_recording *rec;
	const struct lbr_failure *best;

	if (report->inputs.nr != 1)
		return;
	rec = &report->inputs.at[0]->recording;
	mark_routine(report, &rec->meta);
	if (!rec->meta.has_command || (rec->nr_runs ? !rec->status : !main->tasks.command))
		return;
	find_trail(report, &main->trail);
	best = best_repeat(main, main->trail.reason);
	if (!best || best->is_known)
		return;
	if (rec->meta.has_evidence)
		mark_lesser(report, best);
	main->cause = best->cause;
	main->snapshot = &best->snapshot;
	best->cause->expl = best->expl;
	lbr_array__for_each(&main->failures.all, other) {
		if (other->cause != best->cause && other->run != best->run &&
		    lbr_failure__is_same_call(other, best))
			other->cause->narrowed = true;
	}
}

void lbr_main_cause__exit(struct lbr_main_cause *main)
{
	lbr_array__for_each(&main->failures.all, failure)
		lbr_snapshot__exit(&failure->snapshot);
	lbr_array__free(&main->failures.all);
	lbr_tasks__exit(&main->tasks);
}
