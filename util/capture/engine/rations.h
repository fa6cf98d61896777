/* SPDX-License-Identifier: GPL-2.0 */
/* Which origins get a hook within the budget, and which of those share a link. */
#ifndef __LBRSNAP_RATIONS_H
#define __LBRSNAP_RATIONS_H

#include "lbrsnap/util/capture/target/origins.h"
#include "budget.h"

struct lbr_ration {
	struct lbr_origin	*origin;
	enum lbr_link_kind	kind;
};

struct lbr_rations {
	const struct lbr_budget	*budget;
	LBR_ARRAY(struct lbr_ration) all;
	u64			link_bytes;	/* the most that one link takes */
};

bool lbr_rations__arrange(struct lbr_rations *r);
int lbr_rations__cut(struct lbr_rations *r);
size_t lbr_rations__in_link(const struct lbr_rations *r, size_t first);

#endif /* __LBRSNAP_RATIONS_H */
