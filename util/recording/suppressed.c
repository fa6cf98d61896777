// SPDX-License-Identifier: GPL-2.0
/*
 * The network stack logs ten messages in five seconds, and the failure that a program gives up
 * over is seldom among the first ten. But each asks net_ratelimit() first. So where that call is
 * not followed by a message, it stands for the one that last followed it from the same place.
 */
#include <linux/kernel.h>
#include "decode.h"

/* Places that log. The messages of further ones are not remembered. */
#define MAX_SITES 1024

/* Are both from one call of one function? A message goes through helpers of printk() first. */
static bool is_message_of(const struct lbr_snapshot *log, const struct lbr_snapshot *test)
{
	u32 outer = test->nr_chain - 1;

	if (log->target->channel != LBR_CHANNEL_LOG || !log->message)
		return false;
	for (u32 skip = 1; skip < log->nr_chain; skip++) {
		if (!memcmp(log->chain + skip, test->chain + 1,
			    min(outer, log->nr_chain - skip) * sizeof(u64)))
			return true;
	}
	return false;
}

static int remember(struct lbr_recording *rec, u64 site, const char *message)
{
	char *copy, *old = NULL;

	if (!need_map(&rec->rate_limited))
		return -ENOMEM;
	if (hashmap__size(rec->rate_limited) >= MAX_SITES)
		return 0;
	/* Its details may be those of another packet, so it must not pass for this one's own. */
	if (asprintf(&copy, "%.*s (logged earlier, now rate-limited)", (int)strcspn(message, "\n"),
		     message) < 0)
		return -ENOMEM;
	if (hashmap__set(rec->rate_limited, site, copy, NULL, &old)) {
		free(copy);
		return -ENOMEM;
	}
	free(old);
	return 0;
}

/* Among the snapshots below the next sample. */
int lbr_recording__restore_messages(struct lbr_recording *rec)
{
	int err = 0;

	for (size_t i = 0; !err && i < rec->below.nr; i++) {
		struct lbr_snapshot *test = &rec->below.at[i];
		const char *earlier;

		if (!lbr_snapshot__is_rate_test(test) || !test->nr_chain)
			continue;
		free((void *)test->message);
		test->message = NULL;
		if (i + 1 < rec->below.nr && is_message_of(test + 1, test)) {
			err = remember(rec, test->chain[0], test[1].message);
		} else if (rec->rate_limited &&
			   hashmap__find(rec->rate_limited, test->chain[0], &earlier)) {
			test->message = strdup(earlier);
			err = test->message ? 0 : -ENOMEM;
		}
	}
	return err;
}
