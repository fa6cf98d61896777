// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel counts the runs that it skips, and does not say whose they were. So if its count
 * has grown between two readings, every call that was under way then may lack a part.
 */
#include <string.h>
#include "misses.h"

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

/* @count was read between those two times. */
void lbr_misses__update(struct lbr_misses *m, u64 count, u64 asked_at, u64 answered_at)
{
	if (count != m->count)
		lbr_misses__add(m, m->counted_at, answered_at);
	m->count = count;
	m->counted_at = asked_at;
}

/* Could the call that ran between those times have been missed? */
bool lbr_misses__overlap(const struct lbr_misses *m, u64 began, u64 ended)
{
	for (size_t i = m->nr; i-- && m->spans[i].to > began;) {
		if (m->spans[i].from < ended)
			return true;
	}
	return false;
}
