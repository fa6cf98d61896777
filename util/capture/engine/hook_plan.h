/* SPDX-License-Identifier: GPL-2.0 */
/* The hook plan: which origins get a hook within the budget, and which of them share a link. */
#ifndef __LBRSNAP_HOOK_PLAN_H
#define __LBRSNAP_HOOK_PLAN_H

#include "lbrsnap/util/capture/target/origins.h"
#include "budget.h"

struct lbr_planned_hook {
	struct lbr_origin	*origin;
	enum lbr_link_kind	kind;
};

struct lbr_hook_plan {
	const struct lbr_budget	*budget;
	LBR_ARRAY(struct lbr_planned_hook) all;
	u64			link_bytes;	/* the most that one link takes */
};

bool lbr_hook_plan__arrange(struct lbr_hook_plan *plan);
int lbr_hook_plan__cut(struct lbr_hook_plan *plan);
size_t lbr_hook_plan__nr_in_link(const struct lbr_hook_plan *plan, size_t first);

#endif /* __LBRSNAP_HOOK_PLAN_H */
