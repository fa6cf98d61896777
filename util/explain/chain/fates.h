/* SPDX-License-Identifier: GPL-2.0 */
/* A graph of the choices in one function, and what can become of a packet after each. */
#ifndef __LBRSNAP_FATES_H
#define __LBRSNAP_FATES_H

#include "ways.h"

/* A mask of fates. Each of the higher bits stands for one other reason to drop. */
#define LBR_FATE_KEPT		(1ULL << 0)	/* the function ends without a drop */
#define LBR_FATE_OURS		(1ULL << 1)	/* our call, with our reason */
#define LBR_FATE_PERHAPS	(1ULL << 2)	/* our call, with a reason that is no constant */
#define LBR_FATE_OTHER		(1ULL << 3)	/* another drop, of which nothing is known */

#define LBR_SEVERAL		LBR_NO_INSN

/* The entry, or a conditional that the constants in hand do not settle. */
struct lbr_choice {
	u64	fates;
	u32	loader;			/* as of a side */
	u32	idx;
	s32	compare;		/* the instruction that set the flags, if not negative */
	u32	distance;
	u32	first_side, nr_sides;
	bool	follows_reason;		/* our reason was loaded just before it */
	bool	tests_result, tests_argument;
};

/* What runs from one side of a choice up to the next choice, or to the end. */
struct lbr_side {
	u64	fates;
	u32	from, to;		/* choices; @to is LBR_NO_INSN at an end */
	u32	start;			/* an instruction */
	u32	loader;			/* that loads our reason: 0 if none, or LBR_SEVERAL */
	s8	taken;
	bool	loads_reason;
};

struct lbr_fates {
	LBR_ARRAY(struct lbr_choice) choices;	/* the entry first */
	LBR_ARRAY(struct lbr_side) sides;
};

static inline u32 lbr_loader__merge(u32 a, u32 b)
{
	return a && b && a != b ? LBR_SEVERAL : a | b;
}

int lbr_fates__init(struct lbr_fates *fates, struct lbr_ways *ways);
void lbr_fates__exit(struct lbr_fates *fates);

#endif /* __LBRSNAP_FATES_H */
