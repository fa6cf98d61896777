/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Runs a path in the emulator, and logs the def of each value that each step reads. Here a def is
 * the index of the step that produced the value, or negative if that is not on the path.
 */
#ifndef __LBRSNAP_REPLAY_H
#define __LBRSNAP_REPLAY_H

#include "lbrsnap/util/code/constprop.h"
#include "lbrsnap/util/explain/path/path.h"

#define LBR_MAX_FORCED	4
#define LBR_NO_STEP	(-1)

/* What the replay saw at one step. A frame is identified by the index of its first step. */
struct lbr_logged {
	struct lbr_insn_inputs in;
	s32		frame;		/* the first step of its frame */
	bool		from_stack;	/* it loaded a stack slot that nothing on the path stored */
	/* In the first step of a frame only: */
	s32		call;		/* the step that called it, or LBR_NO_STEP */
	s32		last;		/* its last step */
	struct lbr_value result;	/* %rax as it returned */
};

struct lbr_replay {
	const struct lbr_path	*path;
	struct lbr_constprops	*props;
	u64			retval;
	u8			size;

	/* Set by the caller: outcomes to assume for selects, which no branch stack shows. */
	struct { s32 step; enum lbr_outcome outcome; } forced[LBR_MAX_FORCED];
	int			nr_forced;
	s32			failing_call;	/* an opaque call to assume returned @retval */

	/* One entry for each step, and as many again as scratch for lbr_replay__state(). */
	struct lbr_logged	*log;
	struct lbr_value	result;
	u32			contradictions;	/* branches that known values forbid */
	bool			loose;		/* an opaque callee went on after the error */
	struct lbr_replay_checkpoint *checkpoint;	/* private; or NULL */
};

int lbr_replay__init(struct lbr_replay *replay, const struct lbr_path *path,
		     struct lbr_constprops *props, u64 retval, u8 size);
void lbr_replay__exit(struct lbr_replay *replay);
void lbr_replay__run(struct lbr_replay *replay);
void lbr_replay__state(struct lbr_replay *replay, s32 step, struct lbr_emu *state);
bool lbr_replay__is_before_gap(s32 def);
s32 lbr_replay__step_of(s32 def);

static inline u64 lbr_replay__address(const struct lbr_replay *replay, s32 step)
{
	return lbr_step__insn(&replay->path->steps.at[step])->addr;
}

/* The def of the value that the conditional at @step tested. Negative if it is not on the path. */
static inline s32 lbr_replay__tested(const struct lbr_replay *replay, s32 step)
{
	s32 compare = replay->log[step].in.flags;

	return compare < 0 ? LBR_DEF_OLDER : replay->log[compare].in.values[0];
}

#endif /* __LBRSNAP_REPLAY_H */
