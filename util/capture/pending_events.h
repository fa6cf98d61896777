/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Deep tracing's pending events reach the recorder before the delivery that they explain, such as
 * the exit of a system call. This holds them until that arrives.
 */
#ifndef __LBRSNAP_PENDING_EVENTS_H
#define __LBRSNAP_PENDING_EVENTS_H

#include "lbrsnap/bpf_skel/lbrsnap_data.h"
#include "lbrsnap/util/array.h"

struct lbr_pending {
	LBR_ARRAY(struct lbrsnap_raw_event *) waiting;
	LBR_ARRAY(struct lbrsnap_raw_event *) taken;	/* for the last delivery, oldest first */
	/* The errors that were delivered to one thread within one system call. */
	u32			batch_tid;
	u64			batch_since;
	LBR_ARRAY(s64)		batch;
};

int lbr_pending__add(struct lbr_pending *pending, const struct lbrsnap_raw_event *raw, size_t size);
int lbr_pending__take(struct lbr_pending *pending, const struct lbrsnap_raw_event *delivery);
u32 lbr_pending__rank(struct lbr_pending *pending, const struct lbrsnap_raw_event *delivery);
void lbr_pending__exit(struct lbr_pending *pending);

#endif /* __LBRSNAP_PENDING_EVENTS_H */
