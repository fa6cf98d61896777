/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Calls that are counted and not stored, for --summary (summary.h) and in a flood (floods.h). Each
 * count has a key, which a stored snapshot like them has too.
 */
#ifndef __LBRSNAP_BPF_REPEATS_H
#define __LBRSNAP_BPF_REPEATS_H

#include "context.h"
#include "kernel_types.h"
#include "lbrsnap_data.h"
#include "snapshot.h"
#include "tasks.h"

/* The first word must be mixed into a seed, or two keys whose words cancel would be one. */
#define MIX_SEED 0x2545f4914f6cdd1dULL

/* The recorder takes out the entries of each second once that has passed. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, struct lbrsnap_repeat);
	__type(value, __u64);
} repeats SEC(".maps");

/* By thread id: the threads that are in a flood. Each has the held repeat with the same index. */
static __u32 flooding[LBRSNAP_FLOODS];

/*
 * A flood's newest failure may be the one that the program gives up on. So it is held here, as a
 * raw event with no branches, and is counted only when the next one replaces it. A time of 0 means
 * that none is held. The recorder sets the size, and takes what is left when the command ends.
 */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct lbrsnap_raw_event));
} held_repeats SEC(".maps");

static __always_inline __u64 mix(__u64 hash, __u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 29;
}

/* Count a call of the current task. False if the table is full. */
static __always_inline bool count_repeat(__u64 key)
{
	struct task_struct___lbrsnap *task = (void *)bpf_get_current_task();
	struct lbrsnap_repeat repeat = { .key = key };
	__u64 *count, zero = 0;

	repeat.second = bpf_ktime_get_ns() / 1000000000;
	repeat.pid = current_pid();
	if (pid_level)
		repeat.pid = visible_id(BPF_CORE_READ(task, group_leader));
	bpf_get_current_comm(repeat.comm, sizeof(repeat.comm));

	count = bpf_map_lookup_elem(&repeats, &repeat);
	if (!count) {
		bpf_map_update_elem(&repeats, &repeat, &zero, BPF_NOEXIST);
		count = bpf_map_lookup_elem(&repeats, &repeat);
	}
	if (count)
		__sync_fetch_and_add(count, 1);
	return count;
}

/* This takes no branch. */
static __always_inline __u64 is_flooding(void)
{
	__u32 tid = bpf_get_current_pid_tgid();

	return is_zero(flooding[tid % LBRSNAP_FLOODS] ^ tid) & setup.counts_floods;
}

/* If another thread has the slot, this one goes on taking a snapshot of each failure. */
static __always_inline void begin_flood(void)
{
	__u32 tid = bpf_get_current_pid_tgid();

	__sync_val_compare_and_swap(&flooding[tid % LBRSNAP_FLOODS], 0, tid);
}

/* The current thread's slot, or NULL unless it is in a flood. */
static __always_inline struct lbrsnap_raw_event *held_repeat(void)
{
	__u32 slot = (__u32)bpf_get_current_pid_tgid() % LBRSNAP_FLOODS;

	return setup.counts_floods && is_flooding() ? bpf_map_lookup_elem(&held_repeats, &slot) :
						      NULL;
}

/* The program has gone on after the failure in @held, so count it. False if there is none. */
static __always_inline bool count_held(struct lbrsnap_raw_event *held)
{
	if (!held || !held->time)
		return false;
	held->time = 0;
	lose_if(!count_repeat(held->key), cpu_group(), LBRSNAP_LOST_RING_FULL);
	return true;
}

/* The thread complains, fails in another way or exits. So store the failure that is held. */
static __always_inline void end_flood(void)
{
	struct lbrsnap_raw_event *held = held_repeat();

	if (!held)
		return;
	if (held->time) {
		void *ring = own_ring();

		/* The events in a ring are in the order of their times. */
		held->time = bpf_ktime_get_ns();
		if (!ring || bpf_ringbuf_output(ring, held, setup.event_size, BPF_RB_NO_WAKEUP))
			lose_if(1, cpu_group(), LBRSNAP_LOST_RING_FULL);
		held->time = 0;
	}
	__sync_lock_test_and_set(&flooding[(__u32)bpf_get_current_pid_tgid() % LBRSNAP_FLOODS], 0);
}

#endif /* __LBRSNAP_BPF_REPEATS_H */
