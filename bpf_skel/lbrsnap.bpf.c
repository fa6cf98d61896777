// SPDX-License-Identifier: GPL-2.0
/*
 * The BPF programs. Each header holds one job's code, and this file the entry points.
 *
 * Every taken branch between the traced function and bpf_get_branch_snapshot() pushes one of the
 * function's own out of the LBR. So before the snapshot, tests are arithmetic, and each "if" is
 * laid out to fall through for a call that is wanted:
 *
 *	wanted &= is_zero(uid ^ setup.uid);		not: if (uid != setup.uid) return 0;
 *	if (unlikely(!wanted))
 *		return 0;
 *
 * likely() and unlikely() here only choose which side falls through; they predict nothing. An "if"
 * on a member of setup or point costs nothing, as those are constants, and the dead side is
 * removed.
 *
 * libbpf loads the programs as inactive templates. For each attach point, the recorder loads a copy
 * with a .rodata.point of its own; see util/capture/engine/copies.c.
 */
#include "calls.h"
#include "channels.h"
#include "context.h"
#include "daemons.h"
#include "deep.h"
#include "events.h"
#include "evidence.h"
#include "exec.h"
#include "fields.h"
#include "floods.h"
#include "flows.h"
#include "holders.h"
#include "kernel_types.h"
#include "lbrsnap_data.h"
#include "lbrsnap_jobs.h"
#include "nested.h"
#include "netfilter.h"
#include "preempt.h"
#include "probes.h"
#include "processes.h"
#include "queries.h"
#include "signals.h"
#include "snapshot.h"
#include "store.h"
#include "summary.h"
#include "tasks.h"
#include "waits.h"
#include "wanted.h"
#include "watch.h"

/* Shared with the recorder. The budgets are what is left of --max-rate and --max-events. */
__s64 rate_budget, count_budget;
__u64 nr_module_loads;
__u64 sysctl_written_at;

/* Filter, count and store a snapshot. It has been taken, so branches no longer cost anything. */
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
		if (known && count_known(known))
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

/*
 * Take a snapshot if this call is wanted. Returns false if its return value is not one of those
 * traced, so that it is no failure.
 */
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

	if (template == FOR_TARGETS && likely(sees_floods()) && unlikely(is_flooding()) &&
	    hold_repeat(ctx, retval))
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

/* Count what the spare program costs other processes. With -a, that is all but the recorder. */
static __always_inline void count_other_call(void)
{
	if (!is_recorder() && (setup.tasks_excluded || !task_wanted()))
		cpu_groups[cpu_group()].nr_other_calls++;
}

static __always_inline int on_target(void *ctx, bool ask_driver)
{
	/* The fast path for a call that succeeds, with as few constants to load as possible. */
	if (likely(point.least_error)) {
		__u64 raw = 0, least = point.least_error;

		/* While a probe reads a check's values, every call must go on to forget_seen(). */
		if (likely(setup.seen_at))
			least &= -is_zero(watch.addr);
		bpf_get_func_ret(ctx, &raw);
		if (unlikely(raw << point.retval_shift < least))
			return 0;
	}
	if (unlikely(!point.active))
		return 0;
	if (unlikely(point.is_spare) && unlikely(was_handled())) {
		count_other_call();
		return 0;
	}
	hold_cpu();
	handle_target(ctx, ask_driver);
	if (point.has_spare)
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
 * Without CONFIG_KALLSYMS_ALL, the kernel refuses a program that refers to the PMU driver's
 * cpu_hw_events, even in dead code. So each program also has a _plain form that does not.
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

/* The jobs that take no snapshot, and only add to what another program stores. */
SEC("raw_tp")
int assist(void *ctx)
{
	if (point.job == LBRSNAP_JOB_FIELDS)
		return set_fields_aside(ctx);
	if (!point.active || !running || !task_wanted())
		return 0;
	if (point.job != LBRSNAP_JOB_EXEC_CAPS)
		add_text(ctx);
	else if (!(__s32)read_result(ctx))
		note_file_caps((void *)read_arg(ctx, 2));
	return 0;
}

static __always_inline void do_entry_job(void *ctx, enum lbrsnap_job job)
{
	if (job == LBRSNAP_JOB_SOCKET_OWNER)
		note_socket_owner(ctx);
	else if (job == LBRSNAP_JOB_OOM)
		note_oom(ctx);
	else if (job == LBRSNAP_JOB_RESET)
		note_reset(ctx);
	else if (!task_wanted())
		return;
	else if (job == LBRSNAP_JOB_WORKER)
		note_worker(ctx);
	else if (job == LBRSNAP_JOB_EXEC_HEAD)
		note_exec_head((void *)read_arg(ctx, 0));
	else if (job == LBRSNAP_JOB_EXEC_INTERPRETER)
		note_interpreter((void *)read_arg(ctx, 1));
	/* Without a story, a raw event has no room for one, and the verifier would object. */
	else if (!setup.story)
		return;
	else if (job == LBRSNAP_JOB_REAP)
		note_reap(ctx);
	else if (job == LBRSNAP_JOB_FAULT)
		note_fault(ctx);
	else if (job == LBRSNAP_JOB_CONNECT)
		note_connect(ctx);
	else
		note_send(ctx);
}

/* The jobs of util/capture/entry_hooks.c. */
SEC("raw_tp")
int note_entry(void *ctx)
{
	__u64 job = point.job;

	if (!point.active)
		return 0;
	if (point.job == LBRSNAP_JOB_BY_COOKIE)
		job = bpf_get_attach_cookie(ctx);
	if (job == LBRSNAP_JOB_SYSCTL) {
		sysctl_written_at = bpf_ktime_get_ns();
	} else if (running) {
		hold_cpu();
		do_entry_job(ctx, job);
		release_cpu();
	}
	return 0;
}

/* The jobs that follow the traced processes' exits, and the daemons that read from them. */
SEC("raw_tp")
int track(void *ctx)
{
	if (!point.active || !running)
		return 0;
	hold_cpu();
	if (point.job != LBRSNAP_JOB_EXIT)
		note_receive(ctx);
	else if (task_wanted())
		note_exit();
	release_cpu();
	return 0;
}

/* At a target's entry. It is attached only for --min-latency and for probes. */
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

char LICENSE[] SEC("license") = "GPL";
