/* SPDX-License-Identifier: GPL-2.0 */
/* The spans of time in which the kernel may have skipped a hook or a probe. */
#ifndef __LBRSNAP_MISSES_H
#define __LBRSNAP_MISSES_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

/* Past this many spans, the oldest two become one, with the time between them. */
#define LBR_MISS_SPANS 64

struct lbr_misses {
	u64	count, counted_at;	/* the kernel's count, and when it was last read */
	struct {
		u64 from, to;
	} spans[LBR_MISS_SPANS];
	size_t	nr;
};

void lbr_misses__add(struct lbr_misses *m, u64 from, u64 to);
void lbr_misses__update(struct lbr_misses *m, u64 count, u64 asked_at, u64 answered_at);
bool lbr_misses__overlap(const struct lbr_misses *m, u64 began, u64 ended);

#endif /* __LBRSNAP_MISSES_H */
