/* SPDX-License-Identifier: GPL-2.0 */
/* What other processes pay for the function tracer, and in which functions. */
#ifndef __LBRSNAP_BYSTANDERS_H
#define __LBRSNAP_BYSTANDERS_H

#include "lbrsnap/util/capture/engine/bpf.h"
#include "lbrsnap/util/capture/host/ksyms.h"

struct lbr_bystanders {
	LBR_ARRAY(int)	clocks;		/* a sampling event on each CPU */
	u32		nr_read;	/* of the BPF program's samples */
	/* Since functions were last dropped. */
	u32		nr_samples;
	LBR_ARRAY(u64)	hits;		/* for each sample in the tracer, the traced function */
	size_t		nr_old_hits;	/* of those */
	u64		hurry_until;	/* a time, or 0 while it samples slowly */
};

int lbr_bystanders__open(struct lbr_bystanders *b, const struct lbr_bpf *bpf);
bool lbr_bystanders__pay_too_much(struct lbr_bystanders *b, const struct lbr_bpf *bpf,
				  const struct lbr_ksyms *ksyms, u64 now);
void lbr_bystanders__start_over(struct lbr_bystanders *b, const struct lbr_bpf *bpf);
void lbr_bystanders__close(struct lbr_bystanders *b);

#endif /* __LBRSNAP_BYSTANDERS_H */
