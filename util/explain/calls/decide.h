/* SPDX-License-Identifier: GPL-2.0 */
/* The verdict that a call record allows. */
#ifndef __LBRSNAP_CALLS_DECIDE_H
#define __LBRSNAP_CALLS_DECIDE_H

#include "lbrsnap/util/explain/verdict/verdict.h"
#include "fit.h"

bool lbr_snapshot__small_arg(const struct lbr_snapshot *snap, int index, u64 *value);
int lbr_calls__judge(struct lbr_verdict *verdict, struct lbr_fitter *f,
		     const struct lbr_snapshot *snap);

#endif /* __LBRSNAP_CALLS_DECIDE_H */
