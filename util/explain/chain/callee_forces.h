/* SPDX-License-Identifier: GPL-2.0 */
/* The check that a callee's failure left no choice. */
#ifndef __LBRSNAP_CALLEE_FORCES_H
#define __LBRSNAP_CALLEE_FORCES_H

#include "error_propagation.h"

bool lbr_propagation__forced_check(struct lbr_propagation *p, const struct lbr_snapshot *callee,
				   u32 nr_frames, struct lbr_site *check);
bool lbr_propagation__forces(struct lbr_propagation *p, const u64 *frames, u32 nr_frames,
			     struct lbr_value given, s64 error);

#endif /* __LBRSNAP_CALLEE_FORCES_H */
