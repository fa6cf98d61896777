/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An activation is one run of a function, as a stretch of a call record. A call record has no
 * returns, so a function's own calls are told from its callees' calls by their return addresses:
 *
 *	do_umount         <- path_umount+0x1a2		the call that starts the activation
 *	down_write        <- do_umount+0x8e		made by do_umount()
 *	__cond_resched    <- down_write+0x12		made further down
 *	_raw_spin_lock    <- do_umount+0x9a		made by do_umount()
 *	mntput_no_expire  <- path_umount+0x1b5		after do_umount() returned
 *
 * Calls made by interrupts, page faults and tracers never return into the function, so the same
 * test leaves them out. The recorder uses these helpers to choose which calls to keep, and the
 * reader uses them to interpret what was kept; the two must agree.
 */
#ifndef __LBRSNAP_ACTIVATION_H
#define __LBRSNAP_ACTIVATION_H

#include "lbrsnap/util/call_record.h"
#include "liveness.h"

/* How many levels of callees without an ftrace site are followed. */
#define LBR_MAX_UNTRACED_DEPTH 3
/* A call record keeps only this many of one activation's own calls, the newest. */
#define LBR_MAX_OWN_CALLS 160

struct lbr_activation {
	struct lbr_cfg	*cfg;
	u32		first, end;	/* the calls that were made while it ran, at any depth */
	u64		returns_to;	/* its return address, which tail callees share; or 0 */
	u8		untraced_depth;	/* 0 if the call record shows its entry */
};

struct lbr_func *lbr_activation__untraced_callee(const struct lbr_activation *a,
						 const struct lbr_text *text, u32 idx);
long lbr_call_record__newest(const struct lbr_call_record *record, u32 before, u64 function);

/* Is @call a call of @function? The tracer gives the ftrace site, which may follow an endbr64. */
static inline bool lbr_call__is_of(const struct lbr_call *call, u64 function)
{
	return call->callee - function <= LBR_ENDBR_LEN;
}

/* Does @call return into the function of @a? */
static inline bool lbr_activation__made(const struct lbr_activation *a, const struct lbr_call *call)
{
	return lbr_cfg__part(a->cfg, call->returns_to - 1);
}

/*
 * Does @call enter the function of @a again? After such recursion, a call that returns into the
 * function may belong to the inner run or to the outer one.
 */
static inline bool lbr_activation__is_reentered(const struct lbr_activation *a,
						const struct lbr_call *call)
{
	return lbr_call__is_of(call, a->cfg->func->start);
}

#endif /* __LBRSNAP_ACTIVATION_H */
