/* SPDX-License-Identifier: GPL-2.0 */
/* Which of a recording's failures are routine, and which one made its command fail. */
#ifndef __LBRSNAP_MAIN_CAUSE_H
#define __LBRSNAP_MAIN_CAUSE_H

#include "lbrsnap/util/recording/recording.h"
#include "trail.h"

struct lbr_report;

struct lbr_main_cause {
	struct lbr_failures		failures;
	struct lbr_tasks		tasks;
	u64				now;		/* of the newest failure or task event */

	/* lbr_main_cause__choose() sets these. They are empty if the command succeeded. */
	struct lbr_trail		trail;
	const struct lbr_cause		*cause;
	const struct lbr_snapshot	*snapshot;
};

int lbr_main_cause__add(struct lbr_main_cause *main, struct lbr_cause *cause,
			const struct lbr_explanation *expl, const struct lbr_snapshot *snap);
bool lbr_main_cause__merge_socket_error(struct lbr_main_cause *main,
					const struct lbr_recording *rec,
					const struct lbr_snapshot *snap);
const struct lbr_failure *lbr_main_cause__add_evidence(struct lbr_main_cause *main, u64 sample,
						       u32 evidence);
int lbr_main_cause__add_task_event(struct lbr_main_cause *main, const struct lbr_task_event *event);
const struct lbr_failure *lbr_main_cause__best(const struct lbr_report *report);
void lbr_main_cause__choose(struct lbr_report *report);
void lbr_main_cause__exit(struct lbr_main_cause *main);

#endif /* __LBRSNAP_MAIN_CAUSE_H */
