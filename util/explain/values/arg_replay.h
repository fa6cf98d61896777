/* SPDX-License-Identifier: GPL-2.0 */
/* Replays a call's arguments down the calls that led to a check. run.c runs each function. */
#ifndef __LBRSNAP_ARG_REPLAY_H
#define __LBRSNAP_ARG_REPLAY_H

#include "check.h"
#include "run.h"

/* A replay that has come to the entry of a check's function. */
struct lbr_arg_replay {
	struct lbr_run		run;
	struct lbr_known	state;
	/* An indirect call led here, perhaps through a wrapper that the recording lacks. */
	bool			is_indirect;
};

/* The last result of lbr_arg_replay__start(), which is the slowest step. It is for one snapshot. */
struct lbr_replay_cache {
	const struct lbr_cfg	*cfg;		/* of the check; NULL at first */
	s32			step;
	bool			has_started;
	struct lbr_arg_replay	replay;
};

/* A limit is seldom passed down further than this. */
#define LBR_MAX_CALLERS 4

/* A call or a tail jump. */
struct lbr_call_site {
	struct lbr_cfg	*cfg;
	u32		idx;
};

void lbr_arg_replay__blank(struct lbr_arg_replay *replay, const struct lbr_text *text);
bool lbr_arg_replay__start(struct lbr_arg_replay *replay, const struct lbr_case *c,
			   const struct lbr_check *check, const struct lbr_snapshot *snap);
bool lbr_arg_replay__run_to(struct lbr_arg_replay *replay, struct lbr_cfg *cfg, u32 idx,
			    struct lbr_known *m);
void lbr_check__callers(const struct lbr_check *check, const struct lbr_case *c,
			struct lbr_call_site callers[LBR_MAX_CALLERS + 1]);
s64 lbr_check__argument(const struct lbr_check *check, const struct lbr_case *c,
			const struct lbr_snapshot *snap, struct lbr_cfg *cfg, u32 call,
			int argument);

#endif /* __LBRSNAP_ARG_REPLAY_H */
