/* SPDX-License-Identifier: GPL-2.0 */
/* The entry to recording, for 'record' and 'why'. */
#ifndef __LBRSNAP_CAPTURE_H
#define __LBRSNAP_CAPTURE_H

#include <stdio.h>
#include "lbrsnap/util/capture/target/options.h"
#include "lbrsnap/util/recording/writer.h"
#include "steering.h"

/* Reads a recording while it is made, as 'why' does. The recorder's thread makes each call. */
struct lbr_consumer {
	/* Gets each record of perf.data as it is written. */
	lbr_listener	record;
	/* A signal has come, and the recorder is about to finish. */
	void		(*on_stop)(void *arg);
	/* All is recorded. Another thread is detaching meanwhile. */
	void		(*on_stopped)(void *arg);
	/* Called last, if there is a file: the consumer may add records for its later readers. */
	void		(*append)(void *arg, struct lbr_writer *writer);
	const struct lbr_steering *steering;
	void		*arg;
};

/* The number of the signal that has asked the recorder to stop, or 0. */
extern volatile int lbr_stop;

/* How to end the process, as perf record would. */
struct lbr_exit_status {
	int	status;
	int	signal;		/* to die of, or 0 */
};

/* @consumer may be NULL. Returns 0, or a negative errno with @problem set. */
int lbr_capture__record(const struct lbr_options *opts, const struct lbr_consumer *consumer,
			struct lbr_exit_status *ending, struct lbr_problem *problem);

#endif /* __LBRSNAP_CAPTURE_H */
