/* SPDX-License-Identifier: GPL-2.0 */
/* --summary: the first few snapshots of each path are stored, and the rest only counted. */
#ifndef __LBRSNAP_BPF_SUMMARY_H
#define __LBRSNAP_BPF_SUMMARY_H

#include "context.h"
#include "events.h"
#include "kernel_types.h"
#include "lbrsnap_data.h"
#include "packets.h"
#include "repeats.h"
#include "snapshot.h"
#include "tasks.h"

/* What tells one path from another. Kernel text needs only the low half of an address. */
struct path_name {
	__s64 retval;
	__u64 digest;		/* of the probes' hits and the pending events */
	__u32 epoch, id, request, flags;
	__u32 function, netns;
	__u32 from[LBRSNAP_BRANCHES];
};

struct known_path {
	__u64 key;
	__u64 nr_stored;
};

/* A path that is forgotten is stored again, under another key. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1);
	__type(key, struct path_name);
	__type(value, struct known_path);
} stored SEC(".maps");

/* Set by the recorder, for each file. No path is known from an earlier epoch. */
__u16 summary_epoch;

/* Snapshots that were stored because the table of repeats was full. */
__u64 nr_uncounted;

/* The branches of each pending event that are hashed. More would exhaust the verifier. */
#define LBRSNAP_KEY_BRANCHES 16

/*
 * Under deep tracing, the pending events tell paths apart: the delivery's own branch stack holds
 * only the hooks' work.
 */
static __always_inline __u64 mix_events(__u64 key)
{
	struct event_ring *ring = lock_ring_of(current_owner());

	if (!ring)
		return key;
	for (__u32 i = 0; i < LBRSNAP_EVENTS && i < ring->nr; i++) {
		const struct lbrsnap_raw_event *event = &ring->events[i].raw;

		key = mix(mix(key, event->retval), event->function);
		for (int entry = 0; entry < LBRSNAP_KEY_BRANCHES; entry++)
			key = mix(key, event->branches[entry].from);
	}
	unlock_ring(ring);
	return key;
}

static __always_inline void name_path(void *ctx, struct scratch *s, struct lbrsnap_hits *hits,
				      struct path_name *name)
{
	__u64 digest = MIX_SEED;

	if (point.is_multi)
		name->function = bpf_get_func_ip(ctx);
	/* Without branches, only the place of the call tells one drop from another. */
	if (point.job == LBRSNAP_JOB_DROP) {
		name->function = read_arg(ctx, 1);
		name->netns = filter_of(s)->packet.netns;
	}
#pragma unroll
	for (__u64 i = 0; i < LBRSNAP_BRANCHES; i++)
		name->from[i] = s->branches[i].from & -((i - s->nr) >> 63);
	for (int i = 0; hits && i < LBRSNAP_HITS; i++)
		digest = mix(digest,
			     hits->ring[i].ip ? *(__u64 *)&hits->ring[i] & ~(0x14ULL << 32) : 0);
	name->digest = setup.deep ? mix_events(digest) : digest;
}

/* Gives the snapshot its path's key. NULL if the table has no room. */
static __always_inline struct known_path *find_path(void *ctx, struct scratch *s,
						    struct lbrsnap_hits *hits, __s64 retval,
						    __s32 request)
{
	struct path_name name = {
		.retval = retval, .epoch = summary_epoch, .id = point.id, .request = request,
		.flags = s->flags,
	};
	struct known_path *known, new = {};
	__u64 group = cpu_group();

	name_path(ctx, s, hits, &name);
	known = bpf_map_lookup_elem(&stored, &name);
	if (!known) {
		new.key = __sync_fetch_and_add(&cpu_groups[group].nr_paths, 1) + 1;
		new.key = new.key * LBRSNAP_CPU_GROUPS + group;
		new.key |= (__u64)name.epoch << LBRSNAP_EPOCH_SHIFT;
		bpf_map_update_elem(&stored, &name, &new, BPF_NOEXIST);
		known = bpf_map_lookup_elem(&stored, &name);
	}
	if (known) {
		s->key = known->key;
		s->flags |= LBRSNAP_KEYED;
	}
	return known;
}

/* False if the snapshot must be stored: its path is still new, or the table is full. */
static __always_inline bool count_known(const struct known_path *known)
{
	if (known->nr_stored < LBRSNAP_EXAMPLES)
		return false;
	if (count_repeat(known->key))
		return true;
	__sync_fetch_and_add(&nr_uncounted, 1);
	return false;
}

#endif /* __LBRSNAP_BPF_SUMMARY_H */
