/* SPDX-License-Identifier: GPL-2.0 */
/* What is known on one way through a function, while fit.c follows it. */
#ifndef __LBRSNAP_WAY_H
#define __LBRSNAP_WAY_H

#include "fit.h"

struct lbr_way {
	struct lbr_fitter *f;
	struct lbr_cfg	*cfg;
	struct lbr_emu	state;
	u32		idx;
	u32		nr_made;	/* of the function's own calls */
	u32		compare;	/* set the flags from a register that is unchanged since */
	u32		edge;
	u8		stops;		/* as bits: the breakpoints that it has passed */
};

bool lbr_way__pass_breakpoint(struct lbr_way *way, bool is_taken);
bool lbr_way__has_passed_breakpoints(const struct lbr_way *way);
void lbr_way__tell_apart(struct lbr_way *way, s32 stamp);
void lbr_way__make_key(const struct lbr_way *way, struct lbr_key *key);
void lbr_way__blur(struct lbr_way *way);
void lbr_way__forget_dead(struct lbr_way *way);
void lbr_way__run_insn(struct lbr_way *way);

#endif /* __LBRSNAP_WAY_H */
