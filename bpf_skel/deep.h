/* SPDX-License-Identifier: GPL-2.0 */
/* The programs at deep tracing's hooks. They make pending events; see events.h. */
#ifndef __LBRSNAP_BPF_DEEP_H
#define __LBRSNAP_BPF_DEEP_H

#include "context.h"
#include "events.h"
#include "floods.h"
#include "kernel_types.h"
#include "lbrsnap_data.h"
#include "lookup.h"
#include "preempt.h"
#include "snapshot.h"
#include "tasks.h"

/* Only so many log events in a row stay, or the BPF verifier's log would push out every error. */
#define MAX_LOGS_IN_A_ROW	16

/* For the governor: how often other processes have returned from each hooked function. */
struct hit_counts {
	__u16 of[4];
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct hit_counts);
} hook_hits SEC(".maps");

/* Which io_uring worker took up a request, and when. */
struct worker {
	__u64 since;
	__u32 owner;
};

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1);
	__type(key, __u64);
	__type(value, struct worker);
} workers SEC(".maps");

/* A long run of log events reuses its own slots. The recorder sorts events by time again. */
static __always_inline __u32 next_slot(struct event_ring *ring)
{
	__u32 nr_logs = ring->nr_logs;

	if (point.job == LBRSNAP_JOB_ORIGIN || point.job == LBRSNAP_JOB_HANDOVER) {
		ring->nr_logs = 0;
		return __sync_fetch_and_add(&ring->nr, 1);
	}
	ring->nr_logs++;
	if (nr_logs < MAX_LOGS_IN_A_ROW)
		return __sync_fetch_and_add(&ring->nr, 1);
	return ring->nr - MAX_LOGS_IN_A_ROW + nr_logs % MAX_LOGS_IN_A_ROW;
}

/*
 * While a link is being replaced, both the old and the new one see each return, with different
 * turns. Keep the first event, whose branch stack has fewer of our own entries.
 */
static __always_inline bool is_duplicate(void *ctx, struct event_ring *ring)
{
	__u64 origin = bpf_get_func_ip(ctx) << 1 | point.turn;
	bool is_second = ring->last_origin == (origin ^ 1);

	ring->last_origin = is_second ? 0 : origin;
	return is_second;
}

static __always_inline void add_event(void *ctx, struct event_ring *ring, const struct scratch *s,
				      __s64 retval)
{
	struct pending_event *event;
	__u32 slot;

	if (point.job == LBRSNAP_JOB_ORIGIN && is_duplicate(ctx, ring))
		return;
	collect_fs_text(ring);
	slot = next_slot(ring);
	barrier_var(slot);
	slot %= LBRSNAP_EVENTS;
	event = &ring->events[slot];
	fill(ctx, &event->raw, s, bpf_ktime_get_ns(), retval);
	event->raw.flags |= LBRSNAP_PENDING;
	event->payload.text[0] = '\0';
	if (point.job == LBRSNAP_JOB_ORIGIN && setup.args_at)
		note_lookup(&event->payload.lookup);
	if (point.job == LBRSNAP_JOB_EXTACK)
		bpf_probe_read_kernel_str(event->payload.text, sizeof(event->payload.text),
					  (void *)read_arg(ctx, 0));
	if (point.job == LBRSNAP_JOB_LOG || point.job == LBRSNAP_JOB_FS_LOG) {
		ring->log = read_arg(ctx, 0);
		ring->awaits_text = slot + 1;
		ring->fs_text = 0;
	}
	if (point.job == LBRSNAP_JOB_FS_LOG && ring->log)
		await_fs_text(ring);
	fill_chain(ctx, &event->raw);
}

/* @hit is 0 or 1. Counts may lose the odd update, which is cheaper than a lock. */
static __always_inline void count_hit(void *ctx, __u64 hit)
{
	__u32 slot = LBRSNAP_HIT_SLOT(bpf_get_func_ip(ctx)), key = slot / 4;
	struct hit_counts *counts = bpf_map_lookup_elem(&hook_hits, &key);
	__u16 *count;

	if (unlikely(!counts))
		return;
	count = &counts->of[slot % 4];
	*count += hit & (*count >> 15 ^ 1);
}

/*
 * 1 in the recorder, and in its child until that has become the command. The child's exec unmaps
 * its copy of the recorder's memory, page by page, and would look like a busy process. This takes
 * no branch.
 */
static __always_inline __u64 is_ours(void)
{
	__u32 pid = current_pid();

	return is_zero(pid ^ recorder_pid) | (is_zero(pid ^ command_pid) & ~is_zero(pid));
}

/* As current_owner(), but without a branch. */
static __always_inline __u32 owner_before_snapshot(void)
{
	__u32 tid = bpf_get_current_pid_tgid();

	return tid + is_zero(tid) * (PID_LIMIT + bpf_get_smp_processor_id());
}

static __always_inline void snapshot_event(void *ctx, bool ask_driver, __u64 result)
{
	__u64 group = cpu_group();
	struct scratch *s = next_scratch(group);
	__u64 lost = lose_if(__sync_lock_test_and_set(&s->busy, 1), group, LBRSNAP_LOST_EVENTS);
	struct event_ring *ring;

	call_of(owner_before_snapshot())->has_lost |= lost;
	if (unlikely(lost))
		return;
	take_branches(s, ask_driver);
	if (point.job == LBRSNAP_JOB_HANDOVER)
		result = -(__s64)(__s32)read_arg(ctx, 1);
	ring = claim_ring();
	if (ring) {
		add_event(ctx, ring, s, result);
		unlock_ring(ring);
	}
	if (setup.counts_floods && point.job != LBRSNAP_JOB_HANDOVER)
		note_step(ctx, result);
	__sync_lock_test_and_set(&s->busy, 0);
}

static __always_inline int on_event(void *ctx, bool ask_driver)
{
	__u64 wanted, result = 0;

	if (unlikely(!point.active))
		return 0;
	/* A socket gets its error in an interrupt, whichever task that lands on. */
	wanted = likely(point.job == LBRSNAP_JOB_HANDOVER) ? 1 : task_wanted();
	/* Count other processes' hits. With -a, that is every process but ours. */
	if (likely(point.job == LBRSNAP_JOB_ORIGIN) && likely(setup.governed))
		count_hit(ctx, (is_zero(wanted) | setup.tasks_excluded) & ~is_ours());
	if (unlikely(!wanted))
		return 0;
	if (likely(point.job == LBRSNAP_JOB_ORIGIN)) {
		if (likely(!point.is_kprobe))
			call_of(bpf_get_current_pid_tgid())->turns_seen |= 1 << point.turn;
		/* The recorder knows the return type, and drops what only looks like an errno. */
		result = read_result(ctx);
		if (unlikely((__u32)result < (__u32)-4095))
			return 0;
		if (likely(setup.counts_floods) && unlikely(is_flooding()) &&
		    skip_step(bpf_get_func_ip(ctx), result))
			return 0;
	}
	if (unlikely(!running))
		return 0;
	hold_cpu();
	snapshot_event(ctx, ask_driver, result);
	release_cpu();
	return 0;
}

/* The kernel has now formatted the message of the last log event, so copy it there. */
static __always_inline void copy_text(void *ctx, struct event_ring *ring)
{
	__u32 slot = (ring->awaits_text - 1) % LBRSNAP_EVENTS;
	__u64 size = LBRSNAP_TEXT;
	const char *text;

	ring->awaits_text = 0;
	if (point.job == LBRSNAP_JOB_PRINTK_TEXT) {
		/* printk() has moved the text over its level prefix, so go by the length. */
		text = (void *)read_arg(ctx, 0);
		size = read_arg(ctx, 1) + 1;
		barrier_var(size);
		if (size > LBRSNAP_TEXT)
			size = LBRSNAP_TEXT;
	} else {
		text = ((struct bpf_verifier_log___lbrsnap *)ring->log)->kbuf;
	}
	bpf_probe_read_kernel_str(ring->events[slot].payload.text, size, text);
}

static __always_inline void add_text(void *ctx)
{
	struct event_ring *ring = lock_ring_of(current_owner());

	if (!ring)
		return;
	if (ring->awaits_text && !ring->fs_text)
		copy_text(ctx, ring);
	unlock_ring(ring);
}

static __always_inline void note_worker(void *ctx)
{
	__u64 request = read_arg(ctx, 0) - bpf_core_field_offset(struct io_kiocb___lbrsnap, work);
	__u32 owner = current_owner();
	struct open_call *call = call_of(owner);
	struct worker worker = {};

	/* A worker ends no system call, and an earlier request may not have been answered yet. */
	if (call->owner != owner || !call->ring)
		begin_call(call, owner);
	worker.since = bpf_ktime_get_ns();
	worker.owner = owner;
	bpf_map_update_elem(&workers, &request, &worker, BPF_ANY);
}

/* For lbr_trial__has_chains(): store the call chain at the first hook that the recorder passes. */
SEC("raw_tp")
int try_chain(void *ctx)
{
	__u64 *frames = (__u64 *)text_chunk, *nr_runs = &frames[LBRSNAP_FRAMES];

	if (point.active && is_recorder() && !(*nr_runs)++)
		bpf_get_stack(ctx, frames, LBRSNAP_FRAMES * sizeof(__u64), 0);
	return 0;
}

/* For engine/sleepers.c: each task's stack, and the return hooks that it holds. */
SEC("iter/task")
int survey_tasks(struct bpf_iter__task___lbrsnap *ctx)
{
	struct task_struct___lbrsnap *task = ctx->task;
	struct lbrsnap_sleeper sleeper = {};

	if (!task)
		return 0;
	if (bpf_core_field_exists(task->rethooks))
		bpf_core_read(&sleeper.rethooks, sizeof(sleeper.rethooks), &task->rethooks);
	bpf_get_task_stack((void *)task, sleeper.frames, sizeof(sleeper.frames), 0);
	bpf_seq_write(ctx->meta->seq, &sleeper, sizeof(sleeper));
	return 0;
}

#endif /* __LBRSNAP_BPF_DEEP_H */
