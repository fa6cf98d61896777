// SPDX-License-Identifier: GPL-2.0
/*
 * Every taken branch between the traced function and bpf_get_branch_snapshot()
 * pushes one of the function's own out of the record. So until the snapshot,
 * tests are arithmetic, and each "if" falls through for a call that is wanted.
 * An "if" on setup or point costs nothing: the verifier settles it.
 *
 * libbpf loads the programs that are attached only as inactive templates. The
 * recorder loads a copy for each attachment, with a .rodata.point of its own.
 */
#include "vmlinux.h"
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include "kernel_types.h"
#include "lbrsnap_data.h"
#include "lbrsnap_objects.h"
#include "syscall_numbers.h"

#include "context.h"
#include "preempt.h"
#include "tasks.h"
#include "snapshot.h"
#include "args.h"
#include "namespaces.h"
#include "probes.h"
#include "watch.h"
#include "fields.h"
#include "lookup.h"
#include "events.h"
#include "deep.h"
#include "channels.h"
#include "evidence.h"
#include "processes.h"
#include "flows.h"
#include "daemons.h"
#include "signals.h"
#include "calls.h"
#include "waits.h"
#include "holders.h"
#include "walk.h"
#include "exec.h"
#include "objects.h"
#include "netfilter.h"
#include "packets.h"
#include "nested.h"
#include "summary.h"
#include "queries.h"

#define NR_BPF		321
#define NR_COMPAT_BPF	357
/* As bits, the commands BPF_MAP_*_ELEM, BPF_MAP_GET_NEXT_KEY and BPF_MAP_*_BATCH. */
#define MAP_OPERATIONS	0x0f20001e

/* Shared with the recorder. */
__s64 rate_budget, count_budget;
__u64 nr_module_loads;
__u64 sysctl_written_at;

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1);
	__type(key, __u64);		/* the trampoline's frame, which entry and exit share */
	__type(value, __u64);
} entry_times SEC(".maps");

/* Which template a program is. Each holds only its own code, to load sooner. */
enum template { FOR_TARGETS, FOR_CHANNELS, FOR_DROPS, FOR_SIGNALS };

/* Only the wanted tasks' calls may use up the rate. */
static __always_inline bool filters_late(void)
{
	return point.late_filters & ~setup.rate_limited;
}

/* Nor may packets that are not wanted, and those are only known after the snapshot. */
static __always_inline bool limits_rate_late(void)
{
	/* The tracepoint's own program counts this event. */
	if (point.only_branches)
		return true;
	if (point.job == LBRSNAP_JOB_SIGNAL || setup.slow_calls)
		return true;
	return point.job == LBRSNAP_JOB_DROP &&
	       (setup.story || setup.netns || setup.nr_packet_insns || point.filter.nr_tests);
}

/* The others are about a socket or a task that need not be the current one's. */
static __always_inline bool is_of_current_task(void)
{
	return point.job != LBRSNAP_JOB_SOCKET && point.job != LBRSNAP_JOB_SIGNAL &&
	       !(point.job == LBRSNAP_JOB_DROP && setup.story);
}

static __always_inline __s64 read_retval(void *ctx, enum template template)
{
	__u64 raw = 0;

	if (template == FOR_CHANNELS)
		return channel_error(ctx);
	if (template != FOR_TARGETS)
		return 0;
	if (likely(point.has_retval))
		raw = read_result(ctx);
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

/* A dispatcher is told the number, and a handler is not. */
static __always_inline __s32 syscall_number(void *ctx)
{
	return point.is_multi ? user_reg(REG_ORIG_AX) : read_arg(ctx, 1);
}

static __always_inline bool took_long_enough(struct scratch *s, __u64 frame)
{
	__u64 *start = bpf_map_lookup_elem(&entry_times, &frame);

	s->duration = start ? bpf_ktime_get_ns() - *start : 0;
	return s->duration >= setup.min_latency;
}

/* 1 if a call that is no failure may have timed out or been slow, or else 0. It takes no branch. */
static __always_inline __u64 success_may_have_waited(__s64 retval)
{
	__u64 may = setup.slow_calls;

	if (likely(setup.story))
		may = has_slept_long();
	return may & is_zero(point.job ^ LBRSNAP_JOB_TARGET) & (is_zero((__u64)~retval >> 12) ^ 1);
}

static __always_inline bool has_waited(__s64 retval)
{
	if (point.job != LBRSNAP_JOB_TARGET)
		return false;
	if (setup.slow_calls)
		return (__u64)retval < (__u64)-4095;
	return setup.story && point.any_syscall && gave_up_waiting(retval);
}

/* What a program has found out about the call that it is about to store. */
struct call {
	struct lbrsnap_hits *hits;
	__s64 retval;
	__u64 frame;
	__s32 request;
};

/* A worker's events explain the request that it took up. */
static __always_inline __u16 flush_below(void *ctx, __u64 *since, __u64 time)
{
	__u32 owner = current_owner();

	if (point.job == LBRSNAP_JOB_URING) {
		__u64 request = read_arg(ctx, 1);
		const struct worker *worker = bpf_map_lookup_elem(&workers, &request);

		if (worker) {
			owner = worker->owner;
			*since = worker->since;
			bpf_map_delete_elem(&workers, &request);
		}
	}
	return flush_events(owner, since, time) | (owner == current_owner() ? vouching_flags() : 0);
}

/*
 * bpf() runs a map's operation on elements between bpf_disable_instrumentation() and
 * bpf_enable_instrumentation(), where the kernel skips every program on a kprobe.
 */
static __always_inline bool is_in_map_operation(void)
{
	bool is_compat = user_is_compat();
	__u32 command = is_compat ? user_reg(REG_BX) : user_reg(REG_DI);

	return user_reg(REG_ORIG_AX) == (is_compat ? NR_COMPAT_BPF : NR_BPF) && command < 32 &&
	       MAP_OPERATIONS >> command & 1;
}

/* The socket that a record is about, or NULL. */
static __always_inline struct sock___lbrsnap *socket_in(void *ctx, const struct scratch *s,
							enum template template)
{
	if (template == FOR_DROPS)
		return filter_of(s)->sk;
	if (point.job == LBRSNAP_JOB_SOCKET)
		return (void *)read_arg(ctx, 0);
	if (point.job == LBRSNAP_JOB_SIGNAL || (point.any_syscall && !point.compat))
		return sock_of(file_of(user_reg(REG_DI)));
	return NULL;
}

/* Of signals, only SIGBUS comes of an error. The events of a drop's task are another call's. */
static __always_inline bool has_events_below(void *ctx, enum template template)
{
	if (template == FOR_SIGNALS)
		return read_arg(ctx, 0) == SIGBUS &&
		       (__u64)signal_target(ctx) == bpf_get_current_task();
	return template != FOR_DROPS || !setup.story;
}

/* The walker is too large for the stack, so it borrows the room of the arguments. */
static __always_inline bool add_objects(struct lbrsnap_record *r, const struct scratch *s)
{
	_Static_assert(sizeof(struct walker) <= sizeof(struct lbrsnap_args), "no room to walk in");

	if (point.job != LBRSNAP_JOB_TARGET || !point.from_regs || point.compat ||
	    r->flags & LBRSNAP_WAITED ||
	    !store_objects((void *)r + setup.objects_at, (void *)r + setup.args_at, s->words,
			   r->retval))
		return false;
	r->flags |= LBRSNAP_HAS_OBJECTS;
	return true;
}

/*
 * The call chain is taken last. The next snapshot may still hold what ran here,
 * and the driver takes twice as long over a branch in BPF code as over another.
 */
static __always_inline bool store(void *ctx, struct scratch *s, const struct call *call,
				  enum template template)
{
	__u64 time = bpf_ktime_get_ns(), wakeup, since = 0;
	bool delivers = point.job != LBRSNAP_JOB_ORIGIN;
	struct lbrsnap_record *r;
	char *text;
	void *ring;

	if (setup.deep && delivers && has_events_below(ctx, template))
		s->flags |= flush_below(ctx, &since, time);
	else if (notes_calls() && delivers && has_events_below(ctx, template))
		since = call_began_at(current_owner());
	ring = own_ring();
	r = reserve_record(ring);
	if (!r)
		return false;
	wakeup = wakeup_flag(ring);
	fill(ctx, r, s, time, call->retval);
	r->request = call->request;
	r->frame = call->frame;
	r->since = since;
	if (setup.deep || setup.use_probes)
		r->flags |= is_in_map_operation() * LBRSNAP_IN_MAP_OPERATION;
	if (delivers)
		note_namespaces(&r->namespaces);
	else
		r->flags |= LBRSNAP_BELOW;

	text = (char *)r + setup.text_at;
	if (setup.text_at)
		text[0] = '\0';
	if (setup.evidence && delivers)
		note_failure(r, text, call->request);
	if (point.any_syscall && !point.compat && called_by_loader())
		r->flags |= LBRSNAP_BY_LOADER;
	if (current_daemon())
		r->flags |= LBRSNAP_OF_DAEMON;
	if (setup.flow_at && delivers)
		store_flow(flow_of(r), socket_in(ctx, s, template));
	if (template == FOR_DROPS)
		describe_drop(r, s);
	else if (template == FOR_CHANNELS)
		describe_channel(ctx, r, text);
	else if (template == FOR_SIGNALS)
		describe_signal(ctx, r);
	if (template == FOR_TARGETS && has_waited(call->retval)) {
		r->flags |= LBRSNAP_WAITED;
		store_wait(r);
	}
	if (setup.user_at)
		r->nr_user = frames_in(bpf_get_stack(ctx, (void *)r + setup.user_at,
						     LBRSNAP_FRAMES * sizeof(__u64),
						     BPF_F_USER_STACK));
	/* The recorder is to look for a holder, or at the free space, before the program ends. */
	if (setup.objects_at && template == FOR_TARGETS && add_objects(r, s) &&
	    is_urgent(-call->retval))
		wakeup = BPF_RB_FORCE_WAKEUP;
	if (setup.args_at && template == FOR_TARGETS && delivers)
		store_args((void *)r + setup.args_at, s->words);
	if (setup.fields_at && point.has_fields)
		bpf_probe_read_kernel((void *)r + setup.fields_at, LBRSNAP_FIELDS,
				      (void *)s->words[LBRSNAP_FIELDS_WORD]);
	if (setup.seen_at && delivers)
		store_seen(ctx, (void *)r + setup.seen_at);
	if (point.use_probes)
		bpf_probe_read_kernel((void *)r + setup.hits_at, sizeof(*call->hits), call->hits);
	fill_chain(ctx, r);
	bpf_ringbuf_submit(r, wakeup);
	return true;
}

/* The tests that need memory, and so come after the snapshot. */
static __always_inline bool call_wanted(void *ctx, struct scratch *s, const struct call *call,
					enum template template)
{
	if (point.job == LBRSNAP_JOB_ORIGIN)
		return true;
	if (template == FOR_SIGNALS)
		return signal_wanted(ctx);
	if (setup.tasks_excluded && template == FOR_TARGETS && is_launcher())
		return false;
	if (setup.story && template == FOR_TARGETS && (__u64)call->retval < (__u64)-4095 &&
	    !has_waited(call->retval))
		return false;
	/* A return from a signal handler restores another call's result, and forgets its number. */
	if (point.any_syscall && !point.successes && user_reg(REG_ORIG_AX) == -1)
		return false;
	if (setup.min_latency && !took_long_enough(s, call->frame))
		return false;
	if (setup.args_at || point.filter.nr_tests)
		read_words(ctx, point.has_fields ? fields_address(ctx) : call->retval, s->words);
	if (point.filter.nr_tests && !args_wanted(s->words, &s->results))
		return false;
	if (template == FOR_CHANNELS)
		return true;
	if (template == FOR_DROPS)
		return packet_wanted(ctx, s);
	if (setup.nested && point.at_exit && (__u64)-call->retval < 4096) {
		if (failed_below(ctx, call->frame, call->retval))
			return false;
		remember_failure(ctx, call->frame, call->retval);
	}
	return true;
}

/* All that follows the snapshot, where branches are free. */
static __always_inline void finish(void *ctx, struct scratch *s, __s64 retval,
				   enum template template)
{
	struct call call = { .retval = retval, .request = -1 };
	bool delivers = point.job != LBRSNAP_JOB_ORIGIN;
	bool counted = setup.count_limited && delivers;
	struct known_path *known = NULL;

	if (filters_late() && is_of_current_task() && !task_wanted())
		return;
	if (template == FOR_CHANNELS)
		call.request = channel_request(ctx);
	else if (template == FOR_DROPS)
		call.request = drop_reason(ctx);
	else if (template == FOR_SIGNALS)
		call.request = read_arg(ctx, 0);
	else if (point.any_syscall)
		call.request = syscall_number(ctx);
	if (setup.nested || setup.min_latency || point.use_probes)
		call.frame = as_number(ctx);
	if (!call_wanted(ctx, s, &call, template))
		return;
	if (setup.rate_limited && limits_rate_late() &&
	    lose_if(__sync_fetch_and_add(&rate_budget, -1) <= 0, cpu_group(), LBRSNAP_LOST_RATE))
		return;
	if (counted && __sync_fetch_and_add(&count_budget, -1) <= 0) {
		__sync_fetch_and_add(&count_budget, 1);
		return;
	}
	if (point.use_probes)
		call.hits = ring_of(call.frame);
	if (setup.summary && delivers) {
		known = find_path(ctx, s, call.hits, retval, call.request);
		if (known && count_repeat(known))
			return;
	}
	if (store(ctx, s, &call, template)) {
		if (known)
			__sync_fetch_and_add(&known->nr_stored, 1);
		return;
	}
	lose_if(1, cpu_group(), delivers ? LBRSNAP_LOST_RING_FULL : LBRSNAP_LOST_EVENTS);
	if (counted)
		__sync_fetch_and_add(&count_budget, 1);
}

/* False if the return value is not one that is wanted. */
static __always_inline bool consider(void *ctx, bool ask_driver, enum template template)
{
	__s64 retval = read_retval(ctx, template);
	__u64 waited = 0, wanted, group;
	struct scratch *s;

	if (template == FOR_TARGETS)
		waited = success_may_have_waited(retval);
	if (likely(point.errors_only) && unlikely((retval | -waited) < (__u64)-4095))
		return false;
	if (unlikely(!(retval_wanted(retval) | waited)))
		return false;

	wanted = running;
	if (likely(!filters_late()) && likely(is_of_current_task()))
		wanted &= task_wanted();
	if (template == FOR_SIGNALS)
		wanted &= may_kill(ctx);
	if (unlikely(!wanted))
		return true;

	group = cpu_group();
	if (likely(setup.rate_limited) && likely(point.job != LBRSNAP_JOB_ORIGIN) &&
	    likely(!limits_rate_late())) {
		__u64 over = (__u64)(__sync_fetch_and_add(&rate_budget, -1) - 1) >> 63;

		barrier_var(over);
		if (unlikely(lose_if(over, group, LBRSNAP_LOST_RATE)))
			return true;
	}
	s = next_scratch(group);
	if (unlikely(lose_if(__sync_lock_test_and_set(&s->busy, 1), group, LBRSNAP_LOST_BUSY)))
		return true;
	if (likely(!point.has_fields))
		take_branches_unless(waited, s, ask_driver);
	else
		take_up_branches(ctx, s);
	if (point.only_branches)
		set_branches_aside(ctx, s);
	else
		finish(ctx, s, retval, template);
	__sync_lock_test_and_set(&s->busy, 0);
	return !waited;
}

static __always_inline void handle_target(void *ctx, bool ask_driver)
{
	__u64 frame;

	if (!consider(ctx, ask_driver, FOR_TARGETS) && setup.nested && point.at_exit)
		forget_failure(ctx);
	if (point.has_fields)
		forget_aside(ctx);
	if (point.use_probes)
		close_ring(as_number(ctx));
	if (point.job == LBRSNAP_JOB_TARGET && !point.only_branches)
		forget_seen(ctx);
	if (setup.min_latency) {
		frame = as_number(ctx);
		bpf_map_delete_elem(&entry_times, &frame);
	}
	if (point.job != LBRSNAP_JOB_TARGET || (!setup.deep && !setup.evidence) || !task_wanted())
		return;
	if (setup.evidence && point.any_syscall && running)
		note_call(syscall_number(ctx), read_result(ctx) >= (__u64)-4095);
	if (setup.story)
		forget_sleep();
	if (notes_calls())
		end_call();
}

/* With the whole machine traced, every process is another. */
static __always_inline void count_passer_by(void)
{
	if (!is_recorder() && (setup.tasks_excluded || !task_wanted()))
		cpu_groups[cpu_group()].nr_passers_by++;
}

static __always_inline int on_target(void *ctx, bool ask_driver)
{
	/* The way of nearly every call, with as few constants to load as can be. */
	if (likely(point.least_error)) {
		__u64 raw = 0, least = point.least_error;

		/* While a check is watched, every call must go on to forget_seen(). */
		if (likely(setup.seen_at))
			least &= -is_zero(watch.addr);
		bpf_get_func_ret(ctx, &raw);
		if (unlikely(raw << point.retval_shift < least))
			return 0;
	}
	if (unlikely(!point.active))
		return 0;
	if (unlikely(point.is_understudy) && unlikely(was_handled())) {
		count_passer_by();
		return 0;
	}
	hold_cpu();
	handle_target(ctx, ask_driver);
	if (point.has_understudy)
		mark_handled();
	release_cpu();
	return 0;
}

static __always_inline int on_delivery(void *ctx, bool ask_driver, enum template template)
{
	if (unlikely(!point.active))
		return 0;
	hold_cpu();
	if (consider(ctx, ask_driver, template) && !(template == FOR_DROPS && setup.story))
		forget_seen(ctx);
	release_cpu();
	return 0;
}

static __always_inline int on_channel(void *ctx, bool ask_driver)
{
	return on_delivery(ctx, ask_driver, FOR_CHANNELS);
}

static __always_inline int on_drop(void *ctx, bool ask_driver)
{
	return on_delivery(ctx, ask_driver, FOR_DROPS);
}

static __always_inline int on_signal(void *ctx, bool ask_driver)
{
	if (unlikely(!point.active))
		return 0;
	hold_cpu();
	consider(ctx, ask_driver, FOR_SIGNALS);
	release_cpu();
	return 0;
}

/*
 * Without CONFIG_KALLSYMS_ALL, a program that so much as names the driver's
 * state is refused. So each that takes a snapshot also comes without that.
 */
#define SNAPSHOT_PROGRAM(name, body)					\
	SEC("raw_tp") int name(void *ctx)				\
	{								\
		return body(ctx, true);					\
	}								\
	SEC("raw_tp") int name##_plain(void *ctx)			\
	{								\
		return body(ctx, false);				\
	}

SNAPSHOT_PROGRAM(take_snapshot, on_target)
SNAPSHOT_PROGRAM(take_delivery, on_channel)
SNAPSHOT_PROGRAM(take_drop, on_drop)
SNAPSHOT_PROGRAM(take_signal, on_signal)
SNAPSHOT_PROGRAM(take_event, on_event)

/* The jobs that take no snapshot. */
SEC("raw_tp")
int assist(void *ctx)
{
	if (point.job == LBRSNAP_JOB_FIELDS)
		return set_fields_aside(ctx);
	if (!point.active || !running)
		return 0;
	if (point.job == LBRSNAP_JOB_SOCKET_OWNER)
		note_socket_owner(ctx);
	else if (!task_wanted())
		return 0;
	else if (point.job == LBRSNAP_JOB_WORKER)
		note_worker(ctx);
	else if (point.job >= LBRSNAP_JOB_EXEC_HEAD)
		note_exec(ctx);
	else
		add_text(ctx);
	return 0;
}

static __always_inline void track_event(void *ctx)
{
	if (point.job == LBRSNAP_JOB_OOM)
		note_oom(ctx);
	else if (point.job == LBRSNAP_JOB_RESET)
		note_reset(ctx);
	else if (point.job == LBRSNAP_JOB_RECEIVE || point.job == LBRSNAP_JOB_UNIX_RECEIVE)
		note_receive(ctx);
	else if (!task_wanted())
		return;
	else if (point.job == LBRSNAP_JOB_EXIT)
		note_exit();
	else if (point.job == LBRSNAP_JOB_REAP)
		note_reap(ctx);
	else if (point.job == LBRSNAP_JOB_CONNECT)
		note_connect(ctx);
	else
		note_send(ctx);
}

/* The jobs that follow the traced processes and their connections. */
SEC("raw_tp")
int track(void *ctx)
{
	if (!point.active || !running)
		return 0;
	hold_cpu();
	track_event(ctx);
	release_cpu();
	return 0;
}

/* Attached only for --min-latency and for probes. */
SEC("raw_tp")
int on_entry(void *ctx)
{
	__u64 frame, now;

	if (!point.active || !running || !task_wanted())
		return 0;
	frame = as_number(ctx);
	if (point.use_probes)
		open_ring(frame);
	if (setup.slow_calls)
		forget_sleep();
	if (setup.min_latency) {
		now = bpf_ktime_get_ns();
		bpf_map_update_elem(&entry_times, &frame, &now, BPF_ANY);
	}
	return 0;
}

/* It fires before the module's init function runs, and so before any snapshot can name it. */
SEC("raw_tp/module_load")
int on_module_load(void *ctx)
{
	__sync_fetch_and_add(&nr_module_loads, 1);
	return 0;
}

/* At the entry of proc_sys_write(), for any task. */
SEC("raw_tp")
int on_sysctl_write(void *ctx)
{
	sysctl_written_at = bpf_ktime_get_ns();
	return 0;
}

char LICENSE[] SEC("license") = "GPL";
