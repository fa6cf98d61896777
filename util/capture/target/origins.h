/* SPDX-License-Identifier: GPL-2.0 */
/* The functions in which errors are made: those whose code holds an errno constant. */
#ifndef __LBRSNAP_ORIGINS_H
#define __LBRSNAP_ORIGINS_H

#include "lbrsnap/util/capture/host/ftrace.h"
#include "lbrsnap/util/plan.h"
#include "points.h"

struct lbr_origin {
	u64		addr;
	u32		btf_id;		/* 0 unless a trampoline can be attached */
	enum lbr_returns returns;
	enum lbr_hook_state state;
	bool		lacks_site;	/* it only seemed to have an ftrace site */

	/* Where not every origin can have a hook, hook_plan.c chooses by these. */
	u32		weight, nearness;	/* see lbr_origins__rank() */
	bool		is_slept_in;
	bool		was_hooked;	/* in any run so far */

	u32		hot_in;		/* last governor round in which others hit it often */
};

struct lbr_origins {
	LBR_ARRAY(struct lbr_origin) all;	/* by address */
	size_t nr_checked, nr_without_site;	/* by lbr_origins__check_sites() */
};

int lbr_origins__find(struct lbr_origins *origins, struct lbr_points *points, bool in_modules);
bool lbr_origins__compare_sites(struct lbr_origins *origins, const struct lbr_ftrace_sites *sites);
bool lbr_origins__check_sites(struct lbr_origins *origins);
struct lbr_origin *lbr_origins__at(const struct lbr_origins *origins, u64 addr);
bool lbr_origin__describe(struct lbr_origin *origin, struct lbr_points *points,
			  const struct lbr_ksym *sym);

/* In ranking.c */
int lbr_origins__rank(struct lbr_origins *origins, struct lbr_points *points,
		      const struct lbr_plan *plan);

#endif /* __LBRSNAP_ORIGINS_H */
