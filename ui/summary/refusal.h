/* SPDX-License-Identifier: GPL-2.0 */
/* The second half of a summary: why the kernel refused, in an operator's words. */
#ifndef __LBRSNAP_UI_REFUSAL_H
#define __LBRSNAP_UI_REFUSAL_H

#include "lbrsnap/ui/format.h"

struct lbr_summary_input {
	const struct lbr_explanation	*expl;
	const struct lbr_snapshot	*snap;
	struct lbr_check_values		vals;

	/* What has been said so far. */
	bool				has_reason, has_message;
	u32				knobs;		/* a bit for each of vals.knobs */
};

void lbr_say__refusal(struct lbr_out *out, struct lbr_summary_input *refusal);
void lbr_print__more_reasons(struct lbr_out *out, struct lbr_summary_input *refusal);

#endif /* __LBRSNAP_UI_REFUSAL_H */
