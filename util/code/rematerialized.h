/* SPDX-License-Identifier: GPL-2.0 */
/* Tests that seem to make an error, and may only pass one on. */
#ifndef __LBRSNAP_REMATERIALIZED_H
#define __LBRSNAP_REMATERIALIZED_H

#include "cfg.h"

bool lbr_cfg__has_one_error(const struct lbr_text *text, struct lbr_cfg *cfg, s32 error);
bool lbr_cfg__may_test_error(const struct lbr_text *text, struct lbr_cfg *cfg, u32 idx, bool taken,
			     s32 error);

#endif /* __LBRSNAP_REMATERIALIZED_H */
