/* SPDX-License-Identifier: GPL-2.0 */
/* What a report that listens to the recorder can ask it to probe. */
#ifndef __LBRSNAP_PLAN_H
#define __LBRSNAP_PLAN_H

#include <stdbool.h>
#include <linux/types.h>

/* A condition with more loads than this has the last ones unread. */
#define LBR_MAX_READS		12
/* Enough for the function with the check, and callers up to one that has BTF. */
#define LBR_MAX_PLANNED		16
/* As many as x86 has debug registers. */
#define LBR_MAX_BREAKPOINTS	4

/* One load of a probe. Its base is a word of struct pt_regs, or what an earlier one read. */
struct lbr_read {
	u64	offset;
	s8	word;		/* or -1 */
	s8	earlier;	/* or -1; with neither, @offset is an address */
	u8	size;
};

/* What a probe at a check is to save, when the check goes the failing way. */
struct lbr_watch {
	u64	addr;
	u8	condition;	/* the condition code that holds then */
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
	/* Innermost first. They are probed up to the first whose entry and exit can be traced. */
	struct lbr_addresses callers;
	struct lbr_addresses callees;	/* these run within that one, and are all probed */
	struct lbr_addresses nearby;	/* these ran shortly before the failure came up */
	/* Conditionals of a function that takes no probes, for hardware breakpoints. */
	struct lbr_addresses breakpoints;

	/* For a failure or a drop that recurs. */
	u64		period;		/* in nanoseconds */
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

/* One that is there already is left out, and so is one too many. */
static inline void lbr_addresses__add(struct lbr_addresses *all, u64 addr)
{
	if (addr && all->nr < LBR_MAX_PLANNED && !lbr_addresses__has(all, addr))
		all->at[all->nr++] = addr;
}

#endif /* __LBRSNAP_PLAN_H */
