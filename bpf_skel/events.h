/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Pending events. Deep tracing takes a snapshot wherever a function returns an error or logs a
 * message, but most such errors are handled and never reach the program. So these events wait in a
 * small ring, and go to the recorder only if their system call then fails:
 *
 *	lookup_fast() = -ECHILD		pending
 *	step_into() = -ENOENT		pending
 *	openat() = -ENOENT		the delivery, which flushes both
 *
 * A task has a ring to itself from its call's first event to that call's end. A task that exits or
 * sleeps may never give it back, so when none is free, the oldest is taken over. A program locks a
 * ring and then checks whose it is. Nobody waits for the lock: a task that cannot have its ring
 * goes without, and its delivery is marked as incomplete.
 */
#ifndef __LBRSNAP_BPF_EVENTS_H
#define __LBRSNAP_BPF_EVENTS_H

#include "context.h"
#include "kernel_types.h"
#include "lbrsnap_data.h"
#include "snapshot.h"
#include "tasks.h"

/* How many rings a task looks at, for one that is free or else the oldest. */
#define RINGS_TRIED	8

struct pending_event {
	struct lbrsnap_raw_event raw;
	union lbrsnap_payload payload;
};

struct event_ring {
	__u64 locked_by;	/* a task, or 0 */
	__u64 claimed_at;	/* a time, or 0 while it is free */
	__u64 log;		/* the first argument of the call that last logged */
	__u64 fs_text;		/* where logfc() will put its text's address, or 0 */
	__u64 old_fs_text;	/* what was at @fs_text before */
	__u64 last_origin;	/* with its link's turn in the lowest bit */
	__u32 owner;
	__u32 nr;		/* in all; the ring holds the last LBRSNAP_EVENTS */
	__u32 awaits_text;	/* 1 more than the slot of the log call's event, or 0 */
	__u32 nr_logs;		/* log events since the last error */
	struct pending_event events[LBRSNAP_EVENTS];
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__uint(value_size, sizeof(struct event_ring));
} event_rings SEC(".maps");

/* The system call that a task is in, by its thread id. */
static struct open_call {
	__u64 since;		/* when the previous one ended */
	__u64 digest;		/* of its events so far; see floods.h */
	__u32 owner;
	__u16 ring;		/* 1 more than its number, or 0 before the first event */
	__u16 has_lost;
	__u32 nr_switches;	/* the task's context switches at @since */
	__u32 turns_seen;	/* as bits: the programs on trampolines that have run in it */
} open_calls[LBRSNAP_OPEN_CALLS];

static __u32 next_ring;

/* The thread's id. The idle tasks all have 0, so they are told apart by their CPUs. */
static __always_inline __u32 current_owner(void)
{
	return (__u32)bpf_get_current_pid_tgid() ?: PID_LIMIT + bpf_get_smp_processor_id();
}

static __always_inline struct open_call *call_of(__u32 owner)
{
	return &open_calls[owner % LBRSNAP_OPEN_CALLS];
}

/* Is the start of each system call noted? Probes need that too, to keep calls' failures apart. */
static __always_inline bool notes_calls(void)
{
	return setup.deep || (setup.use_probes && setup.evidence);
}

/* When the task's current system call began, or 0 if that is not known. */
static __always_inline __u64 call_began_at(__u32 owner)
{
	return call_of(owner)->owner == owner ? call_of(owner)->since : 0;
}

static __always_inline __u32 count_switches(void)
{
	struct task_struct___lbrsnap *task = (void *)bpf_get_current_task_btf();

	return task->nvcsw + task->nivcsw;
}

static __always_inline void begin_call(struct open_call *call, __u32 owner)
{
	*call = (struct open_call){
		.since = bpf_ktime_get_ns(), .owner = owner, .nr_switches = count_switches(),
	};
}

static __always_inline struct event_ring *lock_ring(__u32 number)
{
	struct event_ring *ring = bpf_map_lookup_elem(&event_rings, &number);

	if (!ring || __sync_val_compare_and_swap(&ring->locked_by, 0, current_owner()))
		return NULL;
	return ring;
}

static __always_inline void unlock_ring(struct event_ring *ring)
{
	__sync_lock_test_and_set(&ring->locked_by, 0);
}

/* Returns @owner's ring, locked. NULL if it has no events, or has lost its ring. */
static __always_inline struct event_ring *lock_ring_of(__u32 owner)
{
	const struct open_call *call = call_of(owner);
	struct event_ring *ring = NULL;

	if (call->owner == owner && call->ring)
		ring = lock_ring(call->ring - 1);
	if (!ring || ring->owner == owner)
		return ring;
	unlock_ring(ring);
	return NULL;
}

/* A ring's claim time, with its number in the low bits. A free ring has the least key. */
static __always_inline __u64 key_of_ring(__u32 turn)
{
	__u32 number = turn % setup.nr_event_rings;
	const struct event_ring *ring = bpf_map_lookup_elem(&event_rings, &number);
	__u64 key = ring ? ring->claimed_at / LBRSNAP_EVENT_RINGS : -1;

	return key * LBRSNAP_EVENT_RINGS + number;
}

struct ring_choice {
	__u64 least_key;
	__u32 first;
};

static long try_next_ring(__u64 index, struct ring_choice *choice)
{
	__u64 key = key_of_ring(choice->first + 1 + index);

	if (key < choice->least_key)
		choice->least_key = key;
	return choice->least_key < LBRSNAP_EVENT_RINGS;
}

/* Returns the key of a free ring, or else of the oldest. */
static __always_inline __u64 choose_ring(void)
{
	struct ring_choice choice = { .first = __sync_fetch_and_add(&next_ring, 1) };

	choice.least_key = key_of_ring(choice.first);
	if (choice.least_key >= LBRSNAP_EVENT_RINGS)
		bpf_loop(RINGS_TRIED - 1, try_next_ring, &choice, 0);
	return choice.least_key;
}

/* Choose a ring and return it locked. NULL if another task has claimed it meanwhile. */
static __always_inline struct event_ring *lock_chosen(struct open_call *call)
{
	__u64 key = choose_ring();
	struct event_ring *ring = lock_ring(key % LBRSNAP_EVENT_RINGS);

	if (!ring)
		return NULL;
	if (ring->claimed_at / LBRSNAP_EVENT_RINGS != key / LBRSNAP_EVENT_RINGS) {
		unlock_ring(ring);
		return NULL;
	}
	call->ring = key % LBRSNAP_EVENT_RINGS + 1;
	return ring;
}

/* Is this an interrupt, that has landed on a program which is using the task's ring? */
static __always_inline bool interrupts_own_use(const struct open_call *call, __u32 owner)
{
	__u32 number = call->ring - 1;
	const struct event_ring *ring = bpf_map_lookup_elem(&event_rings, &number);

	return ring && ring->locked_by == owner;
}

/* The current task's ring, locked, for another event. NULL if that event is lost. */
static __always_inline struct event_ring *claim_ring(void)
{
	__u32 owner = current_owner();
	struct event_ring *ring = lock_ring_of(owner);
	struct open_call *call = call_of(owner);

	if (ring)
		return ring;
	/* What fails in an interrupt is no part of the task's call. */
	if (interrupts_own_use(call, owner))
		return NULL;
	/* Nobody saw this call begin, or another task has used its slot since. */
	if (call->owner != owner) {
		begin_call(call, owner);
		call->has_lost = true;
	}
	call->has_lost |= lose_if(call->ring != 0, cpu_group(), LBRSNAP_LOST_EVENTS);
	ring = lock_chosen(call) ?: lock_chosen(call);
	if (!ring) {
		call->has_lost = lose_if(1, cpu_group(), LBRSNAP_LOST_EVENTS);
		return NULL;
	}
	ring->owner = owner;
	ring->claimed_at = bpf_ktime_get_ns();
	ring->nr = 0;
	ring->nr_logs = 0;
	ring->awaits_text = 0;
	ring->fs_text = 0;
	ring->last_origin = 0;
	return ring;
}

/* A system call has ended, so its pending events can explain nothing more. */
static __always_inline void end_call(void)
{
	__u32 owner = current_owner();
	struct event_ring *ring = lock_ring_of(owner);

	if (ring) {
		ring->owner = 0;
		ring->claimed_at = 0;
		unlock_ring(ring);
	}
	begin_call(call_of(owner), owner);
}

static __always_inline void await_fs_text(struct event_ring *ring)
{
	struct fc_log___lbrsnap *log = (void *)ring->log;

	ring->fs_text = (__u64)log->buffer + (BPF_CORE_READ(log, head) & 7) * sizeof(char *);
	ring->old_fs_text = read_word(ring->fs_text);
}

/*
 * Read the text that logfc() has formatted since its event. This waits for the next event, as a
 * second link on logfc()'s exit would make ftrace search its list at the entry, which fills the
 * LBR.
 */
static __always_inline void collect_fs_text(struct event_ring *ring)
{
	__u32 slot = (ring->awaits_text - 1) % LBRSNAP_EVENTS;
	__u64 text = ring->fs_text ? read_word(ring->fs_text) : 0;

	if (!text || text == ring->old_fs_text)
		return;
	/* A letter for the level and a space come first. */
	bpf_probe_read_kernel_str(ring->events[slot].payload.text, LBRSNAP_TEXT, (char *)text + 2);
	ring->awaits_text = 0;
	ring->fs_text = 0;
}

struct event_copy {
	const struct event_ring *ring;
	__u64 since, time;
	bool has_no_room;
};

static long copy_event(__u64 index, struct event_copy *copy)
{
	const struct pending_event *event = &copy->ring->events[index % LBRSNAP_EVENTS];
	struct lbrsnap_raw_event *r;

	if (event->raw.time < copy->since)
		return 0;
	r = reserve_event(own_ring());
	if (!r) {
		copy->has_no_room = true;
		return 1;
	}
	bpf_probe_read_kernel(r, sizeof(*event), event);
	r->key = copy->time;
	r->cpu = bpf_get_smp_processor_id();
	bpf_ringbuf_submit(r, BPF_RB_NO_WAKEUP);
	return 0;
}

/* Send the ring's events, keyed by the delivery's @time and CPU. False if any is missing. */
static __always_inline bool copy_events(struct event_ring *ring, __u64 since, __u64 time)
{
	struct event_copy copy = { .ring = ring, .since = since, .time = time };
	__u32 nr = ring->nr;

	collect_fs_text(ring);
	bpf_loop(nr < LBRSNAP_EVENTS ? nr : LBRSNAP_EVENTS, copy_event, &copy, 0);
	return !copy.has_no_room && nr <= LBRSNAP_EVENTS;
}

/*
 * Flags for the hook programs that cannot have been skipped in this call. A program is skipped on a
 * CPU while a task there is preempted within it (preempt.h). If this task has not been switched
 * out, that state cannot have changed, so a program that ran once in the call ran every time.
 */
static __always_inline __u16 never_skipped_flags(void)
{
	const struct open_call *call = call_of(current_owner());

	if (call->owner != current_owner() || call->nr_switches != count_switches())
		return 0;
	return (call->turns_seen & 3) * LBRSNAP_TURN_RAN;
}

/* Pass on the events of @owner from @since on, for the delivery at @time. Returns its flags. */
static __always_inline __u16 flush_events(__u32 owner, __u64 *since, __u64 time)
{
	const struct open_call *call = call_of(owner);
	struct event_ring *ring;
	bool is_whole = false;

	if (call->owner != owner)
		return LBRSNAP_INCOMPLETE;
	if (*since < call->since)
		*since = call->since;
	if (!call->ring)
		return call->has_lost * LBRSNAP_INCOMPLETE;
	ring = lock_ring_of(owner);
	if (ring) {
		is_whole = copy_events(ring, *since, time);
		unlock_ring(ring);
	}
	return (lose_if(!is_whole, cpu_group(), LBRSNAP_LOST_EVENTS) | call->has_lost) *
	       LBRSNAP_INCOMPLETE;
}

#endif /* __LBRSNAP_BPF_EVENTS_H */
