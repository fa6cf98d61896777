/* SPDX-License-Identifier: GPL-2.0 */
/* Which registers an instruction, or a later one, may still read. */
#ifndef __LBRSNAP_LIVENESS_H
#define __LBRSNAP_LIVENESS_H

#include "cfg.h"

u16 lbr_cfg__live_regs(struct lbr_cfg *cfg, u32 idx);
bool lbr_cfg__uses_result(struct lbr_cfg *cfg, u32 call);

#endif /* __LBRSNAP_LIVENESS_H */
