/* SPDX-License-Identifier: GPL-2.0 */
/* One failure, signal, wait or drop of a traced process, and how much it seems to matter. */
#ifndef __LBRSNAP_FAILURE_H
#define __LBRSNAP_FAILURE_H

#include "lbrsnap/util/array.h"
#include "lbrsnap/util/saved.h"

/* The score of a missing file, if nothing tells whether it was needed or only searched for. */
#define LBR_SCORE_LOOKUP (-2)

struct lbr_cause;
struct lbr_explanation;

/* Its score is not final: later notes may add evidence. */
struct lbr_failure {
	struct lbr_cause		*cause;
	const struct lbr_explanation	*expl;
	/* Without its error chain and call record. */
	struct lbr_snapshot		snapshot;
	struct lbr_ties			ties;
	u64				sample;
	u64				met_at;		/* when its process learned of it */
	u64				named_at;	/* when a complaint first named it, or 0 */
	u32				run;
	u32				evidence;	/* enum lbr_evidence */
	/* One of several tries, as in a search of $PATH. */
	bool				in_search;
	bool				has_killed;	/* a signal that its process died of */
	bool				is_known;	/* the baseline has it too */
};

struct lbr_failures {
	LBR_ARRAY(struct lbr_failure) all;	/* oldest first */
};

int lbr_failure__score(const struct lbr_failure *failure);
void lbr_failure__note_score(const struct lbr_failure *failure);
bool lbr_failure__beats(const struct lbr_failure *later, const struct lbr_failure *earlier);
bool lbr_failure__is_lookup(const struct lbr_failure *failure);
bool lbr_failure__is_clean_up(const struct lbr_failure *failure);

static inline enum lbr_channel lbr_failure__channel(const struct lbr_failure *failure)
{
	return failure->snapshot.target->channel;
}

static inline bool lbr_failure__is_on(const struct lbr_failure *failure, enum lbr_channel channel)
{
	return lbr_failure__channel(failure) == channel;
}

/* Did the same target give the same error? */
static inline bool lbr_failure__is_same_call(const struct lbr_failure *a,
					     const struct lbr_failure *b)
{
	return a->snapshot.target == b->snapshot.target && a->snapshot.retval == b->snapshot.retval;
}

/* Did it come at most @within system calls before that thread's call number @calls? */
static inline bool lbr_failure__is_just_before(const struct lbr_failure *failure, u32 tid,
					       u32 calls, u32 within)
{
	return failure->snapshot.tid == tid && calls - failure->snapshot.calls <= within;
}

#endif /* __LBRSNAP_FAILURE_H */
