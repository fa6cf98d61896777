/* SPDX-License-Identifier: GPL-2.0 */
/* report --diff: where the failing calls of a function diverge from the succeeding ones. */
#ifndef __LBRSNAP_DIFF_H
#define __LBRSNAP_DIFF_H

#include "lbrsnap/ui/format.h"

int lbr_print__diff(struct lbr_out *out, const struct lbr_report *report,
		    struct lbr_problem *problem);

#endif /* __LBRSNAP_DIFF_H */
