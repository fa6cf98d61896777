/* SPDX-License-Identifier: GPL-2.0 */
/* Verdicts for "why did we get here?": on a call that logs, a drop, an entry or a tracepoint. */
#ifndef __LBRSNAP_ARRIVAL_H
#define __LBRSNAP_ARRIVAL_H

#include "judge.h"

bool lbr_judge__find_level(struct lbr_judge *j);
int lbr_arrival__judge(struct lbr_verdict *verdict, const struct lbr_query *query,
		       const struct lbr_goal *goal);

#endif /* __LBRSNAP_ARRIVAL_H */
