// SPDX-License-Identifier: GPL-2.0
/* A slow call is waited for until the deadline, and is freed once, whichever thread ends last. */
#include <semaphore.h>
#include "lbrsnap/util/debuginfo/deadline.h"
#include "unit.h"

static struct lbr_deadline deadline;
static sem_t may_end, was_discarded;
static int nr_runs;

static void run_at_once(struct lbr_slow_call *call __maybe_unused)
{
	nr_runs++;
}

static void outlast_deadline(struct lbr_slow_call *call __maybe_unused)
{
	lbr_deadline__set(&deadline, 1);
	sem_wait(&may_end);
}

static void discard(struct lbr_slow_call *call __maybe_unused)
{
	sem_post(&was_discarded);
}

void lbr_unit__deadline(void)
{
	const struct lbr_slow_call quick = { .run = run_at_once, .discard = discard };
	struct lbr_slow_call call = quick;

	sem_init(&may_end, 0, 0);
	sem_init(&was_discarded, 0, 0);
	expect(lbr_slow_call__run(&call, NULL) && nr_runs == 1);
	expect(lbr_slow_call__run(&call, &deadline) && nr_runs == 2);
	expect(sem_trywait(&was_discarded));

	call = (struct lbr_slow_call){ .run = outlast_deadline, .discard = discard };
	expect(!lbr_slow_call__run(&call, &deadline));
	expect(sem_trywait(&was_discarded));
	sem_post(&may_end);
	expect(!sem_wait(&was_discarded));

	/* Past the deadline, no call is begun. */
	call = quick;
	expect(!lbr_slow_call__run(&call, &deadline) && nr_runs == 2);
	expect(!sem_trywait(&was_discarded));
}
