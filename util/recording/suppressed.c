// SPDX-License-Identifier: GPL-2.0
/*
 * Restores kernel messages that the rate limit suppressed. The network stack logs ten messages in
 * five seconds, and the failure that matters is seldom among the first ten:
 *
 *	if (net_ratelimit())
 *		pr_warn("...");
 *
 * The call of net_ratelimit() gets a snapshot too. If no message follows it, it is given the
 * message that last followed a call from the same site.
 */
#include <linux/kernel.h>
#include "decode.h"

/* Call sites of net_ratelimit(). The messages of further ones are not remembered. */
#define MAX_SITES 1024

/*
 * Were @log and the net_ratelimit() call @test made by one function, with the same callers? The
 * innermost frames of @log may be helpers of printk(), so they are skipped.
 */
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
	/* The text may describe another packet, so mark it as an earlier message. */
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

/* Fills in the messages of the net_ratelimit() snapshots in rec->below. */
int lbr_recording__restore_messages(struct lbr_recording *rec)
{
	int err = 0;

	for (size_t i = 0; !err && i < rec->below.nr; i++) {
		struct lbr_snapshot *test = &rec->below.at[i];
		const char *earlier;

		if (!lbr_snapshot__is_ratelimit(test) || !test->nr_chain)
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
