/* SPDX-License-Identifier: GPL-2.0 */
/* How a command ended, and what the recorder found beside a snapshot, in words. */
#ifndef __LBRSNAP_UI_ENDING_H
#define __LBRSNAP_UI_ENDING_H

#include "words.h"

void lbr_print__facts(struct lbr_out *out, const struct lbr_snapshot *snap, const char *indent);
void lbr_print__trail(struct lbr_out *out, const struct lbr_report *report, const char *indent);
void lbr_print__outcome(struct lbr_out *out, const struct lbr_report *report);
bool lbr_say__subject(struct lbr_out *out, const struct lbr_snapshot *snap);

static inline bool lbr_report__is_sure(const struct lbr_report *report)
{
	return report->main.cause && !report->main.trail.rival && !report->main.trail.is_unsure;
}

#endif /* __LBRSNAP_UI_ENDING_H */
