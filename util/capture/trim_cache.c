// SPDX-License-Identifier: GPL-2.0
/* The look-up runs for every snapshot, and is most of what one costs the recorder. */
#include <linux/kernel.h>
#include "trim_cache.h"

/* A branch's two addresses, which the compiler then compares at once. */
typedef u64 ends_t __attribute__((vector_size(16), aligned(8), may_alias));

/* All that trimming depends on. Cycles and predictions differ from call to call. */
struct lbr_trim_cache_slot {
	struct lbr_trimmed	trimmed;
	u64			epoch;
	u32			target;
	u32			flags;
	u16			nr_branches, nr_frames;
	u64			speculation;
	ends_t			ends[LBRSNAP_BRANCHES] __aligned(16);
	u64			frames[LBRSNAP_DEEP_FRAMES];
};

/* The two bits that say whether a branch was on a wrong path. */
static u64 speculation_in(u64 flags)
{
	const struct branch_flags decoded = { .value = flags };

	return decoded.spec;
}

static u64 speculation_of(const struct lbrsnap_raw_event *raw)
{
	u64 bits = 0;

	for (u32 i = 0; i < raw->nr_branches; i++)
		bits = bits << 2 | speculation_in(raw->branches[i].flags);
	return bits;
}

static bool holds(const struct lbr_trim_cache_slot *slot, const struct lbrsnap_raw_event *raw)
{
	ends_t differs = {};

	if (slot->flags != raw->flags || slot->nr_branches != raw->nr_branches ||
	    slot->nr_frames != raw->nr_frames)
		return false;
#pragma GCC unroll 8
	for (u32 i = 0; i < raw->nr_branches; i++)
		differs |= slot->ends[i] ^ *(const ends_t *)&raw->branches[i];
	return !(differs[0] | differs[1]) &&
	       !memcmp(slot->frames, raw->frames, raw->nr_frames * sizeof(u64));
}

static void fill(struct lbr_trim_cache_slot *slot, const struct lbrsnap_raw_event *raw)
{
	slot->flags = raw->flags;
	slot->nr_branches = raw->nr_branches;
	slot->nr_frames = raw->nr_frames;
	for (u32 i = 0; i < raw->nr_branches; i++)
		slot->ends[i] = *(const ends_t *)&raw->branches[i];
	memcpy(slot->frames, raw->frames, raw->nr_frames * sizeof(u64));
}

/* With *@is_new, the caller must fill the result in. NULL if there is no memory. */
struct lbr_trimmed *lbr_trim_cache__find(struct lbr_trim_cache *cache,
					 const struct lbrsnap_raw_event *raw, u32 target,
					 bool *is_new)
{
	u64 hash = target, flags = 0, speculation = 0;
	struct lbr_trim_cache_slot **at, *slot;

#pragma GCC unroll 8
	for (u32 i = 0; i < raw->nr_branches; i++) {
		hash = hash * 3 + raw->branches[i].from;
		flags |= raw->branches[i].flags;
	}
#pragma GCC unroll 4
	for (u32 i = 0; i < raw->nr_frames; i++)
		hash = hash * 3 + raw->frames[i];
	if (speculation_in(flags))
		speculation = speculation_of(raw);

	at = &cache->slots[hash_bits(hash + speculation, LBR_TRIM_CACHE_BITS)];
	slot = *at;
	*is_new = !slot || slot->epoch != cache->epoch || slot->target != target ||
		  slot->speculation != speculation || !holds(slot, raw);
	if (!*is_new)
		return &slot->trimmed;

	if (!slot)
		slot = *at = malloc(sizeof(*slot));
	if (!slot)
		return NULL;
	slot->epoch = cache->epoch;
	slot->target = target;
	slot->speculation = speculation;
	fill(slot, raw);
	return &slot->trimmed;
}

void lbr_trim_cache__exit(struct lbr_trim_cache *cache)
{
	for (size_t i = 0; i < ARRAY_SIZE(cache->slots); i++)
		zfree(&cache->slots[i]);
}

/* Set the snapshot's branches and call chain. They will point into @raw, @branches or @chain. */
void lbr_trimmed__apply(const struct lbr_trimmed *trimmed, const struct lbrsnap_raw_event *raw,
			struct branch_entry *branches, u64 *chain, struct lbr_snapshot *snap)
{
	const struct branch_entry *entries = (const void *)raw->branches;
	u32 kept = trimmed->branches, nr = 0;

	snap->wasted = trimmed->wasted;
	snap->flags |= trimmed->flags;
	if (kept && !((kept + (kept & -kept)) & kept)) {
		/* The kept entries are adjacent, unless some were speculated. No copy is needed. */
		snap->branches = entries + __builtin_ctz(kept);
		snap->nr_branches = 32 - __builtin_clz(kept) - __builtin_ctz(kept);
	} else {
		for (snap->branches = branches; kept; kept &= kept - 1)
			branches[snap->nr_branches++] = entries[__builtin_ctz(kept)];
	}
	for (u64 frames = trimmed->frames; frames; frames &= frames - 1)
		chain[nr++] = raw->frames[__builtin_ctzll(frames)];
	snap->chain = chain;
	snap->nr_chain = nr;
}
