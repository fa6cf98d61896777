// SPDX-License-Identifier: GPL-2.0
/* Deep copies of a snapshot, for those that must outlive the buffer that they were read from. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/string.h>
#include "snapshot.h"

static char *copy_string(const char *text)
{
	return text ? strdup(text) : NULL;
}

static int copy_below(struct lbr_snapshot *to, const struct lbr_snapshot *from)
{
	struct lbr_snapshot *below = calloc(from->nr_below, sizeof(*below));
	int err = below ? 0 : -ENOMEM;

	to->below = below;
	for (; !err && to->nr_below < from->nr_below; to->nr_below++)
		err = lbr_snapshot__copy(&below[to->nr_below], &from->below[to->nr_below]);
	return err;
}

/* Copy all but the user call chain's addresses. Call lbr_snapshot__exit() even if this fails. */
int lbr_snapshot__copy(struct lbr_snapshot *to, const struct lbr_snapshot *from)
{
	*to = *from;
	to->branches = from->nr_branches ?
		memdup(from->branches, from->nr_branches * sizeof(*from->branches)) : NULL;
	to->chain = from->nr_chain ? memdup(from->chain, from->nr_chain * sizeof(u64)) : NULL;
	to->args = copy_string(from->args);
	to->user_stack = copy_string(from->user_stack);
	to->message = copy_string(from->message);
	to->packet = copy_string(from->packet);
	to->saved = from->saved_size ? memdup(from->saved, from->saved_size) : NULL;
	to->saved_size = to->saved ? from->saved_size : 0;
	to->called.at = from->called.nr ?
		memdup(from->called.at, from->called.nr * sizeof(*from->called.at)) : NULL;
	to->user_chain = NULL;
	to->nr_user = 0;
	to->below = NULL;
	to->nr_below = 0;
	if (!to->branches != !from->nr_branches || !to->chain != !from->nr_chain ||
	    !to->called.at != !from->called.nr) {
		to->nr_branches = to->nr_chain = to->called.nr = 0;
		return -ENOMEM;
	}
	return from->nr_below ? copy_below(to, from) : 0;
}

void lbr_snapshot__exit(struct lbr_snapshot *copy)
{
	free((void *)copy->branches);
	free((void *)copy->chain);
	free((void *)copy->args);
	free((void *)copy->user_stack);
	free((void *)copy->message);
	free((void *)copy->packet);
	free((void *)copy->saved);
	free((void *)copy->called.at);
	for (u32 i = 0; i < copy->nr_below; i++)
		lbr_snapshot__exit((struct lbr_snapshot *)&copy->below[i]);
	free((void *)copy->below);
}
