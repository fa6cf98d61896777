/* SPDX-License-Identifier: GPL-2.0 */
/* Recording, for the commands that do it. It returns 0 or a negative errno. */
#ifndef __LBRSNAP_CAPTURE_H
#define __LBRSNAP_CAPTURE_H

#include <stdio.h>
#include "lbrsnap/util/capture/target/options.h"
#include "lbrsnap/util/plan.h"
#include "lbrsnap/util/recording/writer.h"

/* For whoever reads a recording while it is made. */
struct lbr_consumer {
	lbr_listener	record;
	/* A function that the probe engine should descend into, or 0. */
	u64		(*next_descent)(void *arg);
	/* After a run of the command: what to probe in another. False if nothing is left. */
	bool		(*next_rerun)(void *arg, struct lbr_plan *plan);
	/* Likewise: the check whose values are to be read, or the likeliest. */
	bool		(*next_watch)(void *arg, struct lbr_watch *watch);
	/* Without --rerun: does the user want another run? */
	bool		(*confirm_rerun)(void *arg);
	/* While recording: such a check whose failure recurs, and what would settle one. */
	bool		(*next_recurring)(void *arg, struct lbr_watch *watch);
	bool		(*next_plan)(void *arg, struct lbr_plan *plan);
	/* A signal has come, and the recorder is about to finish. */
	void		(*on_stop)(void *arg);
	/* All is recorded, and a wait follows: for a busy kernel to detach, or for the command. */
	void		(*on_stopped)(void *arg);
	/* After that, with a file: add what its other readers should have. */
	void		(*append)(void *arg, struct lbr_writer *writer);
	void		*arg;
};

/* Set by a signal: its number. */
extern volatile int lbr_stop;

/* How to end the process, as perf record would. */
struct lbr_exit_status {
	int	status;
	int	signal;		/* to die of, or 0 */
};

int lbr_capture__record(const struct lbr_options *opts, const struct lbr_consumer *consumer,
			struct lbr_exit_status *ending, struct lbr_problem *problem);

#endif /* __LBRSNAP_CAPTURE_H */
