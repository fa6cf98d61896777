/* SPDX-License-Identifier: GPL-2.0 */
/* The spare program handles the system calls that the first misses; see bpf_skel/preempt.h. */
#ifndef __LBRSNAP_SPARE_PROG_H
#define __LBRSNAP_SPARE_PROG_H

#include "bpf.h"

struct lbr_spare_prog {
	size_t	index;		/* in bpf->attached, just after the first program; or 0 */
	u64	counted_since;
	u64	nr_other_calls;	/* by untraced processes, up to @counted_since */
};

void lbr_spare_prog__attach(struct lbr_spare_prog *spare, struct lbr_bpf *bpf,
			    const struct lbr_attach_target *first,
			    const struct lbrsnap_point *constants);
void lbr_spare_prog__govern(struct lbr_spare_prog *spare, struct lbr_bpf *bpf, u64 now);

#endif /* __LBRSNAP_SPARE_PROG_H */
