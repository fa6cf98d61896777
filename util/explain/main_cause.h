/* SPDX-License-Identifier: GPL-2.0 */
/* Of a command's failures, the one that most likely made it fail. */
#ifndef __LBRSNAP_MAIN_CAUSE_H
#define __LBRSNAP_MAIN_CAUSE_H

#include "lbrsnap/util/array.h"
#include "lbrsnap/util/snapshot.h"

struct lbr_cause;
struct lbr_explanation;
struct lbr_report;

/* One failure of the command, while what follows it may still change its score. */
struct lbr_failure {
	struct lbr_cause		*cause;
	const struct lbr_explanation	*expl;
	struct lbr_snapshot		snapshot;	/* without what was below it */
	u64				sample;
	u32				run;
	u32				evidence;	/* enum lbr_evidence */
	bool				in_search;	/* one of several tries */
};

struct lbr_main_cause {
	LBR_ARRAY(struct lbr_failure)	failures;	/* oldest first */

	/* lbr_main_cause__choose() sets these. They are NULL if the command succeeded. */
	const struct lbr_cause		*cause;
	const struct lbr_snapshot	*snapshot;
	const struct lbr_cause		*rival;		/* that is nearly as likely */
};

int lbr_main_cause__add(struct lbr_main_cause *main, struct lbr_cause *cause,
			const struct lbr_explanation *expl, const struct lbr_snapshot *snap);
void lbr_main_cause__add_evidence(struct lbr_main_cause *main, u64 sample, u32 evidence);
const struct lbr_failure *lbr_main_cause__best(const struct lbr_main_cause *main);
void lbr_main_cause__choose(struct lbr_report *report);
void lbr_main_cause__exit(struct lbr_main_cause *main);

#endif /* __LBRSNAP_MAIN_CAUSE_H */
