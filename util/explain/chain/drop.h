/* SPDX-License-Identifier: GPL-2.0 */
/* The verdict on a dropped packet. */
#ifndef __LBRSNAP_DROP_H
#define __LBRSNAP_DROP_H

#include "lbrsnap/util/explain/verdict/verdict.h"
#include "lbrsnap/util/plan.h"

bool lbr_drop__is_event(const struct lbr_target *target);
int lbr_drop__judge(struct lbr_verdict *verdict, const struct lbr_query *query);
int lbr_drop__plan(struct lbr_plan *plan, const struct lbr_text *text,
		   const struct lbr_snapshot *snap, const struct lbr_verdict *verdict);

#endif /* __LBRSNAP_DROP_H */
