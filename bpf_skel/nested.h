/* SPDX-License-Identifier: GPL-2.0 */
/* When nested targets fail with the same error, only the deepest is reported. */
#ifndef __LBRSNAP_BPF_NESTED_H
#define __LBRSNAP_BPF_NESTED_H

#include "context.h"
#include "kernel_types.h"
#include "lbrsnap_data.h"

/* A thread's last failure that its callers have not yet returned from. */
struct failure {
	__u64 frames[LBRSNAP_FRAMES];
	__u64 frame;
	__s64 retval;
	__u32 tid;
};

/* Not a hash: the branches of its lookup would land in the branch stack of a traced caller. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct failure);
} failures SEC(".maps");

static __always_inline struct failure *failure_of(__u32 tid)
{
	__u32 slot = tid % LBRSNAP_NESTED_SLOTS;

	return bpf_map_lookup_elem(&failures, &slot);
}

/*
 * Is this call in the call chain of @failure? It shows there as its trampoline's return address. If
 * so, remove it, so that a later call of the same function is not taken for that caller.
 */
static __always_inline bool remove_own_frame(void *ctx, struct failure *failure)
{
	__u64 own = read_word(trampoline_return_slot(ctx));

	for (int i = 0; i < LBRSNAP_FRAMES; i++) {
		if (failure->frames[i] == own) {
			failure->frames[i] = 0;
			return true;
		}
	}
	return false;
}

/* Did a target further down this very call fail in the same way? Its snapshot is the good one. */
static __always_inline bool callee_failed(void *ctx, __u64 frame, __s64 retval)
{
	__u32 tid = bpf_get_current_pid_tgid();
	struct failure *last = failure_of(tid);

	if (!last || last->tid != tid || last->frame >= frame || last->retval != retval || !retval)
		return false;
	/* Another thread may have taken the slot meanwhile. */
	return remove_own_frame(ctx, last) && *(volatile __u32 *)&last->tid == tid;
}

static __always_inline void remember_failure(void *ctx, __u64 frame, __s64 retval)
{
	__u32 tid = bpf_get_current_pid_tgid();
	struct failure *last = failure_of(tid);

	if (!last)
		return;
	last->tid = 0;
	bpf_get_stack(ctx, last->frames, sizeof(last->frames), 0);
	remove_own_frame(ctx, last);
	last->frame = frame;
	last->retval = retval;
	last->tid = tid;
}

/* A caller that returns something else has handled its callee's failure. */
static __always_inline void forget_failure(void *ctx)
{
	__u32 tid = bpf_get_current_pid_tgid();
	struct failure *last = failure_of(tid);

	/* Not as_number(): its helper's branches would land in a traced caller's branch stack. */
	if (likely(last) && last->tid == tid && (void *)last->frame < ctx)
		last->tid = 0;
}

#endif /* __LBRSNAP_BPF_NESTED_H */
