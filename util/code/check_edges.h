/* SPDX-License-Identifier: GPL-2.0 */
/* Lists the checks that can lead a function to a goal, such as an error, from its code alone. */
#ifndef __LBRSNAP_CHECK_EDGES_H
#define __LBRSNAP_CHECK_EDGES_H

#include "outcomes.h"

/* A check: one direction of a conditional jump, or a select, or a jump through a table. */
struct lbr_check_edge {
	u32	idx;
	u32	distance;	/* how many conditionals at least come before it */
	u32	compare;	/* the instruction that set the flags, or LBR_NO_INSN */
	u32	loader;		/* as in struct lbr_outcome_edge */
	s8	taken;		/* -1 unless it is a conditional jump */
	bool	is_suspect;	/* it only picks the failure, after an earlier check */
	bool	is_sure;	/* the code shows that it leads to this very value */
	bool	is_direct;	/* and to no other outcome */
	bool	is_at_loader;	/* no conditional lies between it and @loader */
	bool	is_rare;	/* it is an IS_ERR() test */
	bool	tests_argument;	/* it tests an argument for NULL */
	bool	tests_result;	/* it tests an int that a call returned */
};

struct lbr_check_edges {
	LBR_ARRAY(struct lbr_check_edge) all;	/* the likeliest first */
	u64	outcomes;			/* of the whole function */
	bool	is_unchecked;			/* no path through the function succeeds */
};

int lbr_check_edges__find(struct lbr_check_edges *edges, struct lbr_cfg *cfg,
			  const struct lbr_outcome_query *query);
const struct lbr_check_edge *lbr_check_edges__at(const struct lbr_check_edges *edges, u32 idx,
						 s8 taken);

/* The first instruction of the path on which @check fails; a select or table gives itself. */
static inline u32 lbr_check_edge__next(const struct lbr_check_edge *check,
				       const struct lbr_cfg *cfg)
{
	if (check->taken < 0)
		return check->idx;
	return check->taken ? cfg->insns[check->idx].jump : lbr_cfg__next(cfg, check->idx);
}

#endif /* __LBRSNAP_CHECK_EDGES_H */
