/* SPDX-License-Identifier: GPL-2.0 */
/* The checks by which one function can come to drop a packet, from its code alone. */
#ifndef __LBRSNAP_WAYS_H
#define __LBRSNAP_WAYS_H

#include "lbrsnap/util/array.h"
#include "lbrsnap/util/code/emulator.h"
#include "lbrsnap/util/explain/path/search.h"

struct lbr_way_check {
	u32	idx;
	u32	distance;	/* how many conditionals at least come before it */
	s32	compare;	/* the instruction that set the flags, if not negative */
	u32	loader;		/* the one that loads the reason, if it lies in the function */
	s8	taken;		/* -1 unless it is a conditional jump */
	bool	is_rival;	/* it has a claim, but an older check has a better one */
	bool	has_reason;	/* the code shows that it leads to this very reason */
	bool	is_direct;	/* and to no other */
	bool	is_at_loader;	/* no conditional lies between it and the loading of that */
	bool	is_rare;	/* it tests a pointer for an error */
	bool	tests_argument;	/* for NULL */
	bool	tests_result;	/* what it tests is a status that a call gave */
};

struct lbr_ways {
	/* The question: which call drops, and with what in which register. */
	const struct lbr_text	*text;
	const struct lbr_caller	*caller;
	u32			reason;
	u8			reg;		/* LBR_NO_REG if any reason will do */

	LBR_ARRAY(struct lbr_way_check) checks;	/* the likeliest first */
	LBR_ARRAY(u32)		sources;	/* calls that may have given the reason */
	bool			is_complete;	/* every way was followed */
	bool			is_unchecked;	/* the function drops whatever it is given */
	bool			may_differ;	/* on some way the reason is no constant */
	u8			passed_in;	/* the register that brings it, or LBR_NO_REG */
};

static inline bool lbr_op__tests_pointer(const struct lbr_op *op)
{
	return op->code == LBR_OP_TEST && op->dst.size == sizeof(u64) &&
	       op->src.kind == LBR_OPERAND_REG && op->src.reg == op->dst.reg;
}

int lbr_ways__find(struct lbr_ways *ways);
const struct lbr_way_check *lbr_ways__check(const struct lbr_ways *ways, u32 idx, s8 taken);
void lbr_ways__exit(struct lbr_ways *ways);

#endif /* __LBRSNAP_WAYS_H */
