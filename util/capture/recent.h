/* SPDX-License-Identifier: GPL-2.0 */
/* Records like those that came before need no symbols looked up, and no text saved. */
#ifndef __LBRSNAP_RECENT_H
#define __LBRSNAP_RECENT_H

#include "lbrsnap/util/capture/engine/bpf.h"

/* The size of the cache. A record that has been pushed out is only trimmed again. */
#define LBR_RECENT_BITS 12
struct lbr_trimmed {
	u64	frames;		/* those that were kept, as bits */
	u32	branches;	/* likewise */
	u16	wasted, flags;
};

struct lbr_recent {
	u64			epoch;
	struct lbr_recent_slot	*slots[1 << LBR_RECENT_BITS];	/* NULL until used */
};

struct lbr_trimmed *lbr_recent__find(struct lbr_recent *recent, const struct lbrsnap_record *record,
				     u32 target, bool *is_new);
void lbr_recent__exit(struct lbr_recent *recent);
void lbr_trimmed__apply(const struct lbr_trimmed *trimmed, const struct lbrsnap_record *record,
			struct branch_entry *branches, u64 *chain, struct lbr_snapshot *snap);

/* For when symbols have changed, or saved text has gone. */
static inline void lbr_recent__forget(struct lbr_recent *recent)
{
	recent->epoch++;
}

#endif /* __LBRSNAP_RECENT_H */
