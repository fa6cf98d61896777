/* SPDX-License-Identifier: GPL-2.0 */
/* report --baseline: the failures of a good run, to tell which failures of a bad run are new. */
#ifndef __LBRSNAP_BASELINE_H
#define __LBRSNAP_BASELINE_H

#include "causes.h"

struct lbr_baseline_call;

struct lbr_baseline {
	struct lbr_report	report;		/* its @fills points back here */
	/* By call, error and object: an index of @entries. */
	struct lbr_keymap	calls;
	/* The explanations that each of those keys has had in the good run. */
	LBR_ARRAY(struct lbr_baseline_call) entries;
	struct lbr_key		key;
};

void lbr_baseline__init(struct lbr_baseline *baseline);
int lbr_baseline__add(struct lbr_baseline *baseline, const struct lbr_explanation *expl,
		      const struct lbr_snapshot *snap);
bool lbr_baseline__has(struct lbr_baseline *baseline, const struct lbr_input *input,
		       const struct lbr_explanation *expl, const struct lbr_snapshot *snap);
void lbr_baseline__exit(struct lbr_baseline *baseline);

#endif /* __LBRSNAP_BASELINE_H */
