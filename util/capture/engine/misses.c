// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel counts the runs of a program that it skips, but does not say for which task. So if the
 * count has grown between two readings, any call that was under way then may lack an event.
 */
#include <string.h>
#include "misses.h"

/* Add a span, which must not end before the last one. Spans that overlap are merged. */
void lbr_misses__add(struct lbr_misses *m, u64 from, u64 to)
{
	if (m->nr && from <= m->spans[m->nr - 1].to) {
		m->nr--;
		if (m->spans[m->nr].from < from)
			from = m->spans[m->nr].from;
	} else if (m->nr == LBR_MISS_SPANS) {
		m->spans[1].from = m->spans[0].from;
		m->nr--;
		memmove(m->spans, m->spans + 1, m->nr * sizeof(*m->spans));
	}
	m->spans[m->nr].from = from;
	m->spans[m->nr].to = to;
	m->nr++;
}

/* Note the kernel's @count, which was read between the times @asked_at and @answered_at. */
void lbr_misses__update(struct lbr_misses *m, u64 count, u64 asked_at, u64 answered_at)
{
	if (count != m->count)
		lbr_misses__add(m, m->counted_at, answered_at);
	m->count = count;
	m->counted_at = asked_at;
}

/* Does any span overlap the time from @began to @ended? */
bool lbr_misses__overlap(const struct lbr_misses *m, u64 began, u64 ended)
{
	for (size_t i = m->nr; i-- && m->spans[i].to > began;) {
		if (m->spans[i].from < ended)
			return true;
	}
	return false;
}
