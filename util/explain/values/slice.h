/* SPDX-License-Identifier: GPL-2.0 */
/* A backward slice: where the values that an instruction uses come from, by the code alone. */
#ifndef __LBRSNAP_SLICE_H
#define __LBRSNAP_SLICE_H

#include "lbrsnap/util/code/cfg.h"

/* A comparison has two or three. Past this many, the farthest are left out. */
#define LBR_MAX_SLICE_INSNS 16

struct lbr_slice {
	u32	defs[LBR_MAX_SLICE_INSNS];	/* loads and calls, nearest first */
	int	nr;
	u16	parameters;			/* a mask of the argument registers that it uses */
	/* An instruction that reads a stack slot which the function never wrote; or 0. */
	u32	slot_reader;
	s64	slot;				/* that slot's offset from the stack pointer */
};

void lbr_slice__of_flags(struct lbr_slice *slice, struct lbr_cfg *cfg, u32 idx);
void lbr_slice__of_register(struct lbr_slice *slice, struct lbr_cfg *cfg, u32 idx, u8 reg);
bool lbr_slice__of_copy(struct lbr_slice *slice, struct lbr_cfg *cfg, u32 idx, u8 reg);
u32 lbr_cfg__sole_def(struct lbr_cfg *cfg, u32 idx, u8 reg);
int lbr_cfg__conditionals_before(struct lbr_cfg *cfg, u32 idx, u32 *found, int max);
const struct lbr_operand *lbr_op__loaded(const struct lbr_op *op);

#endif /* __LBRSNAP_SLICE_H */
