/* SPDX-License-Identifier: GPL-2.0 */
/* The effect of a call that the analysis does not follow into its callee. */
#ifndef __LBRSNAP_CALLS_H
#define __LBRSNAP_CALLS_H

#include "cfg.h"
#include "lbrsnap/util/arch/x86/emulator.h"

void lbr_cfg__run_call(struct lbr_cfg *cfg, u32 idx, struct lbr_emu *state, s32 stamp);
s32 lbr_cfg__sole_error(const struct lbr_text *text, const struct lbr_cfg *cfg, u32 idx);

#endif /* __LBRSNAP_CALLS_H */
