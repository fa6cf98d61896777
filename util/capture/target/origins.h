/* SPDX-License-Identifier: GPL-2.0 */
/* The functions in which errors are made: those whose code holds an errno constant. */
#ifndef __LBRSNAP_ORIGINS_H
#define __LBRSNAP_ORIGINS_H

#include "points.h"

struct lbr_origin {
	u64		addr;
	u32		btf_id;		/* 0 unless a trampoline can be attached */
	enum lbr_returns returns;
};

struct lbr_origins {
	LBR_ARRAY(struct lbr_origin) all;
};

int lbr_origins__find(struct lbr_origins *origins, struct lbr_points *points);

#endif /* __LBRSNAP_ORIGINS_H */
