/* SPDX-License-Identifier: GPL-2.0 */
/* The lines that a site's check can be at, where there is no source. */
#ifndef __LBRSNAP_DWARF_CHECK_H
#define __LBRSNAP_DWARF_CHECK_H

#include "site_context.h"

#define LBR_MAX_LINES 6

struct lbr_dwarf_checks {
	const struct lbr_site_context	*context;
	bool				is_error;	/* the check led to an errno */
	struct lbr_inline_frame		at[LBR_MAX_LINES];	/* the likeliest first */
	int				nr;
	u32				doubts;
};

void lbr_dwarf_checks__find(struct lbr_dwarf_checks *checks);
struct lbr_inline_frame lbr_inlines__call(const struct lbr_inlines *chain);

#endif /* __LBRSNAP_DWARF_CHECK_H */
