/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A function's role says how to read its branches in a branch stack. Most functions are plain. The
 * branches of thunks and tracers are skipped, and those of an interrupt or a context switch end
 * the usable part. The order of the values matters to the predicates below.
 */
#ifndef __LBRSNAP_ROLE_H
#define __LBRSNAP_ROLE_H

#include <stdbool.h>

enum lbr_role {
	LBR_ROLE_PLAIN,
	LBR_ROLE_UNKNOWN,		/* the address lies in no known function */
	LBR_ROLE_RETURN_THUNK,
	LBR_ROLE_INDIRECT_THUNK,
	LBR_ROLE_NO_RETURN,

	LBR_ROLE_BPF,			/* a BPF program or trampoline */
	LBR_ROLE_TRACER,		/* runs only to enter or leave a BPF program or tracer */
	LBR_ROLE_GUARD,			/* runs before a BPF program, but also elsewhere */
	LBR_ROLE_UNGUARD,		/* runs after a BPF program, but also elsewhere */

	LBR_ROLE_INTERRUPT,		/* entry to or exit from an interrupt or exception */
	LBR_ROLE_FAULT,			/* a page fault */
	LBR_ROLE_FIXUP,			/* a fault that could not be served */
	LBR_ROLE_SWITCH,		/* a context switch */
	LBR_ROLE_SNAPSHOT,		/* what our BPF program calls after a snapshot */
};

enum lbr_role lbr_role__of(const char *name);
bool lbr_role__may_end_snapshot(const char *name);

static inline bool lbr_role__is_thunk(enum lbr_role role)
{
	return role == LBR_ROLE_RETURN_THUNK || role == LBR_ROLE_INDIRECT_THUNK;
}

/* Code that tracing adds to a path. It returns nothing that a check could depend on. */
static inline bool lbr_role__is_tracing(enum lbr_role role)
{
	return role >= LBR_ROLE_BPF && role <= LBR_ROLE_UNGUARD;
}

/* Code that the traced path did not call. Older entries of the branch stack are unusable. */
static inline bool lbr_role__disrupts(enum lbr_role role)
{
	return role >= LBR_ROLE_INTERRUPT;
}

#endif /* __LBRSNAP_ROLE_H */
