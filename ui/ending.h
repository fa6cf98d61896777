/* SPDX-License-Identifier: GPL-2.0 */
/* Prints how a command ended, and the facts that the recorder found beside a snapshot. */
#ifndef __LBRSNAP_UI_ENDING_H
#define __LBRSNAP_UI_ENDING_H

#include "summary/summary.h"

void lbr_print__facts(struct lbr_out *out, const struct lbr_snapshot *snap, const char *indent,
		      const char *said);
void lbr_print__trail(struct lbr_out *out, const struct lbr_report *report, const char *indent,
		      const char *said);
void lbr_print__outcome(struct lbr_out *out, const struct lbr_report *report);

#endif /* __LBRSNAP_UI_ENDING_H */
