/* SPDX-License-Identifier: GPL-2.0 */
/* Bystanders are the processes that are not traced. Measure what the function tracer costs them. */
#ifndef __LBRSNAP_BYSTANDERS_H
#define __LBRSNAP_BYSTANDERS_H

#include "lbrsnap/util/capture/engine/bpf.h"
#include "lbrsnap/util/capture/host/ksyms.h"

struct lbr_bystanders {
	LBR_ARRAY(int)	clocks;		/* a sampling event on each CPU */
	u32		nr_read;	/* how many of the BPF program's samples were read */
	/* These three count from the last lbr_bystanders__start_over(). */
	u32		nr_samples;
	LBR_ARRAY(u64)	hits;		/* for each sample in the tracer, the traced function */
	size_t		nr_old_hits;	/* hits.nr when fast sampling last ended */
	u64		fast_until;	/* end of this round of fast sampling, or 0 */
};

int lbr_bystanders__open(struct lbr_bystanders *b, const struct lbr_bpf *bpf);
bool lbr_bystanders__pay_too_much(struct lbr_bystanders *b, const struct lbr_bpf *bpf,
				  const struct lbr_ksyms *ksyms, u64 now);
void lbr_bystanders__start_over(struct lbr_bystanders *b, const struct lbr_bpf *bpf);
void lbr_bystanders__close(struct lbr_bystanders *b);

#endif /* __LBRSNAP_BYSTANDERS_H */
