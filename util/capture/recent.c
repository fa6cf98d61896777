// SPDX-License-Identifier: GPL-2.0
/* This runs for every snapshot, and is most of what one costs the recorder. */
#include <linux/kernel.h>
#include "recent.h"

#define MULTIPLIER 0x9e3779b97f4a7c15ULL

/* Of all that trimming depends on. Cycles and predictions differ from call to call. */
u64 lbr_recent__key(const struct lbr_recent *recent, const struct lbrsnap_record *record)
{
	const u64 speculation = ((struct branch_flags){ .spec = 3 }).value;
	const struct lbrsnap_branch *branch = record->branches;
	u64 key = lbr_hash__mix(recent->epoch, (u64)record->id << 32 | (u32)record->syscall);
	u64 flags = 0;

	key = lbr_hash__mix(key, (u64)record->flags << 32 | record->nr_branches << 16 |
				 record->nr_frames);
#pragma GCC unroll 8
	for (u32 i = 0; i < record->nr_branches; i++) {
		key = ((key + branch[i].from) * MULTIPLIER + branch[i].to) * MULTIPLIER;
		flags |= branch[i].flags;
	}
	for (u32 i = 0; (flags & speculation) && i < record->nr_branches; i++)
		key = (key + (branch[i].flags & speculation)) * MULTIPLIER;
	for (u32 i = 0; i < record->nr_frames; i++)
		key = (key + record->frames[i]) * MULTIPLIER;
	return lbr_hash__mix(key >> 32, key);
}

/* Set the snapshot's branches and chain. It may point into the record, and into the two arrays. */
void lbr_trimmed__apply(const struct lbr_trimmed *trimmed, const struct lbrsnap_record *record,
			struct branch_entry *branches, u64 *chain, struct lbr_snapshot *snap)
{
	const struct branch_entry *entries = (const void *)record->branches;
	u32 kept = trimmed->branches, nr = 0;

	snap->wasted = trimmed->wasted;
	snap->flags |= trimmed->flags;
	if (kept && !((kept + (kept & -kept)) & kept)) {
		/* One run of bits, as always but for entries from a wrong path. */
		snap->branches = entries + __builtin_ctz(kept);
		snap->nr_branches = 32 - __builtin_clz(kept) - __builtin_ctz(kept);
	} else {
		for (snap->branches = branches; kept; kept &= kept - 1)
			branches[snap->nr_branches++] = entries[__builtin_ctz(kept)];
	}
	for (kept = trimmed->frames; kept; kept &= kept - 1)
		chain[nr++] = record->frames[__builtin_ctz(kept)];
	snap->chain = chain;
	snap->nr_chain = nr;
}
