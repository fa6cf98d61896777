/* SPDX-License-Identifier: GPL-2.0 */
/* The checks by which one function can come to a goal, from its graph of outcomes. */
#ifndef __LBRSNAP_CHECK_EDGES_H
#define __LBRSNAP_CHECK_EDGES_H

#include "outcomes.h"

/* One side of a conditional, or a select, or a jump table. */
struct lbr_check_edge {
	u32	idx;
	u32	distance;	/* how many conditionals at least come before it */
	u32	compare;	/* the instruction that set the flags, or LBR_NO_INSN */
	u32	loader;		/* the one that loads the goal's value: as in struct lbr_side */
	s8	taken;		/* -1 unless it is a conditional jump */
	bool	is_rival;	/* it has a claim, but an older check has a better one */
	bool	is_sure;	/* the code shows that it leads to this very value */
	bool	is_direct;	/* and to no other */
	bool	is_at_loader;	/* no conditional lies between it and the loading of that */
	bool	is_rare;	/* it tests a pointer for an error */
	bool	tests_argument;	/* for NULL */
	bool	tests_result;	/* what it tests is a status that a call gave */
};

struct lbr_check_edges {
	LBR_ARRAY(struct lbr_check_edge) all;	/* the likeliest first */
	u64	outcomes;			/* of the whole function */
	bool	is_unchecked;			/* it fails whatever it is given */
};

int lbr_check_edges__find(struct lbr_check_edges *edges, struct lbr_cfg *cfg,
			  const struct lbr_outcome_query *query);
const struct lbr_check_edge *lbr_check_edges__at(const struct lbr_check_edges *edges, u32 idx,
						 s8 taken);

/* The instruction from which the way goes on if @check fails. */
static inline u32 lbr_check_edge__next(const struct lbr_check_edge *check,
				       const struct lbr_cfg *cfg)
{
	if (check->taken < 0)
		return check->idx;
	return check->taken ? cfg->insns[check->idx].jump : lbr_cfg__next(cfg, check->idx);
}

#endif /* __LBRSNAP_CHECK_EDGES_H */
