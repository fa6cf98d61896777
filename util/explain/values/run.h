/* SPDX-License-Identifier: GPL-2.0 */
/* Forward dataflow: the values that hold at an instruction on every path from the entry. */
#ifndef __LBRSNAP_RUN_H
#define __LBRSNAP_RUN_H

#include "lbrsnap/util/code/cfg.h"
#include "lbrsnap/util/arch/x86/known_bytes.h"

/* An edge that no path may take: one out of a conditional jump, or with a @taken of -1 any. */
struct lbr_blocked {
	const struct lbr_cfg	*cfg;		/* NULL if nothing is blocked */
	u32			idx;
	s8			taken;
};

struct lbr_run {
	const struct lbr_text	*text;
	struct lbr_world	world;
	int			nr_steps;	/* so far */
	int			depth;		/* of callees that are being followed */
	struct lbr_blocked	blocked;
	struct lbr_run_state	*spare;		/* a list; empty outside lbr_run__to() */
	bool			gave_up;	/* the last run was too much work */
};

bool lbr_run__to(struct lbr_run *run, struct lbr_cfg *cfg, u32 goal, struct lbr_known *m);
bool lbr_run__enter(struct lbr_run *run, struct lbr_known *m);
bool lbr_run__is_over_budget(const struct lbr_run *run);

#endif /* __LBRSNAP_RUN_H */
