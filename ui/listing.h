/* SPDX-License-Identifier: GPL-2.0 */
/* perf's annotation of a function, with one path marked on it. */
#ifndef __LBRSNAP_LISTING_H
#define __LBRSNAP_LISTING_H

#include "page.h"
#include "format.h"

/* The column of the "|" between the path's marks and the code. */
#define LBR_LISTING_RULE	10
/* The columns before the code: a space, an arrow for a jump, call or return, and a space. */
#define LBR_LISTING_ARROW	3

/* The options that perf's annotate_opts lacks. */
struct lbr_listing_options {
	bool	bytes;
	bool	text_arrows;	/* in UTF-8; without it, the browser draws each line's glyph */
};

void lbr_listing_options__init(struct lbr_listing_options *opts);
int lbr_listing__code_column(const struct lbr_listing_options *opts);
int lbr_listing__write(struct lbr_page *page, const struct lbr_path_count *path,
		       const struct lbr_cfg *cfg, const struct lbr_listing_options *opts);
int lbr_print__annotation(struct lbr_out *out, const struct lbr_cause *cause);

/*
 * The instruction under which @idx is listed. The graph splits a conditional tail call, such as
 * "jne other_function", into a conditional and a made-up jump; a listing shows only the real one.
 */
static inline u32 lbr_cfg__listed(const struct lbr_cfg *cfg, u32 idx)
{
	return idx < cfg->nr_real ? idx : lbr_cfg__index(cfg, cfg->insns[idx].addr);
}

#endif /* __LBRSNAP_LISTING_H */
