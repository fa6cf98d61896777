/* SPDX-License-Identifier: GPL-2.0 */
/* The governor finds the hooks of deep tracing that slow untraced processes too much. */
#ifndef __LBRSNAP_GOVERNOR_H
#define __LBRSNAP_GOVERNOR_H

#include "lbrsnap/util/capture/target/origins.h"
#include "bpf.h"

struct lbr_governor {
	u16	*hits;		/* the BPF program's counts, by LBRSNAP_HIT_SLOT(); or NULL */
	u64	counted_since;
	u32	round;		/* calls of lbr_governor__drop_hot() so far */
};

int lbr_governor__open(struct lbr_governor *g, const struct lbr_bpf *bpf);
void lbr_governor__close(struct lbr_governor *g);
u64 lbr_governor__limit(u64 span);
bool lbr_governor__drop_hot(struct lbr_governor *g, struct lbr_origins *origins, u64 now);

#endif /* __LBRSNAP_GOVERNOR_H */
