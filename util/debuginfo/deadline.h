/* SPDX-License-Identifier: GPL-2.0 */
/* The time by which a live report must be done. One thread sets it, and another heeds it. */
#ifndef __LBRSNAP_DEADLINE_H
#define __LBRSNAP_DEADLINE_H

#include <stdbool.h>
#include <linux/types.h>
#include "util/time-utils.h"

struct lbr_deadline {
	u64	at;		/* by rdclock(), or 0 if there is none */
};

/* Work that cannot be stopped. It may outlive its caller, so it must own all that it uses. */
struct lbr_slow_call {
	void	(*run)(struct lbr_slow_call *call);
	void	(*discard)(struct lbr_slow_call *call);	/* frees it, with its result */
	bool	has_one_user;				/* private */
};

bool lbr_slow_call__run(struct lbr_slow_call *call, const struct lbr_deadline *deadline);

static inline void lbr_deadline__set(struct lbr_deadline *deadline, u64 at)
{
	__atomic_store_n(&deadline->at, at, __ATOMIC_RELAXED);
}

/* Is it more than @by nanoseconds past the deadline? */
static inline bool lbr_deadline__is_past(const struct lbr_deadline *deadline, u64 by)
{
	u64 at = __atomic_load_n(&deadline->at, __ATOMIC_RELAXED);

	return at && rdclock() > at + by;
}

#endif /* __LBRSNAP_DEADLINE_H */
