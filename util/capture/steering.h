/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The only way in which explaining steers capture.
 *
 * Data flows from the recorder to the report. But only the report knows which verdict is still
 * uncertain, and so where a probe would help. Under 'why' the recorder therefore asks it the
 * questions below; 'record' has no report, and asks none.
 *
 * The recorder always asks, from its own thread, and the report only answers. An answer is plain
 * data from util/plan.h: kernel addresses, and loads to make. It is a wish, which the recorder may
 * cut down or refuse, since the deny list, the budgets and --max-probes are its own. What the
 * probes then see reaches the report as all else does, in the recording.
 *
 * probing.c asks, and ui/cmd/why.c answers, with the help of util/explain/plans.c.
 */
#ifndef __LBRSNAP_STEERING_H
#define __LBRSNAP_STEERING_H

#include "lbrsnap/util/plan.h"

/* Each gets the consumer's argument. False or 0 means that nothing is wanted. */
struct lbr_steering {
	/*
	 * Between two runs of a command, for --rerun. These may block until all that has been
	 * recorded is explained.
	 */

	/* Which functions should have probes in another run, to find the main cause's check? */
	bool	(*plan_rerun)(void *arg, struct lbr_plan *plan);
	/* At which check should another run read the compared values? */
	bool	(*watch_in_rerun)(void *arg, struct lbr_watch *watch);
	/* --rerun was not given: does the user agree to another run? */
	bool	(*confirm_rerun)(void *arg);

	/*
	 * In each round of the record loop, for a failure that recurs, as a service's does. These
	 * must not block, or the ring buffers would fill.
	 */

	/* Which functions should have probes for a while, to find such a failure's check? */
	bool	(*plan_recurring)(void *arg, struct lbr_plan *plan);
	/* At which check should its next occurrence read the compared values? */
	bool	(*watch_recurring)(void *arg, struct lbr_watch *watch);
	/* For '--engine probe': the address of an unprobed callee that errors keep coming from. */
	u64	(*pick_callee)(void *arg);
};

#endif /* __LBRSNAP_STEERING_H */
