/* SPDX-License-Identifier: GPL-2.0 */
/* The calls that were under way at a snapshot, from its call chain and the code. */
#ifndef __LBRSNAP_CALLERS_H
#define __LBRSNAP_CALLERS_H

#include "search.h"

/* Each caller makes the search slower, and no branch stack reaches further up than this. */
#define LBR_MAX_CALLERS 12

struct lbr_callers {
	struct lbr_caller	at[LBR_MAX_CALLERS];	/* innermost first */
	u32			frame[LBR_MAX_CALLERS];	/* each one's index in the call chain */
	/* Whether a function that is not known may lie between each one and its callee. */
	bool			hides[LBR_MAX_CALLERS];
	int			nr;
};

void lbr_callers__find(struct lbr_callers *callers, const struct lbr_query *query, u32 first);
bool lbr_cfg__jumps_to(const struct lbr_cfg *cfg, u64 target);

#endif /* __LBRSNAP_CALLERS_H */
