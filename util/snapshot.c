// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/string.h>
#include "snapshot.h"

/* Call lbr_snapshot__exit() in any case. */
int lbr_snapshot__copy(struct lbr_snapshot *to, const struct lbr_snapshot *from)
{
	*to = *from;
	to->branches = from->nr_branches ?
		memdup(from->branches, from->nr_branches * sizeof(*from->branches)) : NULL;
	to->chain = from->nr_chain ? memdup(from->chain, from->nr_chain * sizeof(u64)) : NULL;
	to->args = from->args ? strdup(from->args) : NULL;
	to->user_stack = from->user_stack ? strdup(from->user_stack) : NULL;
	to->user_chain = NULL;
	to->nr_user = 0;
	if (!to->branches == !from->nr_branches && !to->chain == !from->nr_chain)
		return 0;
	to->nr_branches = to->nr_chain = 0;
	return -ENOMEM;
}

void lbr_snapshot__exit(struct lbr_snapshot *copy)
{
	free((void *)copy->branches);
	free((void *)copy->chain);
	free((void *)copy->args);
	free((void *)copy->user_stack);
}
