/* SPDX-License-Identifier: GPL-2.0 */
/* Holds the records from below a delivery until that delivery's own arrives. */
#ifndef __LBRSNAP_BELOW_H
#define __LBRSNAP_BELOW_H

#include "lbrsnap/bpf_skel/lbrsnap_data.h"
#include "lbrsnap/util/array.h"

struct lbr_below {
	LBR_ARRAY(struct lbrsnap_record *) waiting;
	LBR_ARRAY(struct lbrsnap_record *) taken;	/* for the last delivery, oldest first */
	/* The errors that one thread has been answered with since the same time. */
	u32			batch_tid;
	u64			batch_since;
	LBR_ARRAY(s64)		batch;
};

int lbr_below__add(struct lbr_below *below, const struct lbrsnap_record *record, size_t size);
int lbr_below__take(struct lbr_below *below, const struct lbrsnap_record *delivery);
u32 lbr_below__rank(struct lbr_below *below, const struct lbrsnap_record *delivery);
void lbr_below__exit(struct lbr_below *below);

#endif /* __LBRSNAP_BELOW_H */
