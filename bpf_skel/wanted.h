/* SPDX-License-Identifier: GPL-2.0 */
/* Which calls are wanted: by their result, their duration and their arguments. */
#ifndef __LBRSNAP_BPF_WANTED_H
#define __LBRSNAP_BPF_WANTED_H

#include "args.h"
#include "channels.h"
#include "context.h"
#include "fields.h"
#include "kernel_types.h"
#include "lbrsnap_data.h"
#include "nested.h"
#include "packets.h"
#include "signals.h"
#include "snapshot.h"
#include "tasks.h"
#include "waits.h"

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1);
	__type(key, __u64);		/* the trampoline's frame, which entry and exit share */
	__type(value, __u64);
} entry_times SEC(".maps");

/* Which template is being compiled. Each holds only its own code, so that it loads faster. */
enum template { FOR_TARGETS, FOR_CHANNELS, FOR_DROPS, FOR_SIGNALS };

/* Is the task tested after the snapshot? Not with --max-rate, which others must not use up. */
static __always_inline bool filters_late(void)
{
	return point.late_filters & ~setup.rate_limited;
}

/*
 * Is --max-rate applied after the snapshot? It must count only wanted events, and some filters,
 * such as --packet, can only run then.
 */
static __always_inline bool limits_rate_late(void)
{
	/* Of fields.h's three programs, only the last counts the event. */
	if (point.only_branches)
		return true;
	if (point.job == LBRSNAP_JOB_SIGNAL || setup.slow_calls)
		return true;
	return point.job == LBRSNAP_JOB_DROP &&
	       (setup.story || setup.netns || setup.nr_packet_insns || point.filter.nr_tests);
}

/* False for an event about a socket or a task that need not be the current task's. */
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

/* x64_sys_call() has the number as an argument. A system call's own handler has not. */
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

/* 1 if a call that succeeded may have timed out or been slow, or else 0. It takes no branch. */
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

/* The tests that cannot be done without branches, and so come after the snapshot. */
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
	/* rt_sigreturn() returns the interrupted call's result, and sets orig_ax to -1. */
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
		if (callee_failed(ctx, call->frame, call->retval))
			return false;
		remember_failure(ctx, call->frame, call->retval);
	}
	return true;
}

#endif /* __LBRSNAP_BPF_WANTED_H */
