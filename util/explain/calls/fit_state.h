/* SPDX-License-Identifier: GPL-2.0 */
/* A fit state is what is known on one path through a function, while fit.c follows it. */
#ifndef __LBRSNAP_FIT_STATE_H
#define __LBRSNAP_FIT_STATE_H

#include "fit.h"

struct lbr_fit_state {
	struct lbr_fitter *f;
	struct lbr_cfg	*cfg;
	struct lbr_emu	emu;
	u32		idx;
	u32		nr_made;	/* of the function's own calls */
	u32		compare;	/* the compare, while its register is unchanged */
	u32		edge;		/* that it is running along */
	u8		hit;		/* a bit for each breakpoint that it has passed */
};

bool lbr_fit_state__pass_breakpoint(struct lbr_fit_state *state, bool is_taken);
bool lbr_fit_state__has_passed_breakpoints(const struct lbr_fit_state *state);
void lbr_fit_state__split_unknowns(struct lbr_fit_state *state, s32 stamp);
void lbr_fit_state__make_key(const struct lbr_fit_state *state, struct lbr_key *key);
void lbr_fit_state__widen(struct lbr_fit_state *state);
void lbr_fit_state__forget_dead(struct lbr_fit_state *state);
void lbr_fit_state__run_insn(struct lbr_fit_state *state);

#endif /* __LBRSNAP_FIT_STATE_H */
