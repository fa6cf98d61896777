// SPDX-License-Identifier: GPL-2.0
/*
 * Every program makes calls that it expects to fail: it looks for files in
 * several places, asks whether it has a terminal, or tries a new system call
 * before an old one. Each failure gets a score from what the program and the
 * kernel did about it, and one with a negative score is routine. Nothing here
 * knows any program.
 */
#include <signal.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/explain/causes.h"

/* From the kernel's include/linux/errno.h. */
#define ERESTARTSYS		512
#define ERESTART_RESTARTBLOCK	516

/* Below all others: a run that had this failure has succeeded. */
#define SCORE_KNOWN		(-100)

bool lbr_failure__is_lookup(const struct lbr_failure *failure)
{
	return failure->snapshot.retval == -ENOENT || failure->snapshot.retval == -ENOTDIR;
}

static int score_of_error(s64 retval)
{
	if (retval <= -ERESTARTSYS && retval >= -ERESTART_RESTARTBLOCK)
		return -4;
	switch (-retval) {
	/* These are part of a program's normal control flow. */
	case EAGAIN:
	case EINTR:
	case EINPROGRESS:
	case ECHILD:
	case ENOTTY:
	case ESPIPE:
	case ENOTSOCK:
		return -4;
	/* These often only answer a question, such as "does this file exist?". */
	case ENOENT:
	case ENOTDIR:
	case ENODATA:
	case ENOSYS:
	case EEXIST:
	case ETIMEDOUT:
		return LBR_SCORE_LOOKUP;
	default:
		return 0;
	}
}

/* What an errno means, where that depends on the system call. */
enum meaning {
	MEANS_USUAL,
	MEANS_ANSWER,	/* realpath() asks every part of a path whether it is a link */
	MEANS_REFUSAL,	/* such as EAGAIN from a limit or a lock, and not "no data yet" */
	MEANS_UNDONE,	/* what was to be removed or ended is not there */
};

static enum meaning meaning_of(const struct lbr_snapshot *snap)
{
	static const struct {
		const char	*prefix;
		int		error;
		enum meaning	meaning;
	} calls[] = {
		{ "readlink",	EINVAL, MEANS_ANSWER },
		{ "epoll_ctl",	EPERM, MEANS_ANSWER },
		{ "unlink",	EISDIR, MEANS_ANSWER },
		{ "clone",	EAGAIN, MEANS_REFUSAL },
		{ "fork",	EAGAIN, MEANS_REFUSAL },
		{ "vfork",	EAGAIN, MEANS_REFUSAL },
		{ "execve",	EAGAIN, MEANS_REFUSAL },
		{ "flock",	EAGAIN, MEANS_REFUSAL },
		{ "fcntl",	EAGAIN, MEANS_REFUSAL },
		{ "unlink",	ENOENT, MEANS_UNDONE },
		{ "rmdir",	ENOENT, MEANS_UNDONE },
		{ "umount",	ENOENT, MEANS_UNDONE },
		{ "umount",	EINVAL, MEANS_UNDONE },
		{ "swapoff",	ENOENT, MEANS_UNDONE },
		{ "kill",	ESRCH, MEANS_UNDONE },
	};
	const char *name = snap->target->syscall;

	/* Unlike in a search of PATH, the program is there. It may lack its interpreter. */
	if (name && strstarts(name, "execve") && lbr_saved__text(snap, LBR_PIECE_REASON))
		return MEANS_REFUSAL;
	for (size_t i = 0; name && i < ARRAY_SIZE(calls); i++) {
		if (snap->retval == -calls[i].error && strstarts(name, calls[i].prefix))
			return calls[i].meaning;
	}
	return MEANS_USUAL;
}

/* Is it like rmdir() of what was never made? Clean-up code often finds nothing to undo. */
bool lbr_failure__is_clean_up(const struct lbr_failure *failure)
{
	return meaning_of(&failure->snapshot) == MEANS_UNDONE;
}

static int score_of_call(const struct lbr_failure *failure)
{
	static const struct {
		u32	evidence;
		int	score;
	} weights[] = {
		{ LBR_EVIDENCE_ERRNO, 4 }, { LBR_EVIDENCE_PATH, 5 }, { LBR_EVIDENCE_ASKED, 2 },
		{ LBR_EVIDENCE_RELAYED, 3 }, { LBR_EVIDENCE_COMPLAINT, 1 },
		{ LBR_EVIDENCE_RECOVERED, -4 },
	};
	const struct lbr_snapshot *snap = &failure->snapshot;
	enum meaning meaning = meaning_of(snap);
	int score = meaning == MEANS_REFUSAL ? 0 : score_of_error(snap->retval);
	u32 evidence = failure->evidence;

	if (evidence & LBR_EVIDENCE_ERRNO)
		evidence &= ~LBR_EVIDENCE_RELAYED;
	/* A later call needs this path, so a complaint that names it is not about this call. */
	if (meaning == MEANS_ANSWER) {
		evidence &= ~(LBR_EVIDENCE_PATH | LBR_EVIDENCE_ASKED);
		score -= 4;
	}
	/* The kernel logs no message for an error that only answers a question. */
	if (failure->expl->chain.messages.nr)
		score = max(score, 0) + 3;
	for (size_t i = 0; i < ARRAY_SIZE(weights); i++)
		score += evidence & weights[i].evidence ? weights[i].score : 0;
	/* Tries in a search are routine, unless the program complained of this very path. */
	if (failure->in_search && !(failure->evidence & LBR_EVIDENCE_PATH))
		score -= 4;
	if (snap->flags & LBR_SNAP_BY_LOADER)
		score -= 6;
	/* Programs try out system calls, but seldom netlink requests, io_uring and the like. */
	if (snap->target->channel != LBR_CHANNEL_RETURN)
		score += 2;
	return score;
}

/* Scripts end their helpers with signals, and a pipeline's writers end with SIGPIPE. */
static int score_of_signal(const struct lbr_failure *signal)
{
	bool is_usual = signal->ties.signal == SIGPIPE ||
			(signal->ties.sender && signal->ties.sender != signal->snapshot.pid);

	if (!signal->has_killed)
		return -4;
	return is_usual ? -1 : 4;
}

static int score_of_wait(const struct lbr_failure *wait)
{
	static const int scores[] = {
		[LBR_AWAITS_NOTHING] = -4, [LBR_AWAITS_UNKNOWN] = -2, [LBR_AWAITS_PIPE] = -1,
		[LBR_AWAITS_SOCKET] = -1, [LBR_AWAITS_LOCK] = 1,
	};
	int score = scores[min_t(u16, wait->ties.awaited, LBR_AWAITS_LOCK)];

	/* A user who attaches to a service that is still asleep may want to know just why. */
	if (wait->snapshot.flags & LBR_SNAP_ASLEEP &&
	    !wait->expl->input->recording.meta.has_command)
		return score + 2;
	return score + !!(wait->evidence & LBR_EVIDENCE_COMPLAINT);
}

/* Higher means likelier to matter. Below 0, the failure is routine. */
int lbr_failure__score(const struct lbr_failure *failure)
{
	enum lbr_channel channel = lbr_failure__channel(failure);

	if (failure->is_known)
		return SCORE_KNOWN;
	if (channel == LBR_CHANNEL_SIGNAL)
		return score_of_signal(failure);
	if (channel == LBR_CHANNEL_WAIT)
		return score_of_wait(failure);
	/* A drop matters only through the error or the wait that it leads to. */
	if (channel == LBR_CHANNEL_DROP)
		return -1;
	return score_of_call(failure);
}

/*
 * Is @later a better reason than @earlier? The higher score wins, and on a tie the later one,
 * unless it repeats the same call with a weaker verdict.
 */
bool lbr_failure__beats(const struct lbr_failure *later, const struct lbr_failure *earlier)
{
	int order = lbr_failure__score(later) - lbr_failure__score(earlier);

	if (order)
		return order > 0;
	return !lbr_failure__is_same_call(later, earlier) ||
	       later->expl->placed.kind >= earlier->expl->placed.kind;
}

/*
 * Raises the score of the failure's cause to that of @failure. Without a command, the best failure
 * also becomes the cause's example: the dynamic loader and the program itself may both miss files
 * at the same check, and only the program's matter.
 */
void lbr_failure__note_score(const struct lbr_failure *failure)
{
	struct lbr_cause *cause = failure->cause;
	int score = lbr_failure__score(failure);

	if (score <= cause->score)
		return;
	cause->score = score;
	/* Against a baseline, the example is the best of those that are new. */
	if (cause->nr_new ? failure->is_known : failure->expl->input->recording.meta.has_command)
		return;
	if (!failure->snapshot.args)
		return;
	lbr_snapshot__exit(&cause->best);
	cause->best_expl = failure->expl;
	if (lbr_snapshot__copy(&cause->best, &failure->snapshot))
		cause->best_expl = NULL;
}
