/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Trimming takes the tracer's own entries out of a raw event's branch stack and call chain (see
 * engine/trim.c), which needs a symbol for each. Most events are like an earlier one, so the result
 * is cached. A hit also means that the text which the event names has been saved.
 */
#ifndef __LBRSNAP_TRIM_CACHE_H
#define __LBRSNAP_TRIM_CACHE_H

#include "lbrsnap/util/capture/engine/bpf.h"

/* The size of the cache. An event that has been pushed out is only trimmed again. */
#define LBR_TRIM_CACHE_BITS 12
struct lbr_trimmed {
	u64	frames;		/* the entries that were kept, as bits */
	u32	branches;	/* the entries that were kept, as bits */
	u16	wasted, flags;
};

struct lbr_trim_cache {
	u64			epoch;
	struct lbr_trim_cache_slot *slots[1 << LBR_TRIM_CACHE_BITS]; /* NULL until used */
};

struct lbr_trimmed *lbr_trim_cache__find(struct lbr_trim_cache *cache,
					 const struct lbrsnap_raw_event *raw, u32 target,
					 bool *is_new);
void lbr_trim_cache__exit(struct lbr_trim_cache *cache);
void lbr_trimmed__apply(const struct lbr_trimmed *trimmed, const struct lbrsnap_raw_event *raw,
			struct branch_entry *branches, u64 *chain, struct lbr_snapshot *snap);

/* Empty the cache, when symbols have changed or saved text has gone. */
static inline void lbr_trim_cache__forget(struct lbr_trim_cache *cache)
{
	cache->epoch++;
}

#endif /* __LBRSNAP_TRIM_CACHE_H */
