/* SPDX-License-Identifier: GPL-2.0 */
/* Where branches do not show the check, a call record may. */
#ifndef __LBRSNAP_BY_CALLS_H
#define __LBRSNAP_BY_CALLS_H

#include "walk.h"

int lbr_walk__judge_by_calls(struct lbr_walk *w);

#endif /* __LBRSNAP_BY_CALLS_H */
