/* SPDX-License-Identifier: GPL-2.0 */
/* What happened and what to change, for someone who has never read kernel code. */
#ifndef __LBRSNAP_SUMMARY_H
#define __LBRSNAP_SUMMARY_H

#include "attempt.h"

/* In bytes. It is part of the JSON interface. */
#define LBR_MAX_SUMMARY 320

struct lbr_summary {
	char			text[LBR_MAX_SUMMARY + 1];
	/* Of the cause's example. They are slow to find, and the proof shows them too. */
	struct lbr_check_values	vals;
};

void lbr_cause__summarize(const struct lbr_cause *cause, struct lbr_summary *summary);

#endif /* __LBRSNAP_SUMMARY_H */
