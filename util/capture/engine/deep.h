/* SPDX-License-Identifier: GPL-2.0 */
/* Deep tracing's hooks: attaching them, following modules, and sparing other processes. */
#ifndef __LBRSNAP_DEEP_H
#define __LBRSNAP_DEEP_H

#include "lbrsnap/util/capture/target/origins.h"
#include "bpf.h"

/* Origins that share a link. To drop one of them, the link is made anew. */
struct lbr_hook_set {
	enum lbr_link_kind kind;
	int		link;		/* or -1 */
	LBR_ARRAY(u64)	addrs;
	LBR_ARRAY(u32)	btf_ids;
};

struct lbr_deep {
	struct lbr_bpf		*bpf;
	struct lbr_points	*points;
	struct lbr_point	*point;		/* that the origins' records name */
	int			programs[LBR_LINK_KPROBE_MULTI + 1];	/* by kind of link, or 0 */
	LBR_ARRAY(struct lbr_hook_set) sets;
	struct hashmap		states;		/* by function: enum lbr_hook_state */
	struct hashmap		returns;	/* by function: enum lbr_returns */
	size_t			nr_hooks;

	u16			*hits;		/* the kernel's counts, by LBRSNAP_HIT_SLOT() */
	u64			counted_since;
	long			round;		/* of the governor */
	struct hashmap		hot_in;		/* the last one, by address */
	LBR_ARRAY(u64)		dropped;
};

bool lbr_deep__is_possible(const struct lbr_links *links, const struct lbr_ksyms *ksyms);
int lbr_deep__list_fixed_hooks(struct lbr_points *points, const struct lbr_links *links,
			       int (*attach)(struct lbr_point *point, void *arg), void *arg);
int lbr_deep__open(struct lbr_deep *deep, struct lbr_bpf *bpf, struct lbr_points *points,
		   struct lbr_point *point);
int lbr_deep__hook(struct lbr_deep *deep);
void lbr_deep__close(struct lbr_deep *deep);

bool lbr_deep__find_hot(struct lbr_deep *deep, u64 now);
void lbr_deep__drop_hot(struct lbr_deep *deep);

#endif /* __LBRSNAP_DEEP_H */
