/* SPDX-License-Identifier: GPL-2.0 */
/* Finds out what works on this machine by tracing a harmless system call of our own. */
#ifndef __LBRSNAP_TRIAL_H
#define __LBRSNAP_TRIAL_H

#include "lbrsnap/util/capture/host/ksyms.h"
#include "bpf.h"

struct lbr_trial {
	u64	filter;		/* 0 to try only fexit, without the LBR */
	bool	early;		/* use the early snapshots of the series in kernel/ */

	u32	wasted;		/* result: the tracer's own entries, at best */
	u32	kept;		/* result: the entries that were left */
};

int lbr_trial__run(struct lbr_trial *trial, struct lbr_ksyms *ksyms, struct lbr_problem *problem);
int lbr_trial__helper(struct lbr_bpf *bpf, int cpu, u64 filter, struct lbr_problem *problem);
bool lbr_trial__has_early(struct lbr_bpf *bpf, struct lbr_ksyms *ksyms);
bool lbr_trial__has_chains(struct lbr_bpf *bpf, const struct lbr_ksyms *ksyms);

#endif /* __LBRSNAP_TRIAL_H */
