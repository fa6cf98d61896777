/* SPDX-License-Identifier: GPL-2.0 */
/* Could the other side of a conditional have kept the kernel from a call? */
#ifndef __LBRSNAP_AVOID_H
#define __LBRSNAP_AVOID_H

#include "lbrsnap/util/code/emulator.h"

enum lbr_avoiding {
	LBR_AVOIDS_NOT,
	LBR_AVOIDS_PERHAPS,	/* the analysis cannot tell */
	LBR_AVOIDS,
};

/* The instruction that was reached, and the registers as they were there. */
struct lbr_arrival {
	struct lbr_cfg		*cfg;
	u32			idx;
	struct lbr_value	regs[LBR_NR_REGS];
};

enum lbr_avoiding lbr_arrival__is_avoided(const struct lbr_arrival *arrival, u32 from,
					  const struct lbr_emu *state);
bool lbr_arrival__only_guards(const struct lbr_arrival *arrival, u32 side, u32 other_side);
u32 lbr_arrival__static_branch(const struct lbr_cfg *cfg, u32 call);

#endif /* __LBRSNAP_AVOID_H */
