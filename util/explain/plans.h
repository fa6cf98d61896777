/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a live report asks the recorder to probe, in a rerun or when a failure recurs. A "plan" asks
 * for the branches of some functions, and a "watch" for the values at one check.
 */
#ifndef __LBRSNAP_PLANS_H
#define __LBRSNAP_PLANS_H

#include "causes.h"
#include "util/mutex.h"

/* A recurring failure of a service whose check is not yet known. */
struct lbr_open_question {
	const struct lbr_target	*target;
	s64			retval;
	u64			seen_at, period;
	int			nr_plans;
	bool			is_settled;
};

/* The report's thread adds to these queues, and the recorder's takes from them. */
struct lbr_plans {
	struct mutex		lock;
	LBR_ARRAY(struct lbr_watch) watches;
	LBR_ARRAY(struct lbr_plan) probes;
	size_t			nr_watches_taken, nr_probes_taken;

	LBR_ARRAY(struct lbr_open_question) questions;	/* only the report's thread uses these */
};

void lbr_plans__init(struct lbr_plans *plans);
void lbr_plans__exit(struct lbr_plans *plans);
int lbr_plans__note(struct lbr_plans *plans, struct lbr_cause *cause, struct lbr_path_count *path,
		    const struct lbr_snapshot *snap);
bool lbr_plans__take_watch(struct lbr_plans *plans, struct lbr_watch *watch);
bool lbr_plans__take(struct lbr_plans *plans, struct lbr_plan *plan);

bool lbr_report__plan_rerun(const struct lbr_report *report, struct lbr_plan *plan);
bool lbr_report__plan_watch(const struct lbr_report *report, struct lbr_watch *watch);

#endif /* __LBRSNAP_PLANS_H */
