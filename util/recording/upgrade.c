// SPDX-License-Identifier: GPL-2.0
/*
 * Converts what an older recording holds to the current format as it is read, so that no code
 * above the reader depends on a recording's version.
 *
 * Format 2 only lacks some notes and channels, and needs no conversion. Format 1 also differs in
 * the meaning of targets, snapshots and counts.
 */
#include "decode.h"

/* So that an untrusted file cannot use up memory. The counts of further keys have no process. */
#define MAX_KEYS 1000000

/* Format 1 has no channels: a target either returns or is an event. */
enum lbr_channel lbr_upgrade__channel(enum lbr_hook hook)
{
	return hook == LBR_HOOK_EXIT ? LBR_CHANNEL_RETURN : LBR_CHANNEL_EVENT;
}

static int remember_first(struct lbr_recording *rec, const struct lbr_snapshot *snap)
{
	struct lbr_counted *first;

	if (!need_map(&rec->first_of_key))
		return -ENOMEM;
	if (hashmap__find(rec->first_of_key, snap->key, NULL) ||
	    hashmap__size(rec->first_of_key) >= MAX_KEYS)
		return 0;
	first = malloc(sizeof(*first));
	if (!first || hashmap__add(rec->first_of_key, snap->key, first)) {
		free(first);
		return -ENOMEM;
	}
	*first = (struct lbr_counted){ .key = snap->key, .time = snap->time, .pid = snap->pid };
	memcpy(first->comm, snap->comm, sizeof(first->comm));
	return 0;
}

/* Format 1 has no LBR_SNAP_PROBED: with the probe engine, every snapshot came from probes. */
int lbr_upgrade__snapshot(struct lbr_recording *rec, struct lbr_snapshot *snap)
{
	if (rec->meta.version > 1)
		return 0;
	if (lbr_engine__uses_probes(rec->meta.engine))
		snap->flags |= LBR_SNAP_PROBED;
	return snap->key ? remember_first(rec, snap) : 0;
}

/*
 * In format 1, --summary stores only a key and a count (LBR_NOTE_REPEATS). The process and the
 * time are taken from the first snapshot with that key.
 */
struct lbr_counted lbr_upgrade__repeats(const struct lbr_recording *rec, u64 key, u64 count)
{
	struct lbr_counted counted = { .key = key };
	const struct lbr_counted *first;

	if (rec->first_of_key && hashmap__find(rec->first_of_key, key, &first))
		counted = *first;
	counted.count = count;
	return counted;
}
