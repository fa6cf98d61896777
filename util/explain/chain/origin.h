/* SPDX-License-Identifier: GPL-2.0 */
/* The verdict on the node at which a walk stands. */
#ifndef __LBRSNAP_ORIGIN_H
#define __LBRSNAP_ORIGIN_H

#include "walk.h"

bool lbr_verdict__shows_check(const struct lbr_verdict *v);
int lbr_walk__judge_by_branches(struct lbr_walk *w);
int lbr_walk__judge_by_log(struct lbr_walk *w, struct lbr_goal goal);
int lbr_walk__settle(struct lbr_walk *w, enum lbr_join *join, int *err);

#endif /* __LBRSNAP_ORIGIN_H */
