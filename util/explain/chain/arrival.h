/* SPDX-License-Identifier: GPL-2.0 */
/* Verdicts for "why did we get here?": on a call that logs, a drop, an entry or a tracepoint. */
#ifndef __LBRSNAP_ARRIVAL_H
#define __LBRSNAP_ARRIVAL_H

#include "lbrsnap/util/explain/verdict/verdict.h"

enum lbr_goal_kind {
	LBR_GOAL_CALL,		/* the call was made */
	LBR_GOAL_ARGUMENT,	/* it was made with @value in @reg */
	LBR_GOAL_ERROR,		/* it was made, and its caller then returned @value */
};

struct lbr_goal {
	enum lbr_goal_kind	kind;
	u32			frame;		/* of the call chain: inner ones are passed over */
	s64			value;
	u8			reg;
	bool			is_error;	/* of an argument: it is made here, or passed on */
	bool			is_sure;	/* of an error: nothing else can be returned then */
};

int lbr_arrival__judge(struct lbr_verdict *verdict, const struct lbr_query *query,
		       const struct lbr_goal *goal);

#endif /* __LBRSNAP_ARRIVAL_H */
