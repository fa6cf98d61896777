/* SPDX-License-Identifier: GPL-2.0 */
/* Constant propagation: the values that are the same at an instruction on every path to it. */
#ifndef __LBRSNAP_CONSTPROP_H
#define __LBRSNAP_CONSTPROP_H

#include "lbrsnap/util/array.h"
#include "cfg.h"
#include "lbrsnap/util/arch/x86/emulator.h"

struct lbr_constprop {
	struct lbr_cfg *cfg;
	struct lbr_emu **states;	/* what always holds at the start of each block */
};

/* A cache of the results for several functions. */
struct lbr_constprops {
	LBR_ARRAY(struct lbr_constprop) all;
};

int lbr_constprop__init(struct lbr_constprop *prop, struct lbr_cfg *cfg);
bool lbr_constprop__state(const struct lbr_constprop *prop, u32 idx, struct lbr_emu *state);
void lbr_constprop__step(struct lbr_cfg *cfg, u32 idx, struct lbr_emu *state,
			 struct lbr_insn_inputs *in);
void lbr_constprop__exit(struct lbr_constprop *prop);

const struct lbr_constprop *lbr_constprops__get(struct lbr_constprops *props, struct lbr_cfg *cfg);
void lbr_constprops__exit(struct lbr_constprops *props);

#endif /* __LBRSNAP_CONSTPROP_H */
