/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A call record is what ftrace's function tracer saw before a failure: each function that was
 * entered, with its return address. It shows no return, no result and no conditional.
 */
#ifndef __LBRSNAP_CALL_RECORD_H
#define __LBRSNAP_CALL_RECORD_H

#include <stdbool.h>
#include <linux/types.h>
#include "util/branch.h"

/* This many calls and a full branch stack still fit in one perf sample. */
#define LBR_MAX_CALLS	1024

/*
 * The recorder keeps the calls of only some callees, and these flags say which. The values are
 * stored in recordings.
 */
enum lbr_call_flags {
	LBR_CALL_WHOLE	= 1 << 0,	/* all calls that the callee made were kept */
	LBR_CALL_LATE	= 1 << 1,	/* only its newest calls were kept */
	/* A tail call from a function with an exit hook, so @returns_to is in the tracer. */
	LBR_CALL_HOOKED	= 1 << 2,
};

struct lbr_call {
	u64	returns_to;
	u64	callee;		/* its ftrace site, which may follow an endbr64 */
	u8	flags;
};

/* One run of a function in a call record: the index of its call, and of the first after it. */
struct lbr_call_span {
	u16	call;
	u16	end;		/* 0 if the call record lacks that run */
};

struct lbr_call_record {
	const struct lbr_call	*at;	/* oldest first */
	u32			nr;
};

/* The length of a call instruction is not known here, so the branch is from its last byte. */
static inline struct branch_entry lbr_call__as_branch(const struct lbr_call *call)
{
	return (struct branch_entry){
		.from = call->returns_to - 1, .to = call->callee, .flags.type = PERF_BR_CALL,
	};
}

#endif /* __LBRSNAP_CALL_RECORD_H */
