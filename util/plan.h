/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Requests from the report to the recorder, while 'why' runs both: which functions to probe for
 * branches, and which values to read at a check.
 */
#ifndef __LBRSNAP_PLAN_H
#define __LBRSNAP_PLAN_H

#include <stdbool.h>
#include <linux/types.h>

/* The most loads that a probe at a check repeats. Further values stay unread. */
#define LBR_MAX_READS		12
/* Enough for the function with the check, and callers up to one that has BTF. */
#define LBR_MAX_PLANNED		16
/* As many as x86 has debug registers. */
#define LBR_MAX_BREAKPOINTS	4

/*
 * One load that a probe repeats, from @offset past a base. The base is a register, or the result of
 * an earlier load.
 */
struct lbr_read {
	u64	offset;
	s8	word;		/* the base's index in struct pt_regs, or -1 */
	s8	earlier;	/* the index of that load, or -1; with neither, 0 is the base */
	u8	size;
};

/* A probe at the check at @addr, and what it is to read when the check fails. */
struct lbr_watch {
	u64	addr;
	u8	condition;	/* the condition code that holds when it fails */
	u8	nr_reads;
	bool	is_guess;	/* it is only the likeliest check */
	struct lbr_read reads[LBR_MAX_READS];
};

struct lbr_addresses {
	u64	at[LBR_MAX_PLANNED];
	int	nr;
};

/* Functions whose branches are wanted. */
struct lbr_plan {
	/*
	 * The call chain, innermost first. It is probed up to the first function that can be
	 * traced.
	 */
	struct lbr_addresses callers;
	struct lbr_addresses callees;	/* called from those; all are probed */
	struct lbr_addresses nearby;	/* in the branch stack of the failure */
	/* Conditionals of a function that takes no probes, for hardware breakpoints. */
	struct lbr_addresses breakpoints;

	/* For a failure or a drop that recurs. */
	u64		period;		/* between its repeats, in nanoseconds */
	bool		wants_calls;	/* a call record would be better than these probes */
	bool		is_settled;	/* nothing is wanted any more */
};

static inline bool lbr_addresses__has(const struct lbr_addresses *all, u64 addr)
{
	for (int i = 0; i < all->nr; i++) {
		if (all->at[i] == addr)
			return true;
	}
	return false;
}

/* Add @addr, unless it is 0, is there already, or the list is full. */
static inline void lbr_addresses__add(struct lbr_addresses *all, u64 addr)
{
	if (addr && all->nr < LBR_MAX_PLANNED && !lbr_addresses__has(all, addr))
		all->at[all->nr++] = addr;
}

#endif /* __LBRSNAP_PLAN_H */
