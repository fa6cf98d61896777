/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A flood is a loop in which a program fails thousands of times in the same way:
 *
 *	for (i = 0; i < 100000; i++)
 *		stat(candidates[i], &st);
 *
 * The snapshots of one such failure cost a hundred times as much as the call. So 'why' counts a
 * flood's later failures, and takes no snapshots of them; see repeats.h.
 *
 * A hook must decide before the call has ended, so each call has a running digest. It covers the
 * process, its stack pointer and the system call, and then each hooked function that has failed so
 * far, with its error. The delivery's error comes last. A step is skipped only if its digest has
 * been seen often. A failure from another place in the program, with another error or from another
 * function has a new digest, and gets its snapshots from that step on.
 */
#ifndef __LBRSNAP_BPF_FLOODS_H
#define __LBRSNAP_BPF_FLOODS_H

#include "args.h"
#include "context.h"
#include "events.h"
#include "evidence.h"
#include "kernel_types.h"
#include "lbrsnap_data.h"
#include "repeats.h"
#include "snapshot.h"
#include "tasks.h"
#include "waits.h"
#include "wanted.h"

#define NR_TALLIES	16384

/* Set by the recorder for a rerun, whose purpose is to see more. */
bool floods_are_stored;

/* By digest. If two share a slot, each starts the other's count again, which only costs time. */
static struct tally {
	__u64 digest, count;
} tallies[NR_TALLIES];

/* The current call's digest, after @step has given @error. */
static __always_inline __u64 next_digest(__u64 step, __s32 error)
{
	const __u64 *regs = (__u64 *)bpf_task_pt_regs(bpf_get_current_task_btf());
	__u64 ids = bpf_get_current_pid_tgid(), digest = call_of(ids)->digest ^ MIX_SEED;

	digest = mix(digest, regs[REG_SP]);
	digest = mix(digest, ids >> 32 << 32 | (__u32)regs[REG_ORIG_AX]);
	return mix(digest, step << 32 | (__u32)error);
}

static __always_inline bool is_frequent(__u64 digest)
{
	const struct tally *tally = &tallies[digest % NR_TALLIES];

	return is_zero(tally->digest ^ digest) & (LBRSNAP_FLOOD_FROM - 1 - tally->count) >> 63 &
	       (floods_are_stored ^ 1);
}

/* Returns how often @digest has been seen, this time included. */
static __always_inline __u64 add_to_tally(__u64 digest)
{
	struct tally *tally = &tallies[digest % NR_TALLIES];

	tally->count = (tally->count & -is_zero(tally->digest ^ digest)) + 1;
	tally->digest = digest;
	return tally->count;
}

/* As for --summary, a key has the file's epoch in its top bits, and that is 0 under 'why'. */
static __always_inline __u64 key_of_digest(__u64 digest)
{
	return digest >> (64 - LBRSNAP_EPOCH_SHIFT);
}

/* Note that a hook has taken a snapshot. What fails in an interrupt is no part of the call. */
static __always_inline void note_step(void *ctx, __s32 error)
{
	__u64 step = point.job == LBRSNAP_JOB_ORIGIN ? bpf_get_func_ip(ctx) : point.id;
	__u64 digest = next_digest(step, error);

	if (!is_on_task_stack(as_number(ctx)))
		return;
	call_of(bpf_get_current_pid_tgid())->digest = digest;
	add_to_tally(digest);
}

/* At a hook, in a flood. If the call then turns out to be no repeat, it lacks this event. */
static __always_inline bool skip_step(__u64 step, __s32 error)
{
	struct open_call *call = call_of(bpf_get_current_pid_tgid());
	__u64 digest = next_digest(step, error);

	if (!is_frequent(digest))
		return false;
	call->digest = digest;
	call->has_lost = true;
	return true;
}

/* Of the memory that the arguments point to, only a path is worth a copy for every call. */
static __always_inline void hold_args(struct lbrsnap_args *args)
{
	read_registers((__u64 *)bpf_task_pt_regs(bpf_get_current_task_btf()), false, args->words);
	args->sizes[0] = read_user_pointee(args->pointees[0], args->words[0]);
	args->sizes[1] = args->sizes[0] ? 0 : read_user_pointee(args->pointees[1], args->words[1]);
}

/* At a system call's failure, in a flood. False if it is no repeat, and so needs a snapshot. */
static __always_inline bool hold_repeat(void *ctx, __s64 retval)
{
	__u64 digest = next_digest(0, retval);
	struct lbrsnap_raw_event *held;

	if (!is_frequent(digest) || has_slept_long())
		return false;
	held = held_repeat();
	if (!held)
		return false;
	count_held(held);
	held->retval = retval;
	held->key = key_of_digest(digest);
	held->id = point.id;
	held->request = syscall_number(ctx);
	if (point.is_multi)
		held->function = bpf_get_func_ip(ctx);
	held->task = bpf_get_current_pid_tgid();
	note_failure(held, payload_of(held)->text, held->request);
	if (setup.args_at)
		hold_args((void *)held + setup.args_at);
	begin_notice(held, bpf_ktime_get_ns(), LBRSNAP_REPEAT | LBRSNAP_INCOMPLETE);
	return true;
}

/*
 * Note that the system call's failure in @r is being stored. It gets its key well before the flood
 * begins, while no step of it is being skipped for another failure's flood.
 */
static __always_inline void note_delivery(struct lbrsnap_raw_event *r)
{
	__u64 digest = next_digest(0, r->retval), count;

	/* A report joins a socket's error to the call that returns it, and so needs each call. */
	if (r->flags & LBRSNAP_WAITED || (flow_of(r)->id && r->retval != -EAGAIN))
		return;
	count = add_to_tally(digest);
	if (count >= LBRSNAP_FLOOD_FROM / 2)
		r->key = key_of_digest(digest);
	if (count >= LBRSNAP_FLOOD_FROM)
		begin_flood();
}

/* Does this program see the system calls that may be a flood? Those of 32-bit programs are not. */
static __always_inline bool sees_floods(void)
{
	return setup.counts_floods & point.any_syscall & ~point.compat;
}

#endif /* __LBRSNAP_BPF_FLOODS_H */
