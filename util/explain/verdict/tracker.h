/* SPDX-License-Identifier: GPL-2.0 */
/* Private to blame.c, decider.c and tracker.c, which follow an error back along one path. */
#ifndef __LBRSNAP_TRACKER_H
#define __LBRSNAP_TRACKER_H

#include "lbrsnap/util/code/rules.h"
#include "blame.h"

/* An error code is made by a handful of instructions. Those past this many are left out. */
#define LBR_MAX_SLICE	32

struct lbr_tracker {
	struct lbr_replay	r;
	struct lbr_findings	*out;
	u32			penalty;	/* of the finding that is being worked out */
	u32			doubts;		/* to add to any check that is found */
	int			nr_analyzed;	/* counted against MAX_ANALYZED */
	int			nr_followed;	/* counted against MAX_FOLLOWED */
	int			err;
};

/* A backward slice: the def of a value, and then the steps whose results went into it. */
struct lbr_path_slice {
	s32	steps[LBR_MAX_SLICE];
	int	nr;
	bool	older;		/* something from before the path went into it too */
};

/*
 * A suspect is a conditional that may be the check, though that is not proven; see decider.c. More
 * than this many in one frame are no help to anyone.
 */
#define LBR_MAX_SUSPECTS	8

/* Where the scan of one frame begins. */
struct lbr_scan_start {
	s32	from;		/* its newest step */
	s32	call;		/* the call in which the error was made, or LBR_NO_STEP */
	struct lbr_slot result_in;	/* where the frame stored the error, if not in %rax */
	const struct lbr_path_slice *slice;
};

/* What a scan of one frame found. */
struct lbr_decision {
	s32	check;		/* the step whose other branch can succeed, or LBR_NO_STEP */
	s32	likeliest;	/* a suspect that is likelier than @check, or LBR_NO_STEP */
	bool	overrides;	/* the other branch of @check can only return constants */
	s32	suspects[LBR_MAX_SUSPECTS];	/* newest first */
	int	nr_suspects;
	bool	picks_error;	/* a suspect only chooses between this error and another */
	bool	has_clean_up;	/* a suspect is clean-up that other results run through too */
	bool	unproven;	/* an analysis had no answer, or there were too many suspects */
	bool	cut_short;	/* the scan ended at a gap or a limit, with no check */
};

/* In tracker.c */
bool lbr_path_slice__has(const struct lbr_path_slice *slice, s32 step);
void lbr_path_slice__add(struct lbr_path_slice *slice, const struct lbr_tracker *t, s32 def);
bool lbr_tracker__is_match(const struct lbr_tracker *t, s32 step);
void lbr_tracker__report(struct lbr_tracker *t, struct lbr_confidence confidence, s32 step,
			 u32 penalty);

/* In decider.c */
void lbr_tracker__decide(struct lbr_tracker *t, const struct lbr_scan_start *start,
			 struct lbr_decision *found);

static inline const struct lbr_step *lbr_tracker__step(const struct lbr_tracker *t, s32 i)
{
	return &t->r.path->steps.at[i];
}

static inline bool lbr_tracker__fires(const struct lbr_tracker *t, enum lbr_rule rule, s32 i)
{
	return lbr_rule__fires(rule, lbr_tracker__step(t, i)->cfg, lbr_tracker__step(t, i)->idx);
}

static inline u8 lbr_tracker__flow(const struct lbr_tracker *t, s32 i)
{
	return lbr_step__insn(lbr_tracker__step(t, i))->flow;
}

static inline const struct lbr_op *lbr_tracker__op(const struct lbr_tracker *t, s32 i)
{
	return lbr_step__op(lbr_tracker__step(t, i));
}

#endif /* __LBRSNAP_TRACKER_H */
