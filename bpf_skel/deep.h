/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Deep tracing. An event is a snapshot from below a delivery: at the exit of a
 * function that returned an error, or at a call that logs. Events wait in their
 * task's ring, and reach the recorder only if a failure is delivered after them.
 */
#ifndef __LBRSNAP_BPF_DEEP_H
#define __LBRSNAP_BPF_DEEP_H

/* Of log calls in a row, only the newest stay. The verifier's would push out every failure. */
#define MAX_LOGS_IN_A_ROW	16

struct event {
	struct lbrsnap_record record;
	char text[LBRSNAP_TEXT];
};

struct event_ring {
	__u64 since;		/* when the task's previous call ended */
	__u64 log;		/* the first argument of the call that last logged */
	__u32 tid;
	__u32 nr;		/* ever since then: the ring holds the last LBRSNAP_EVENTS */
	__u32 epoch;		/* hooks_epoch at that time */
	__u32 awaits_text;	/* 1 more than the slot of that call's event, or 0 */
	__u32 nr_logs;		/* in a row, since the last failure */
	__u64 fs_text;		/* where a file system context will keep that text, or 0 */
	__u64 old_fs_text;	/* what was there before */
	struct event events[LBRSNAP_EVENTS];
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__uint(value_size, sizeof(struct event_ring));
} event_rings SEC(".maps");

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
	__u32 tid;
};

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1);
	__type(key, __u64);
	__type(value, struct worker);
} workers SEC(".maps");

/* The recorder adds 1 before and 1 after it replaces the hooks. */
__u32 hooks_epoch;

static __always_inline struct event_ring *event_ring_of(__u32 tid)
{
	__u32 slot = tid % LBRSNAP_EVENT_RINGS;

	return bpf_map_lookup_elem(&event_rings, &slot);
}

static __always_inline void empty_ring(struct event_ring *ring, __u32 tid)
{
	ring->since = bpf_ktime_get_ns();
	ring->tid = tid;
	ring->nr = 0;
	ring->nr_logs = 0;
	ring->epoch = hooks_epoch;
	ring->awaits_text = 0;
	ring->fs_text = 0;
}

static __always_inline void await_fs_text(struct event_ring *ring)
{
	struct fc_log___lbrsnap *log = (void *)ring->log;

	ring->fs_text = (__u64)log->buffer + (BPF_CORE_READ(log, head) & 7) * sizeof(char *);
	ring->old_fs_text = read_word(ring->fs_text);
}

/*
 * The text is read at the next event. A second link, on logfc()'s exit, would make
 * ftrace search its list at the entry, and that fills the record.
 */
static __always_inline void collect_fs_text(struct event_ring *ring)
{
	__u32 slot = (ring->awaits_text - 1) % LBRSNAP_EVENTS;
	__u64 text = ring->fs_text ? read_word(ring->fs_text) : 0;

	if (!text || text == ring->old_fs_text)
		return;
	/* A letter for the level and a space come first. */
	bpf_probe_read_kernel_str(ring->events[slot].text, LBRSNAP_TEXT, (char *)text + 2);
	ring->awaits_text = 0;
	ring->fs_text = 0;
}

/* A call has ended, so the events below it can explain nothing more. */
static __always_inline void end_call(void)
{
	__u32 tid = bpf_get_current_pid_tgid();
	struct event_ring *ring = event_ring_of(tid);

	if (ring && (ring->tid == tid || !ring->nr))
		empty_ring(ring, tid);
}

/* Pass on the events of @tid from @since on, for the delivery at @time. Returns its flags. */
static __always_inline __u16 flush_events(__u32 tid, __u64 *since, __u64 time)
{
	struct event_ring *ring = event_ring_of(tid);
	__u32 nr;

	if (!ring || ring->tid != tid)
		return LBRSNAP_INCOMPLETE;
	collect_fs_text(ring);
	nr = ring->nr;
	if (*since < ring->since)
		*since = ring->since;
	for (__u32 i = 0; i < LBRSNAP_EVENTS && i < nr; i++) {
		const struct event *event = &ring->events[i];
		struct lbrsnap_record *r;

		if (event->record.time < *since)
			continue;
		r = reserve_record(own_ring());
		if (!r) {
			lose_if(1, cpu_group(), LBRSNAP_LOST_EVENTS);
			return LBRSNAP_INCOMPLETE;
		}
		bpf_probe_read_kernel(r, sizeof(*event), event);
		r->key = time;
		bpf_ringbuf_submit(r, BPF_RB_NO_WAKEUP);
	}
	if (nr > LBRSNAP_EVENTS) {
		lose_if(1, cpu_group(), LBRSNAP_LOST_EVENTS);
		return LBRSNAP_INCOMPLETE;
	}
	return ring->epoch != hooks_epoch || hooks_epoch & 1 ? LBRSNAP_INCOMPLETE : 0;
}

/* The recorder puts events in order by their times. */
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

static __always_inline void add_event(void *ctx, const struct scratch *s, __s64 retval)
{
	__u32 tid = bpf_get_current_pid_tgid(), slot;
	struct event_ring *ring = event_ring_of(tid);
	struct event *event;

	if (!ring)
		return;
	if (ring->tid != tid) {
		lose_if(ring->nr != 0, cpu_group(), LBRSNAP_LOST_EVENTS);
		empty_ring(ring, tid);
		/* This task's earlier events, if it had any, went the same way. */
		ring->epoch = ~hooks_epoch;
	}
	collect_fs_text(ring);
	slot = next_slot(ring);
	barrier_var(slot);
	slot %= LBRSNAP_EVENTS;
	event = &ring->events[slot];
	fill(ctx, &event->record, s, bpf_ktime_get_ns(), retval);
	event->record.flags |= LBRSNAP_BELOW;
	event->text[0] = '\0';
	if (point.job == LBRSNAP_JOB_ORIGIN && setup.args_at)
		note_lookup((void *)event->text);
	if (point.job == LBRSNAP_JOB_EXTACK)
		bpf_probe_read_kernel_str(event->text, sizeof(event->text),
					  (void *)read_arg(ctx, 0));
	if (point.job == LBRSNAP_JOB_LOG || point.job == LBRSNAP_JOB_FS_LOG) {
		ring->log = read_arg(ctx, 0);
		ring->awaits_text = slot + 1;
		ring->fs_text = 0;
	}
	if (point.job == LBRSNAP_JOB_FS_LOG && ring->log)
		await_fs_text(ring);
	fill_chain(ctx, &event->record);
}

/* Counts may lose the odd update, which is cheaper than a lock. */
static __always_inline void count_hit(void *ctx)
{
	__u32 slot = LBRSNAP_HIT_SLOT(bpf_get_func_ip(ctx)), key = slot / 4;
	struct hit_counts *counts = bpf_map_lookup_elem(&hook_hits, &key);
	__u16 *count;

	if (unlikely(!counts))
		return;
	count = &counts->of[slot % 4];
	*count += *count >> 15 ^ 1;
}

static __always_inline bool is_recorder(void)
{
	return bpf_get_current_pid_tgid() >> 32 == recorder_pid;
}

static __always_inline int on_event(void *ctx, bool ask_driver)
{
	__u64 wanted, group, result = 0;
	struct scratch *s;

	if (unlikely(!point.active))
		return 0;
	/* A socket gets its error in an interrupt, whichever task that lands on. */
	wanted = likely(point.job == LBRSNAP_JOB_HANDOVER) ? 1 : task_wanted();
	if (unlikely(!wanted)) {
		if (point.job == LBRSNAP_JOB_ORIGIN && setup.governed && !is_recorder())
			count_hit(ctx);
		return 0;
	}
	if (likely(point.job == LBRSNAP_JOB_ORIGIN)) {
		/* With the whole machine traced, every process is another. */
		if (likely(setup.governed) && likely(setup.tasks_excluded))
			count_hit(ctx);
		/* The recorder knows the type, and drops what only looks like an error. */
		result = read_result(ctx);
		if (unlikely((__u32)result < (__u32)-4095))
			return 0;
	}
	if (unlikely(!running))
		return 0;

	group = cpu_group();
	s = next_scratch(group);
	if (unlikely(lose_if(__sync_lock_test_and_set(&s->busy, 1), group, LBRSNAP_LOST_EVENTS)))
		return 0;
	take_branches(s, ask_driver);
	if (point.job == LBRSNAP_JOB_HANDOVER)
		result = -(__s64)(__s32)read_arg(ctx, 1);
	add_event(ctx, s, result);
	__sync_lock_test_and_set(&s->busy, 0);
	return 0;
}

/* The kernel has now formatted what the last log event was about to say. */
static __always_inline void add_text(void *ctx)
{
	__u32 tid = bpf_get_current_pid_tgid(), slot;
	struct event_ring *ring = event_ring_of(tid);
	__u64 size = LBRSNAP_TEXT;
	const char *text;

	if (!ring || ring->tid != tid || !ring->awaits_text || ring->fs_text)
		return;
	slot = (ring->awaits_text - 1) % LBRSNAP_EVENTS;
	ring->awaits_text = 0;
	if (point.job == LBRSNAP_JOB_PRINTK_TEXT) {
		/* The level has been cut from its front, so its old end is still behind it. */
		text = (void *)read_arg(ctx, 0);
		size = read_arg(ctx, 1) + 1;
		barrier_var(size);
		if (size > LBRSNAP_TEXT)
			size = LBRSNAP_TEXT;
	} else {
		text = ((struct bpf_verifier_log___lbrsnap *)ring->log)->kbuf;
	}
	bpf_probe_read_kernel_str(ring->events[slot].text, size, text);
}

static __always_inline void note_worker(void *ctx)
{
	__u64 request = read_arg(ctx, 0) - bpf_core_field_offset(struct io_kiocb___lbrsnap, work);
	__u32 tid = bpf_get_current_pid_tgid();
	struct event_ring *ring = event_ring_of(tid);
	struct worker worker = {};

	/* A worker ends no system call, which is when other tasks claim their ring. */
	if (ring && !ring->nr)
		empty_ring(ring, tid);
	worker.since = bpf_ktime_get_ns();
	worker.tid = tid;
	bpf_map_update_elem(&workers, &request, &worker, BPF_ANY);
}

#endif /* __LBRSNAP_BPF_DEEP_H */
