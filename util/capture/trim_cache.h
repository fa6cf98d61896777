/* SPDX-License-Identifier: GPL-2.0 */
/* Records like those that came before need no symbols looked up, and no text saved. */
#ifndef __LBRSNAP_TRIM_CACHE_H
#define __LBRSNAP_TRIM_CACHE_H

#include "lbrsnap/util/capture/engine/bpf.h"

/* The size of the cache. A record that has been pushed out is only trimmed again. */
#define LBR_TRIM_CACHE_BITS 12
struct lbr_trimmed {
	u64	frames;		/* those that were kept, as bits */
	u32	branches;	/* likewise */
	u16	wasted, flags;
};

struct lbr_trim_cache {
	u64			epoch;
	struct lbr_trim_cache_slot	*slots[1 << LBR_TRIM_CACHE_BITS];	/* NULL until used */
};

struct lbr_trimmed *lbr_trim_cache__find(struct lbr_trim_cache *recent, const struct lbrsnap_raw_event *raw,
					 u32 target, bool *is_new);
void lbr_trim_cache__exit(struct lbr_trim_cache *recent);
void lbr_trimmed__apply(const struct lbr_trimmed *trimmed, const struct lbrsnap_raw_event *raw,
			struct branch_entry *branches, u64 *chain, struct lbr_snapshot *snap);

/* For when symbols have changed, or saved text has gone. */
static inline void lbr_trim_cache__forget(struct lbr_trim_cache *recent)
{
	recent->epoch++;
}

#endif /* __LBRSNAP_TRIM_CACHE_H */
