/* SPDX-License-Identifier: GPL-2.0 */
/* The check that a callee's failure left no choice. */
#ifndef __LBRSNAP_FORCED_H
#define __LBRSNAP_FORCED_H

#include "flow.h"

bool lbr_flow__forced_check(struct lbr_flow_context *c, const struct lbr_snapshot *callee,
			    u32 nr_frames, struct lbr_site *check);

#endif /* __LBRSNAP_FORCED_H */
