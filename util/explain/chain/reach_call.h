/* SPDX-License-Identifier: GPL-2.0 */
/* Verdicts for "why did we get here?": on a call that logs, a drop, an entry or a tracepoint. */
#ifndef __LBRSNAP_REACH_CALL_H
#define __LBRSNAP_REACH_CALL_H

#include "call_verdict.h"

bool lbr_call_verdict__find_caller(struct lbr_call_verdict *cv);
int lbr_goal__judge(struct lbr_verdict *verdict, const struct lbr_query *query,
		    const struct lbr_goal *goal);

#endif /* __LBRSNAP_REACH_CALL_H */
