/* SPDX-License-Identifier: GPL-2.0 */
/* A function's recorded instructions and its source, with one path marked. */
#ifndef __LBRSNAP_LISTING_H
#define __LBRSNAP_LISTING_H

#include "page.h"
#include "words.h"

/* Columns: the count and the marks, a rule, the offset, and room for a jump's arrow. */
#define LBR_LISTING_RULE	10
#define LBR_LISTING_ARROW	3

struct lbr_listing_options {
	bool	source, line_numbers, addresses, bytes;
	bool	arrows;		/* for the browser */
};

void lbr_listing_options__init(struct lbr_listing_options *opts);
int lbr_listing__code_column(const struct lbr_listing_options *opts);
int lbr_listing__write(struct lbr_page *page, const struct lbr_share *share,
		       const struct lbr_cfg *cfg, const struct lbr_listing_options *opts);
int lbr_print__annotation(struct lbr_out *out, const struct lbr_cause *cause);

/* A conditional return or tail call is two instructions in a cfg, and one in a listing. */
static inline u32 lbr_cfg__listed(const struct lbr_cfg *cfg, u32 idx)
{
	return idx < cfg->nr_real ? idx : lbr_cfg__index(cfg, cfg->insns[idx].addr);
}

#endif /* __LBRSNAP_LISTING_H */
