/* SPDX-License-Identifier: GPL-2.0 */
/* Takes a snapshot into a scratch buffer, and makes a raw event of it. */
#ifndef __LBRSNAP_BPF_SNAPSHOT_H
#define __LBRSNAP_BPF_SNAPSHOT_H

#include "context.h"
#include "kernel_types.h"
#include "lbrsnap_data.h"
#include "tasks.h"

#define ENOENT		2
/* Scratch buffers for each group of CPUs. So many programs can interrupt each other. */
#define NR_SCRATCH	8
#define WAKEUP_WINDOW	8

/* Shared with the recorder. */
__u32 running;
__u64 our_filter;			/* filter_state() when our event is in charge */
struct lbrsnap_cpu_group cpu_groups[LBRSNAP_CPU_GROUPS];
__u8 text_chunk[LBRSNAP_TEXT_CHUNK] __attribute__((aligned(8)));

extern const struct cpu_hw_events cpu_hw_events __ksym __weak;

struct scratch {
	struct lbrsnap_branch branches[LBRSNAP_BRANCHES];
	__u64 words[LBRSNAP_WORDS + 1];
	__u64 results, key, duration, busy;
	__u32 nr, flags;
} __attribute__((aligned(64)));

/* Claimed one at a time, so that nested and concurrent hits never share one. */
static struct scratch scratches[LBRSNAP_CPU_GROUPS][NR_SCRATCH];

/* The recorder makes the rings, and puts setup.nr_rings of them here. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, LBRSNAP_RINGS);
	__type(key, __u32);
	__array(values, struct {
		__uint(type, BPF_MAP_TYPE_RINGBUF);
		__uint(max_entries, 4096);
	});
} records SEC(".maps");

/* A program stays on its CPU, so all that it writes is in one ring, and in order. */
static __always_inline void *own_ring(void)
{
	__u32 index = bpf_get_smp_processor_id() % setup.nr_rings;

	return bpf_map_lookup_elem(&records, &index);
}

static __always_inline struct lbrsnap_raw_event *reserve_event(void *ring)
{
	return ring ? bpf_ringbuf_reserve(ring, setup.event_size, 0) : NULL;
}

static __always_inline __u64 cpu_group(void)
{
	return bpf_get_smp_processor_id() % LBRSNAP_CPU_GROUPS;
}

/* @lost is 0 or 1. Counting it either way leaves the caller no block to jump over. */
static __always_inline __u64 lose_if(__u64 lost, __u64 group, enum lbrsnap_loss how)
{
	__sync_fetch_and_add(&cpu_groups[group].losses[how], lost);
	return lost;
}

static __always_inline struct scratch *next_scratch(__u64 group)
{
	__u64 turn = __sync_fetch_and_add(&cpu_groups[group].next_scratch, 1);

	return &scratches[group][turn % NR_SCRATCH];
}

/* The driver's filter, and whether AMD's driver still puts it into the hardware. */
static __always_inline __u64 filter_state(const struct cpu_hw_events *cpuc)
{
	__u64 selected = bpf_core_field_exists(cpuc->lbr_select) && cpuc->lbr_select;

	return cpuc->br_sel | selected << 63;
}

/*
 * bpf_get_branch_snapshot() always returns the LBR's full depth, and succeeds with stale entries
 * when the LBR is off. So ask the driver's per-CPU state how many are valid, and whether they were
 * recorded with our filter.
 */
static __always_inline void validate(struct scratch *s, long size, bool ask_driver)
{
	const struct cpu_hw_events *cpuc;

	s->nr = size > 0 ? (__u64)size / sizeof(s->branches[0]) : 0;
	s->flags = size < 0 ? LBRSNAP_LBR_OFF : 0;
	if (!ask_driver || !&cpu_hw_events)
		return;
	cpuc = bpf_this_cpu_ptr(&cpu_hw_events);
	/* With the series in kernel/, -ENOENT only means that the LBR is empty. */
	if (size == -ENOENT)
		s->flags = 0;
	if (cpuc->lbr_users == 1)
		s->flags |= LBRSNAP_ALONE;
	if (!cpuc->lbr_users)
		s->flags |= LBRSNAP_LBR_OFF;
	else if (filter_state(cpuc) != our_filter)
		s->flags |= LBRSNAP_FOREIGN;
	if (!point.snapshot_flags && cpuc->lbr_stack.nr < s->nr)
		s->nr = cpuc->lbr_stack.nr;
}

/* Take the snapshot into @s, unless @skip is 1. After this, branches no longer cost anything. */
static __always_inline void take_branches_unless(__u64 skip, struct scratch *s, bool ask_driver)
{
	__u64 takes = setup.use_lbr & (skip - 1);
	long size = 0;

	barrier_var(takes);
	if (likely(takes))
		size = bpf_get_branch_snapshot(s->branches, sizeof(s->branches),
					       point.snapshot_flags);
	s->nr = 0;
	s->flags = 0;
	s->key = 0;
	s->duration = 0;
	if (setup.use_lbr)
		validate(s, size, ask_driver);
}

static __always_inline void take_branches(struct scratch *s, bool ask_driver)
{
	take_branches_unless(0, s, ask_driver);
}

static __always_inline __u16 frames_in(long size)
{
	long failed = size >> 63;

	barrier_var(failed);
	return (__u64)(size & ~failed) / sizeof(__u64);
}

/*
 * A wake-up costs an interrupt, and the recorder polls several times a second anyway. So wake it
 * only as the ring's fill passes a multiple of wakeup_size. The window after that mark is several
 * events wide, since other CPUs may be adding theirs.
 */
static __always_inline __u64 wakeup_flag(void *ring)
{
	__u64 waiting = ring ? bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA) : 0;

	return waiting >= setup.wakeup_size &&
	       waiting % setup.wakeup_size < WAKEUP_WINDOW * setup.event_size ?
	       BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP;
}

/* Fill in all of a raw event but its call chain and its optional parts. */
static __always_inline void fill(void *ctx, struct lbrsnap_raw_event *r, const struct scratch *s,
				 __u64 time, __s64 retval)
{
	r->time = time;
	r->retval = retval;
	r->duration = s->duration;
	r->key = s->key;
	r->id = point.id;
	r->flags = s->flags;
	r->nr_branches = s->nr;
	r->nr_user = 0;
	r->task = bpf_get_current_pid_tgid();
	if (point.is_multi)
		r->function = bpf_get_func_ip(ctx);
	if (setup.frame_pointers)
		r->caller = skipped_caller(ctx);
	describe_task(r);
	/* The unrolled copy is quicker to run, and the helper to verify. */
	if (setup.use_lbr && !setup.deep)
		__builtin_memcpy(r->branches, s->branches, sizeof(r->branches));
	else if (setup.use_lbr)
		bpf_probe_read_kernel(r->branches, sizeof(r->branches), s->branches);
}

static __always_inline void fill_chain(void *ctx, struct lbrsnap_raw_event *r)
{
	r->nr_frames = frames_in(bpf_get_stack(ctx, r->frames, setup.nr_frames * sizeof(__u64), 0));
}

/*
 * The verifier knows the range of a register that has been tested, and follows the rest of the
 * program once for each range that a later test depends on. Of a value in a map it knows nothing.
 */
static __always_inline __s64 retval_in(const struct lbrsnap_raw_event *r)
{
	return *(const volatile __s64 *)&r->retval;
}

static __always_inline union lbrsnap_payload *payload_of(struct lbrsnap_raw_event *r)
{
	return (void *)r + setup.payload_at;
}

static __always_inline union lbrsnap_story *story_of(struct lbrsnap_raw_event *r)
{
	return (void *)r + setup.story_at;
}

static __always_inline struct lbrsnap_flow *flow_of(struct lbrsnap_raw_event *r)
{
	return (void *)r + setup.flow_at;
}

/*
 * Begin a raw event that is not a snapshot. The caller reads the clock and then reserves @r. That
 * is not done here, as the verifier of Linux 6.1 cannot follow a second test for NULL.
 */
static __always_inline void begin_notice(struct lbrsnap_raw_event *r, __u64 time, __u32 flags)
{
	r->time = time;
	r->flags = flags;
	describe_task(r);
}

#endif /* __LBRSNAP_BPF_SNAPSHOT_H */
