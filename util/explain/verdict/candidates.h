/* SPDX-License-Identifier: GPL-2.0 */
/* The checks that could have decided, for a function whose branches were not recorded. */
#ifndef __LBRSNAP_CANDIDATES_H
#define __LBRSNAP_CANDIDATES_H

#include "lbrsnap/util/code/check_edges.h"
#include "verdict.h"

struct lbr_candidates {
	LBR_ARRAY(struct lbr_site) checks;	/* nearest function first, then in code order */
	/* Calls that may give the error, and whose callees were not read. */
	LBR_ARRAY(struct lbr_site) calls;
	/* Optional: the end of the path. Checks that cannot have led to it are not listed. */
	const struct lbr_path *path;
	/* Optional: true if that callee is known not to have returned the error. */
	bool (*ruled_out)(const struct lbr_func *callee, const void *arg);
	const void *arg;
	bool complete;				/* nothing else can give the error */
};

struct lbr_site lbr_site__of_check(struct lbr_cfg *cfg, const struct lbr_check_edge *check);
int lbr_candidates__find(struct lbr_candidates *found, const struct lbr_text *text,
			 struct lbr_func *func, u64 retval, u8 size);
void lbr_candidates__exit(struct lbr_candidates *found);

#endif /* __LBRSNAP_CANDIDATES_H */
