/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An activation is one run of a function, as a stretch of a call record. The record has no
 * returns, so a function's own calls are told from those of its callees by where they return to:
 *
 *	do_umount         <- path_umount+0x1a2		the activation's own call
 *	down_write        <- do_umount+0x8e		made by it
 *	__cond_resched    <- down_write+0x12		made further down
 *	_raw_spin_lock    <- do_umount+0x9a		made by it
 *	mntput_no_expire  <- path_umount+0x1b5		after its return
 *
 * Interrupts, page faults and tracers need no such rule: their calls return to none of ours.
 * The recorder chooses the calls to keep by these functions, and the reader relies on the same.
 */
#ifndef __LBRSNAP_ACTIVATION_H
#define __LBRSNAP_ACTIVATION_H

#include "lbrsnap/util/call_record.h"
#include "liveness.h"

/* A function without an ftrace site is followed through this many more of its kind. */
#define LBR_MAX_UNTRACED_DEPTH 3
/* Of a function that makes more calls than this, the record has only the newest. */
#define LBR_MAX_OWN_CALLS 160

struct lbr_activation {
	struct lbr_cfg	*cfg;
	u32		first, end;	/* the calls that were made while it ran, at any depth */
	u64		returns_to;	/* and so does a function that it jumps to. Or 0 */
	u8		untraced_depth;	/* 0 if its own call is in the record */
};

struct lbr_func *lbr_activation__untraced_callee(const struct lbr_activation *a,
						 const struct lbr_text *text, u32 idx);
long lbr_call_record__newest(const struct lbr_call_record *record, u32 before, u64 function);

static inline bool lbr_call__is_of(const struct lbr_call *call, u64 function)
{
	return call->callee - function <= LBR_ENDBR_LEN;
}

static inline bool lbr_activation__made(const struct lbr_activation *a, const struct lbr_call *call)
{
	return lbr_cfg__part(a->cfg, call->returns_to - 1);
}

/* From then on, a call that returns into the function may be the inner run's or the outer's. */
static inline bool lbr_activation__is_reentered(const struct lbr_activation *a,
						const struct lbr_call *call)
{
	return lbr_call__is_of(call, a->cfg->func->start);
}

#endif /* __LBRSNAP_ACTIVATION_H */
