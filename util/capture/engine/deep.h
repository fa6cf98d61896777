/* SPDX-License-Identifier: GPL-2.0 */
/* Deep tracing's hooks: which functions get one, and the links that they share. */
#ifndef __LBRSNAP_DEEP_H
#define __LBRSNAP_DEEP_H

#include "lbrsnap/util/capture/target/origins.h"
#include "bpf.h"
#include "misses.h"

#define LBR_LINK_KINDS (LBR_LINK_KPROBE_MULTI + 1)

/* Origins that share a link. A link cannot be edited, so to unhook one origin it is replaced. */
struct lbr_hook_set {
	enum lbr_link_kind kind;
	int		link;
	u8		turn;		/* 0 or 1, and flipped by each replacement */
	LBR_ARRAY(struct lbr_origin *) origins;
};

/* Why some origins have no hook. */
enum lbr_shortage {
	LBR_SHORT_OF_NOTHING,
	LBR_SHORT_OF_MEMORY,
	LBR_SHORT_BY_REFUSAL,	/* the kernel refused a link */
	LBR_SHORT_OF_LINKS,	/* the kernel has no usable kind of multi-link */
	LBR_SHORT_OF_CHAINS,	/* hooks would have no call chains */
};

struct lbr_deep {
	struct lbr_bpf		*bpf;
	struct lbr_points	*points;
	struct lbr_point	*point;		/* named by the raw events of all origins */
	struct lbr_origins	origins;
	bool			has_modules;	/* @origins covers modules too */

	int			programs[LBR_LINK_KINDS][2];	/* fds by turn, or 0 */
	LBR_ARRAY(struct lbr_hook_set) sets;
	size_t			nr_hooks;
	enum lbr_shortage	shortage;
	int			nr_refusals;

	struct lbr_misses	misses;		/* when a link or a node was lacking */
	u64			nr_missed_before;	/* calls missed by closed links */
};

bool lbr_deep__is_possible(const struct lbr_links *links);
const char *lbr_deep__why_impossible(const struct lbr_links *links);
void lbr_deep__list_fixed_hooks(struct lbr_points *points, const struct lbr_links *links,
				void (*attach)(struct lbr_point *point, void *arg), void *arg);
int lbr_deep__open(struct lbr_deep *deep, struct lbr_bpf *bpf, struct lbr_points *points,
		   struct lbr_point *point);
bool lbr_deep__can_hook_all(struct lbr_bpf *bpf, struct lbr_points *points);
int lbr_deep__hook(struct lbr_deep *deep, const struct lbr_plan *plan);
void lbr_deep__load_for_unhooking(struct lbr_deep *deep);
int lbr_deep__unhook_dropped(struct lbr_deep *deep);
size_t lbr_deep__nr_tried(const struct lbr_deep *deep);
bool lbr_deep__can_see_more(const struct lbr_deep *deep, const struct lbr_plan *plan);
u64 lbr_deep__nr_missed(const struct lbr_deep *deep);
void lbr_deep__close(struct lbr_deep *deep);

#endif /* __LBRSNAP_DEEP_H */
