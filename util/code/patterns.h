/* SPDX-License-Identifier: GPL-2.0 */
/* Shapes that compilers leave in a function's code, found without running it. */
#ifndef __LBRSNAP_PATTERNS_H
#define __LBRSNAP_PATTERNS_H

#include "cfg.h"

u32 lbr_cfg__block_start(const struct lbr_cfg *cfg, u32 idx);
u32 lbr_cfg__compare(struct lbr_cfg *cfg, u32 idx);
u32 lbr_cfg__tested_call(struct lbr_cfg *cfg, u32 idx);
bool lbr_cfg__keeps_result(struct lbr_cfg *cfg, u32 call);
u32 lbr_cfg__writer(struct lbr_cfg *cfg, u32 idx, const struct lbr_operand *operand);
u32 lbr_cfg__successor(const struct lbr_cfg *cfg, u32 idx, bool taken);
u32 lbr_cfg__sole_predecessor(const struct lbr_cfg *cfg, u32 idx);
u32 lbr_cfg__next_conditional(const struct lbr_cfg *cfg, u32 idx);

u32 lbr_cfg__if_equal(struct lbr_cfg *cfg, u32 idx, u32 number);
s32 lbr_cfg__compared_error(struct lbr_cfg *cfg, u32 idx);
bool lbr_cfg__tests_sign(struct lbr_cfg *cfg, u32 idx);
u32 lbr_cfg__next_copy(struct lbr_cfg *cfg, u32 idx, bool taken, u32 after);
bool lbr_cfg__compares_alike(struct lbr_cfg *cfg, u32 one, u32 other);
bool lbr_cfg__selects_alike(struct lbr_cfg *cfg, u32 one, u32 other);
bool lbr_cfg__jumps_alike(struct lbr_cfg *cfg, u32 idx, u32 copy);

enum lbr_merge lbr_cfg__merge_at(struct lbr_cfg *cfg, u32 compare);

#endif /* __LBRSNAP_PATTERNS_H */
