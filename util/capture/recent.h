/* SPDX-License-Identifier: GPL-2.0 */
/* Records like those that came before need no symbols looked up, and no text saved. */
#ifndef __LBRSNAP_RECENT_H
#define __LBRSNAP_RECENT_H

#include "bpf.h"

#define LBR_RECENT_SLOTS 4096

/* What trimming made of a record. */
struct lbr_trimmed {
	u64	key;
	u32	branches, frames;	/* those that were kept, as bits */
	u16	wasted, flags;
};

struct lbr_recent {
	u64			epoch;
	struct lbr_trimmed	slots[LBR_RECENT_SLOTS];
};

u64 lbr_recent__key(const struct lbr_recent *recent, const struct lbrsnap_record *record);
void lbr_trimmed__apply(const struct lbr_trimmed *trimmed, const struct lbrsnap_record *record,
			struct branch_entry *branches, u64 *chain, struct lbr_snapshot *snap);

/* It holds that record if it has the same key. */
static inline struct lbr_trimmed *lbr_recent__slot(struct lbr_recent *recent, u64 key)
{
	return &recent->slots[key % LBR_RECENT_SLOTS];
}

/* For when symbols have changed, or saved text has gone. */
static inline void lbr_recent__forget(struct lbr_recent *recent)
{
	recent->epoch++;
}

#endif /* __LBRSNAP_RECENT_H */
