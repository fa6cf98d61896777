// SPDX-License-Identifier: GPL-2.0
/*
 * Every program makes calls that it expects to fail: it looks for files in
 * several places, asks whether it has a terminal, or tries a new system call
 * before an old one. Each failure gets a score from what the program and the
 * kernel did about it. One with a negative score is routine, and the highest is
 * the main cause. Nothing here knows any program.
 */
#include <linux/kernel.h>
#include <linux/string.h>
#include "causes.h"
#include "util/debug.h"

/* Past this many, the older half is dropped, but for those that evidence could still favor. */
#define MAX_FAILURES	2048
/* Two tries at a path have at most a stat() or a close() between them. */
#define SEARCH_GAP	2
/* A cause that scores within this much of the main one is named as its rival. */
#define RIVAL_WITHIN	1

/* From the kernel's include/linux/errno.h. */
#define ERESTARTSYS		512
#define ERESTART_RESTARTBLOCK	516

static bool is_lookup_error(s64 retval)
{
	return retval == -ENOENT || retval == -ENOTDIR;
}

static int score_of_error(s64 retval)
{
	if (retval <= -ERESTARTSYS && retval >= -ERESTART_RESTARTBLOCK)
		return -4;
	switch (-retval) {
	/* These steer a program, and are no fault. */
	case EAGAIN:
	case EINTR:
	case EINPROGRESS:
	case ECHILD:
	case ENOTTY:
	case ESPIPE:
		return -4;
	/* These are as often the answer to a question. */
	case ENOENT:
	case ENOTDIR:
	case ENODATA:
	case ENOSYS:
	case EEXIST:
	case ETIMEDOUT:
		return -2;
	default:
		return 0;
	}
}

/* How an error is meant where that depends on the system call. */
enum meaning {
	MEANS_USUAL,
	MEANS_ANSWER,	/* realpath() asks every part of a path whether it is a link */
	MEANS_REFUSAL,	/* a limit or a lock that another holds, and not "no data yet" */
};

static enum meaning meaning_of(const struct lbr_snapshot *snap)
{
	static const struct {
		const char	*prefix;
		int		error;
		enum meaning	meaning;
	} calls[] = {
		{ "readlink",	EINVAL, MEANS_ANSWER },
		{ "clone",	EAGAIN, MEANS_REFUSAL },
		{ "fork",	EAGAIN, MEANS_REFUSAL },
		{ "vfork",	EAGAIN, MEANS_REFUSAL },
		{ "execve",	EAGAIN, MEANS_REFUSAL },
		{ "flock",	EAGAIN, MEANS_REFUSAL },
		{ "fcntl",	EAGAIN, MEANS_REFUSAL },
	};
	const char *name = snap->target->syscall;

	for (size_t i = 0; name && i < ARRAY_SIZE(calls); i++) {
		if (snap->retval == -calls[i].error && strstarts(name, calls[i].prefix))
			return calls[i].meaning;
	}
	return MEANS_USUAL;
}

static int score_of(const struct lbr_failure *failure)
{
	static const struct {
		u32	evidence;
		int	score;
	} weights[] = {
		{ LBR_EVIDENCE_ERRNO, 4 }, { LBR_EVIDENCE_PATH, 5 }, { LBR_EVIDENCE_ASKED, 2 },
		{ LBR_EVIDENCE_COMPLAINT, 1 }, { LBR_EVIDENCE_RECOVERED, -4 },
	};
	const struct lbr_snapshot *snap = &failure->snapshot;
	enum meaning meaning = meaning_of(snap);
	int score = meaning == MEANS_REFUSAL ? 0 : score_of_error(snap->retval);
	u32 evidence = failure->evidence;

	/* The path is one that a later call needs, so its being named says nothing of this one. */
	if (meaning == MEANS_ANSWER) {
		evidence &= ~(LBR_EVIDENCE_PATH | LBR_EVIDENCE_ASKED);
		score -= 4;
	}
	/* An error that the kernel explains is not the answer to a question. */
	if (failure->expl->chain.messages.nr)
		score = max(score, 0) + 3;
	for (size_t i = 0; i < ARRAY_SIZE(weights); i++)
		score += evidence & weights[i].evidence ? weights[i].score : 0;
	/* A path that the program complains of was no mere place to look. */
	if (failure->in_search && !(failure->evidence & LBR_EVIDENCE_PATH))
		score -= 4;
	if (snap->flags & LBR_SNAP_BY_LOADER)
		score -= 6;
	/* Programs do not probe through these as they do with system calls. */
	if (snap->target->channel != LBR_CHANNEL_RETURN)
		score += 2;
	return score;
}

/* Of two that score alike, the later; but a repeat must be explained as well as the first. */
static bool beats(const struct lbr_failure *later, const struct lbr_failure *earlier)
{
	int order = score_of(later) - score_of(earlier);
	bool same_call = later->snapshot.retval == earlier->snapshot.retval &&
			 later->snapshot.target == earlier->snapshot.target;

	if (order)
		return order > 0;
	return !same_call || later->expl->placed.kind >= earlier->expl->placed.kind;
}

static void note_score(const struct lbr_failure *failure)
{
	failure->cause->score = max(failure->cause->score, score_of(failure));
}

/* The best stays, and the newest with each error, which a complaint may yet name. */
static void drop_older_half(struct lbr_main_cause *main)
{
	size_t newest[LBR_LAST_USER_ERRNO + 1] = {}, best = 0, kept = 0;
	struct lbr_failure *all = main->failures.at;

	for (size_t i = 0; i < MAX_FAILURES; i++) {
		u64 error = -all[i].snapshot.retval;

		if (error <= LBR_LAST_USER_ERRNO)
			newest[error] = i;
		if (i && i < MAX_FAILURES / 2 && beats(&all[i], &all[best]))
			best = i;
	}
	for (size_t i = 0; i < MAX_FAILURES; i++) {
		u64 error = -all[i].snapshot.retval;

		if (i >= MAX_FAILURES / 2 || i == best ||
		    (error <= LBR_LAST_USER_ERRNO && newest[error] == i)) {
			all[kept++] = all[i];
		} else {
			note_score(&all[i]);
			lbr_snapshot__exit(&all[i].snapshot);
		}
	}
	main->failures.nr = kept;
}

static bool is_next_try(const struct lbr_snapshot *snap, const struct lbr_snapshot *before)
{
	return snap->calls && snap->tid == before->tid && snap->target == before->target &&
	       snap->calls - before->calls <= SEARCH_GAP;
}

static bool continues_search(const struct lbr_snapshot *snap, const struct lbr_snapshot *before)
{
	return is_next_try(snap, before) && is_lookup_error(snap->retval) &&
	       is_lookup_error(before->retval);
}

/* An interrupt may have overwritten one's record, so only exact verdicts tell two apart. */
static bool may_share_check(const struct lbr_failure *a, const struct lbr_failure *b)
{
	if (a->expl->placed.kind == LBR_EXACT && b->expl->placed.kind == LBR_EXACT)
		return a->cause == b->cause;
	return a->snapshot.retval == b->snapshot.retval;
}

/* A program that looks for the highest value that works goes on failing after a success. */
static bool continues_probing(const struct lbr_failure *failure, const struct lbr_failure *before)
{
	return may_share_check(failure, before) &&
	       is_next_try(&failure->snapshot, &before->snapshot) &&
	       (before->in_search || (before->evidence & LBR_EVIDENCE_RECOVERED));
}

/* Call it whenever the failure before the one at @i has changed. */
static void mark_probing(struct lbr_main_cause *main, size_t i)
{
	struct lbr_failure *all = main->failures.at;

	for (; i && i < main->failures.nr && continues_probing(&all[i], &all[i - 1]); i++)
		all[i].in_search = true;
}

int lbr_main_cause__add(struct lbr_main_cause *main, struct lbr_cause *cause,
			const struct lbr_explanation *expl, const struct lbr_snapshot *snap)
{
	const struct lbr_recording *rec = &expl->input->recording;
	struct lbr_snapshot alone = *snap;
	struct lbr_failure *failure;
	int err;

	if (main->failures.nr == MAX_FAILURES)
		drop_older_half(main);
	failure = lbr_array__add(&main->failures);
	if (!failure)
		return -ENOMEM;
	*failure = (struct lbr_failure){
		.cause = cause, .expl = expl, .sample = rec->nr_samples, .run = rec->nr_runs,
	};
	if (main->failures.nr > 1 && continues_search(snap, &failure[-1].snapshot))
		failure->in_search = failure[-1].in_search = true;
	alone.nr_below = 0;
	err = lbr_snapshot__copy(&failure->snapshot, &alone);
	if (!err)
		mark_probing(main, main->failures.nr - 1);
	return err;
}

void lbr_main_cause__add_evidence(struct lbr_main_cause *main, u64 sample, u32 evidence)
{
	for (size_t i = main->failures.nr; i-- && main->failures.at[i].sample >= sample;) {
		if (main->failures.at[i].sample != sample)
			continue;
		main->failures.at[i].evidence |= evidence;
		mark_probing(main, i + 1);
	}
}

static bool is_repeat_of(const struct lbr_failure *again, const struct lbr_failure *first)
{
	return again->snapshot.target == first->snapshot.target &&
	       again->snapshot.retval == first->snapshot.retval;
}

/*
 * The first run is the user's. A rerun may fail in other ways, from what the
 * first has left behind, so it counts only where it repeats that failure.
 */
const struct lbr_failure *lbr_main_cause__best(const struct lbr_main_cause *main)
{
	const struct lbr_failure *best = NULL;

	lbr_array__for_each(&main->failures, failure) {
		if (!best && !failure->run)
			best = failure;
		if (best && (!failure->run || is_repeat_of(failure, best)) && beats(failure, best))
			best = failure;
	}
	return best && score_of(best) >= 0 ? best : NULL;
}

/* Call it once, when all has been read. */
void lbr_main_cause__choose(struct lbr_report *report)
{
	struct lbr_main_cause *main = &report->main;
	const struct lbr_recording *rec;
	const struct lbr_failure *best;

	if (report->inputs.nr != 1)
		return;
	rec = &report->inputs.at[0]->recording;
	if (!rec->meta.has_command)
		return;
	best = lbr_main_cause__best(main);
	lbr_array__for_each(&main->failures, failure) {
		pr_debug("failure %llu: %lld from %s, evidence %#x, score %d\n",
			 (unsigned long long)failure->sample, (long long)failure->snapshot.retval,
			 failure->snapshot.target->name, failure->evidence, score_of(failure));
		note_score(failure);
	}
	lbr_array__for_each(&report->causes, cause)
		(*cause)->is_routine = rec->meta.has_evidence && (*cause)->score < 0;
	if (!best || !rec->nr_runs || !rec->status)
		return;

	/* Beside a failure that the program answered, one with half the evidence is routine. */
	lbr_array__for_each(&report->causes, cause) {
		if (rec->meta.has_evidence && score_of(best) &&
		    (*cause)->score <= score_of(best) / 2)
			(*cause)->is_routine = true;
	}
	main->cause = best->cause;
	main->snapshot = &best->snapshot;
	best->cause->expl = best->expl;
	lbr_array__for_each(&main->failures, other) {
		if (other->cause == best->cause)
			continue;
		if (other->run != best->run && is_repeat_of(other, best))
			other->cause->narrowed = true;
		else if (other->run == best->run && score_of(other) >= 0 &&
			 score_of(other) + RIVAL_WITHIN >= score_of(best))
			main->rival = other->cause;
	}
}

void lbr_main_cause__exit(struct lbr_main_cause *main)
{
	lbr_array__for_each(&main->failures, failure)
		lbr_snapshot__exit(&failure->snapshot);
	lbr_array__free(&main->failures);
}
