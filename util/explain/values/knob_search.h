/* SPDX-License-Identifier: GPL-2.0 */
/* What the files that look for knobs share. knobs.c says where to look. */
#ifndef __LBRSNAP_KNOB_SEARCH_H
#define __LBRSNAP_KNOB_SEARCH_H

#include "values.h"

/* More than LBR_MAX_KNOBS, as the best are only chosen at the end. */
#define LBR_MAX_FOUND 16

struct lbr_knobs {
	struct lbr_knob	at[LBR_MAX_FOUND];
	int		nr;
};

struct lbr_knob_search {
	struct lbr_knobs		*knobs;
	const struct lbr_case		*c;
	const struct lbr_snapshot	*snap;
	const struct lbr_check		*check;
	/* These go into each knob that is added. */
	bool				decides, is_tentative;
};

static inline const struct lbr_inlines *lbr_knob_search__lines(const struct lbr_knob_search *ks,
							       struct lbr_cfg *cfg, u32 idx)
{
	u64 addr = cfg->insns[idx].addr;

	return lbr_lines__at(ks->c->lines, lbr_cfg__part(cfg, addr), addr);
}

/* In knob_list.c */
struct lbr_knob *lbr_knob_search__add(const struct lbr_knob_search *ks, enum lbr_knob_kind kind,
				      const char *name);
void lbr_knobs__add(struct lbr_knobs *knobs, const struct lbr_knobs *more, bool is_tentative);
void lbr_knobs__finish_check(struct lbr_knobs *knobs);
void lbr_knobs__add_candidate(struct lbr_knobs *knobs, const struct lbr_knobs *its, bool is_first);
void lbr_knobs__sort(struct lbr_knobs *knobs);

/* In limits.c */
void lbr_knob_search__add_loaded(const struct lbr_knob_search *ks, struct lbr_cfg *cfg, u32 idx);
void lbr_knob_search__add_named_limits(const struct lbr_knob_search *ks);
bool lbr_knob_search__add_ucount(const struct lbr_knob_search *ks, struct lbr_cfg *cfg, u32 call);

/* In capabilities.c */
bool lbr_knob_search__add_capable(const struct lbr_knob_search *ks, struct lbr_cfg *cfg, u32 call);

#endif /* __LBRSNAP_KNOB_SEARCH_H */
