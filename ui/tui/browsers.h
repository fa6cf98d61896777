/* SPDX-License-Identifier: GPL-2.0 */
/* The screens of the TUI. Each runs until the user leaves it, and returns 0 or a negative errno. */
#ifndef __LBRSNAP_BROWSERS_H
#define __LBRSNAP_BROWSERS_H

#include "lbrsnap/ui/listing.h"

/* As the step for lbr_browse__code(): open at the check. */
#define LBR_AT_VERDICT (-1)

int lbr_browse__preview(const struct lbr_report *report);
int lbr_browse__list(const struct lbr_report *report, struct lbr_listing_options *opts);
int lbr_browse__cause(const struct lbr_cause *cause, struct lbr_listing_options *opts);
int lbr_browse__code(const struct lbr_cause *cause, size_t path, s32 step,
		     struct lbr_listing_options *opts);

#endif /* __LBRSNAP_BROWSERS_H */
