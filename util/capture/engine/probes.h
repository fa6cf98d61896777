/* SPDX-License-Identifier: GPL-2.0 */
/* The probe engine: a branch recorder made of kprobes. */
#ifndef __LBRSNAP_CAPTURE_PROBES_H
#define __LBRSNAP_CAPTURE_PROBES_H

#include "lbrsnap/util/capture/host/text_saver.h"
#include "lbrsnap/util/code/cfg.h"
#include "bpf.h"
#include "kprobes.h"

struct lbr_probed_func {
	u64	addr;
	int	depth;
	u32	epoch;		/* from which its probes count; 0 while it has none */
	bool	refused;
	LBR_ARRAY(u64) unprobed;
};

struct lbr_probes {
	struct lbr_text_saver	*saver;
	struct lbr_bpf		*bpf;
	int			max_depth;
	const volatile int	*stop;		/* when set, give up placing */

	struct lbr_kprobes	kprobes;
	LBR_ARRAY(struct lbr_probed_func) funcs;
	size_t			nr_done;	/* of @funcs */
	struct hashmap		sites;		/* from a probe's address to its epoch */
	u32			epoch;		/* of the newest probes */
	u32			published;	/* the epoch that the recording knows of */
	u32			nr_funcs, nr_refused, nr_over_budget;
};

int lbr_probes__open(struct lbr_probes *p, struct lbr_problem *problem);
void lbr_probes__close(struct lbr_probes *p);
int lbr_probes__want(struct lbr_probes *p, u64 addr, int depth);
int lbr_probes__place(struct lbr_probes *p, size_t budget, struct lbr_problem *problem);

/* In hits.c */
void lbr_probes__withdraw(struct lbr_probes *p);
void lbr_probes__branches(struct lbr_probes *p, const struct lbrsnap_hits *hits, u32 frame,
			  struct branch_entry *buf, struct lbr_snapshot *snap);

#endif /* __LBRSNAP_CAPTURE_PROBES_H */
