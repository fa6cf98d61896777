// SPDX-License-Identifier: GPL-2.0
/*
 * Every taken branch between the traced function and bpf_get_branch_snapshot()
 * pushes one of the function's own out of the record. So until the snapshot,
 * tests are arithmetic, and each "if" falls through for a call that is wanted.
 * An "if" on setup or point costs nothing: the verifier settles it.
 *
 * libbpf loads take_snapshot() and on_entry() only as inactive templates. The
 * recorder loads a copy for each target, with a .rodata.point of its own.
 */
#include "vmlinux.h"
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include "kernel_types.h"
#include "lbrsnap_data.h"

#define ENOENT		2
#define NR_RT_SIGRETURN	15
#define NR_SCRATCH	256
#define NR_FAILURES	512
#define WAKEUP_WINDOW	8

const volatile struct lbrsnap_setup setup;
const volatile struct lbrsnap_point point SEC(".rodata.point");

/* The verifier allows little arithmetic on a pointer, and any on what was read back from a map. */
static __always_inline __u64 as_number(const void *pointer)
{
	__u64 number;

	bpf_probe_read_kernel(&number, sizeof(number), &pointer);
	return number;
}

#include "args.h"
#include "probes.h"
#include "tasks.h"

/* Shared with the recorder. */
__u32 running;
__s64 rate_budget, count_budget;
__u64 our_filter;			/* the driver's br_sel when our event is in charge */
__u64 losses[LBRSNAP_LOST__NR];
__u8 text_chunk[LBRSNAP_TEXT_CHUNK];

extern const struct cpu_hw_events cpu_hw_events __ksym __weak;

struct scratch {
	struct lbrsnap_branch branches[LBRSNAP_BRANCHES];
	__u64 words[LBRSNAP_WORDS + 1];
	__u64 results, key, duration, busy;
	__u32 nr, flags;
};

/* Claimed one at a time, so that nested and concurrent hits never share one. */
static struct scratch scratches[NR_SCRATCH];
static __u64 next_scratch;

/* A thread's last failure that its callers have not yet returned from. */
static struct failure {
	__u64 frames[LBRSNAP_FRAMES];
	__u64 frame;
	__s64 retval;
	__u32 tid;
} failures[NR_FAILURES];

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4096);
} records SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1);
	__type(key, __u64);		/* the trampoline's frame, which entry and exit share */
	__type(value, __u64);
} entry_times SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, __u64);
	__type(value, struct lbrsnap_repeats);
} repeats SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_CGROUP_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u32);
} cgroups SEC(".maps");

static __always_inline __u64 is_zero(__u64 x)
{
	__u64 negated = -x;

	/* Or the compiler would see what this is, and make it a branch. */
	barrier_var(negated);
	x = (x | negated) >> 63;
	barrier_var(x);
	return x ^ 1;
}

/* @lost is 0 or 1. Counting it either way leaves the caller no block to jump over. */
static __always_inline __u64 lose_if(__u64 lost, enum lbrsnap_loss how)
{
	__sync_fetch_and_add(&losses[how], lost);
	return lost;
}

/* Only the wanted tasks' calls may use up the rate. */
static __always_inline bool filters_late(void)
{
	return point.late_filters & ~setup.rate_limited;
}

static __always_inline __s64 read_retval(void *ctx)
{
	__u64 raw = 0;

	if (likely(point.has_retval))
		bpf_get_func_ret(ctx, &raw);
	raw <<= point.retval_shift;
	return likely(point.retval_signed) ? (__s64)raw >> point.retval_shift :
					     raw >> point.retval_shift;
}

static __always_inline __u64 retval_wanted(__s64 retval)
{
	__u64 error = -retval, small = is_zero(error >> 12), wanted;

	wanted = small & (point.errnos[error / 64 % 64] >> error % 64);
	if (likely(point.successes))
		wanted |= (small ^ 1) | is_zero(error);
#pragma unroll
	for (int i = 0; i < LBRSNAP_RETVALS; i++) {
		if (likely(i < point.nr_retvals))
			wanted |= is_zero(retval ^ point.retvals[i]);
	}
	return wanted;
}

static __always_inline __u64 task_wanted(void)
{
	__u64 wanted = task_bit(bpf_get_current_pid_tgid()) ^ setup.tasks_excluded;
	struct task_struct___lbrsnap *task;

	if (likely(setup.by_cpu)) {
		__u32 cpu = bpf_get_smp_processor_id();

		wanted &= setup.cpus[cpu / 64 % (LBRSNAP_CPUS / 64)] >> cpu % 64;
	}
	if (likely(setup.nr_comms)) {
		__u64 *comm, named = 0, low, high, end;

		task = (void *)bpf_get_current_task_btf();
		comm = (__u64 *)task->comm;
		low = comm[0];
		high = comm[1];
		barrier_var(low);
#pragma unroll
		for (int i = 0; i < LBRSNAP_COMMS; i++) {
			end = (low ^ setup.comms[i][0]) | (high ^ setup.comms[i][1]);
			named |= is_zero(end);
		}
		wanted &= named;
	}
	if (likely(setup.by_uid)) {
		task = (void *)bpf_get_current_task_btf();
		wanted &= is_zero(task->cred->uid.val ^ setup.uid);
	}
	if (likely(setup.by_cgroup))
		wanted &= is_zero(bpf_current_task_under_cgroup(&cgroups, 0) - 1);
	return wanted;
}

/* The helper says how deep the hardware is, and succeeds with old data. The driver knows more. */
static __always_inline void validate(struct scratch *s, long size, bool ask_driver)
{
	const struct cpu_hw_events *cpuc;

	s->nr = size > 0 ? (__u64)size / sizeof(s->branches[0]) : 0;
	s->flags = size < 0 ? LBRSNAP_NO_RECORD : 0;
	if (!ask_driver || !&cpu_hw_events)
		return;
	cpuc = bpf_this_cpu_ptr(&cpu_hw_events);
	/* A kernel that counts properly says -ENOENT for a record that is merely empty. */
	if (size == -ENOENT)
		s->flags = 0;
	if (cpuc->lbr_users == 1)
		s->flags |= LBRSNAP_ALONE;
	if (!cpuc->lbr_users)
		s->flags |= LBRSNAP_NO_RECORD;
	else if (cpuc->br_sel != our_filter)
		s->flags |= LBRSNAP_FOREIGN;
	if (!point.snapshot_flags && cpuc->lbr_stack.nr < s->nr)
		s->nr = cpuc->lbr_stack.nr;
}

static __always_inline bool took_long_enough(struct scratch *s, __u64 frame)
{
	__u64 *start = bpf_map_lookup_elem(&entry_times, &frame);

	s->duration = start ? bpf_ktime_get_ns() - *start : 0;
	return s->duration >= setup.min_latency;
}

/* Take this call out of a failure's call chain, if it is there: a later call is not its caller. */
static __always_inline bool cross_out(struct failure *failure)
{
	for (int i = 0; i < LBRSNAP_FRAMES; i++) {
		if (failure->frames[i] == point.hook_return) {
			failure->frames[i] = 0;
			return true;
		}
	}
	return false;
}

/* Did a target further down this very call fail in the same way? Its snapshot is the good one. */
static __always_inline bool failed_below(__u64 frame, __s64 retval)
{
	__u32 tid = bpf_get_current_pid_tgid();
	struct failure *last = &failures[tid % NR_FAILURES];

	return last->tid == tid && last->frame < frame && last->retval == retval && retval &&
	       cross_out(last);
}

static __always_inline void remember_failure(void *ctx, __u64 frame, __s64 retval)
{
	__u32 tid = bpf_get_current_pid_tgid();
	struct failure *last = &failures[tid % NR_FAILURES];

	bpf_get_stack(ctx, last->frames, sizeof(last->frames), 0);
	cross_out(last);
	last->frame = frame;
	last->retval = retval;
	last->tid = tid;
}

/* A caller that returns otherwise has dealt with the failure below it. */
static __always_inline void forget_failure(void *ctx)
{
	__u32 tid = bpf_get_current_pid_tgid();
	struct failure *last = &failures[tid % NR_FAILURES];

	/* Not as_number(): its helper's branches would land in the record of a traced caller. */
	if (last->tid == tid && (void *)last->frame < ctx)
		last->tid = 0;
}

static __always_inline __u64 mix(__u64 hash, __u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 29;
}

static __always_inline __u64 path_key(struct scratch *s, struct lbrsnap_hits *hits, __s64 retval,
				      __s32 syscall)
{
	__u64 key =
		mix(mix(point.id, retval), bpf_get_current_pid_tgid() >> 32 << 32 | (__u32)syscall);

	for (__u64 i = 0; setup.use_lbr && i < LBRSNAP_BRANCHES; i++)
		key = mix(key, s->branches[i].from & -((i - s->nr) >> 63));
	for (int i = 0; hits && i < LBRSNAP_HITS; i++)
		key = mix(key, hits->ring[i].ip ? *(__u64 *)&hits->ring[i] & ~(0x14ULL << 32) : 0);
	return mix(key, s->flags) | 1;
}

/* NULL if the table is full, and then the snapshot is simply stored. */
static __always_inline struct lbrsnap_repeats *repeats_of(__u64 key)
{
	struct lbrsnap_repeats none = {}, *found = bpf_map_lookup_elem(&repeats, &key);

	if (found)
		return found;
	bpf_map_update_elem(&repeats, &key, &none, BPF_NOEXIST);
	return bpf_map_lookup_elem(&repeats, &key);
}

static __always_inline __u16 frames_in(long size)
{
	long failed = size >> 63;

	barrier_var(failed);
	return (__u64)(size & ~failed) / sizeof(__u64);
}

static __always_inline void describe_task(struct lbrsnap_record *r)
{
	struct task_struct___lbrsnap *task = (void *)bpf_get_current_task_btf();
	__u64 ids = bpf_get_current_pid_tgid();

	r->tid = ids;
	r->pid = ids >> 32;
	if (pid_level) {
		r->tid = visible_id(task);
		r->pid = visible_id(BPF_CORE_READ(task, group_leader));
	}
	r->cpu = bpf_get_smp_processor_id();
	((__u64 *)r->comm)[0] = ((__u64 *)task->comm)[0];
	((__u64 *)r->comm)[1] = ((__u64 *)task->comm)[1];
}

/*
 * A wake-up costs an interrupt, and the recorder looks by itself several times a
 * second. So wake it only as the ring fills past each mark. The window is several
 * records wide, since other CPUs may be adding theirs.
 */
static __always_inline __u64 wakeup_flag(void)
{
	__u64 waiting = bpf_ringbuf_query(&records, BPF_RB_AVAIL_DATA) + setup.record_size;

	return waiting >= setup.wakeup_size &&
	       waiting % setup.wakeup_size < WAKEUP_WINDOW * setup.record_size ?
	       BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP;
}

/*
 * The call chain is taken last. The next snapshot may still hold what ran here,
 * and the driver takes twice as long over a branch in BPF code as over another.
 */
static __always_inline bool store(void *ctx, struct scratch *s, struct lbrsnap_hits *hits,
				  __s64 retval, __s32 syscall, __u64 frame)
{
	__u64 time = bpf_ktime_get_ns(), wakeup = wakeup_flag();
	struct lbrsnap_record *r = bpf_ringbuf_reserve(&records, setup.record_size, 0);

	if (!r)
		return false;
	r->time = time;
	r->retval = retval;
	r->duration = s->duration;
	r->key = s->key;
	r->id = point.id;
	r->syscall = syscall;
	r->frame = frame;
	r->flags = s->flags;
	r->nr_branches = s->nr;
	describe_task(r);
	if (setup.use_lbr)
		__builtin_memcpy(r->branches, s->branches, sizeof(r->branches));

	r->nr_user = 0;
	if (setup.user_at)
		r->nr_user = frames_in(bpf_get_stack(ctx, (void *)r + setup.user_at,
						     sizeof(r->frames), BPF_F_USER_STACK));
	if (setup.args_at)
		store_args((void *)r + setup.args_at, s->words);
	if (setup.hits_at)
		bpf_probe_read_kernel((void *)r + setup.hits_at, sizeof(*hits), hits);

	r->nr_frames = frames_in(bpf_get_stack(ctx, r->frames, sizeof(r->frames), 0));
	bpf_ringbuf_submit(r, wakeup);
	return true;
}

/* All that follows the snapshot, where branches are free. */
static __always_inline void finish(void *ctx, struct scratch *s, __s64 retval)
{
	struct lbrsnap_repeats *seen = NULL;
	struct lbrsnap_hits *hits = NULL;
	__u64 frame = 0;
	__s32 syscall = -1;

	if (filters_late() && !task_wanted())
		return;
	if (point.any_syscall)
		syscall = ((__u64 *)ctx)[1];
	/* Its result is the interrupted code's register, and no failure of its own. */
	if (syscall == NR_RT_SIGRETURN && !point.successes)
		return;
	if (setup.nested || setup.min_latency || setup.use_probes)
		frame = as_number(ctx);
	s->key = 0;
	s->duration = 0;
	if (setup.min_latency && !took_long_enough(s, frame))
		return;
	if (setup.args_at || point.filter.nr_tests)
		read_words(ctx, retval, s->words);
	if (point.filter.nr_tests && !args_wanted(s->words, &s->results))
		return;
	if (setup.nested && point.at_exit && (__u64)-retval < 4096) {
		if (failed_below(frame, retval))
			return;
		remember_failure(ctx, frame, retval);
	}
	if (setup.count_limited && __sync_fetch_and_add(&count_budget, -1) <= 0)
		return;

	if (setup.use_probes)
		hits = ring_of(frame);
	if (setup.summary) {
		s->key = path_key(s, hits, retval, syscall);
		seen = repeats_of(s->key);
	}
	if (seen && seen->stored >= LBRSNAP_EXAMPLES)
		__sync_fetch_and_add(&seen->count, 1);
	else if (!store(ctx, s, hits, retval, syscall, frame))
		lose_if(1, LBRSNAP_LOST_RING_FULL);
	else if (seen)
		__sync_fetch_and_add(&seen->stored, 1);
}

/* False if the return value is not one that is wanted. */
static __always_inline bool consider(void *ctx, bool ask_driver)
{
	__s64 retval = read_retval(ctx);
	struct scratch *s;
	__u64 wanted;
	long size = 0;

	if (likely(point.errors_only) && unlikely((__u64)retval < (__u64)-4095))
		return false;
	if (unlikely(!retval_wanted(retval)))
		return false;
	wanted = running;
	if (likely(!filters_late()))
		wanted &= task_wanted();
	if (unlikely(!wanted))
		return true;

	if (likely(setup.rate_limited)) {
		__u64 over = (__u64)(__sync_fetch_and_add(&rate_budget, -1) - 1) >> 63;

		barrier_var(over);
		if (unlikely(lose_if(over, LBRSNAP_LOST_RATE)))
			return true;
	}
	s = &scratches[__sync_fetch_and_add(&next_scratch, 1) % NR_SCRATCH];
	if (unlikely(lose_if(__sync_lock_test_and_set(&s->busy, 1), LBRSNAP_LOST_BUSY)))
		return true;
	if (likely(setup.use_lbr))
		size = bpf_get_branch_snapshot(s->branches, sizeof(s->branches),
					       point.snapshot_flags);

	s->nr = 0;
	s->flags = 0;
	if (setup.use_lbr)
		validate(s, size, ask_driver);
	finish(ctx, s, retval);
	__sync_lock_test_and_set(&s->busy, 0);
	return true;
}

static __always_inline int on_target(void *ctx, bool ask_driver)
{
	__u64 raw = 0;

	/* The way of nearly every call, with as few constants to load as can be. */
	if (likely(point.least_error)) {
		bpf_get_func_ret(ctx, &raw);
		if (unlikely(raw << point.retval_shift < point.least_error))
			return 0;
	}
	if (unlikely(!point.active))
		return 0;
	if (!consider(ctx, ask_driver) && setup.nested && point.at_exit)
		forget_failure(ctx);
	if (setup.use_probes)
		close_ring(as_number(ctx));
	return 0;
}

SEC("raw_tp")
int take_snapshot(void *ctx)
{
	return on_target(ctx, true);
}

/* Without CONFIG_KALLSYMS_ALL, a program that so much as names the driver's state is refused. */
SEC("raw_tp")
int take_plain_snapshot(void *ctx)
{
	return on_target(ctx, false);
}

/* Attached only for --min-latency and for the probe engine. */
SEC("raw_tp")
int on_entry(void *ctx)
{
	__u64 frame, now;

	if (!point.active || !running || !task_wanted())
		return 0;
	frame = as_number(ctx);
	if (setup.use_probes)
		open_ring(frame);
	if (setup.min_latency) {
		now = bpf_ktime_get_ns();
		bpf_map_update_elem(&entry_times, &frame, &now, BPF_ANY);
	}
	return 0;
}

/* Run by the recorder: how does the driver spell our filter? */
SEC("raw_tp")
int learn_filter(void *ctx)
{
	const struct cpu_hw_events *cpuc;

	if (&cpu_hw_events) {
		cpuc = bpf_this_cpu_ptr(&cpu_hw_events);
		our_filter = cpuc->br_sel;
	}
	return 0;
}

/* Run by the recorder: does the helper work? */
SEC("raw_tp")
int try_snapshot(void *ctx)
{
	if (!setup.use_lbr)
		return 0;
	return bpf_get_branch_snapshot(text_chunk, sizeof(scratches[0].branches),
				       point.snapshot_flags);
}

/* Run by the recorder, with an address and a size. It works where there is no /proc/kcore. */
SEC("raw_tp")
int read_text(__u64 *args)
{
	__u64 size = args[1];

	barrier_var(size);
	return size <= sizeof(text_chunk) ?
	       bpf_probe_read_kernel(text_chunk, size, (void *)args[0]) : -1;
}

char LICENSE[] SEC("license") = "GPL";
