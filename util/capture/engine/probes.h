/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The probe engine: an LBR in software, made of kprobes.
 *
 * Probes are placed in batches while recording goes on, and an epoch is the number of a batch. A
 * call carries the epoch in which it began, and later probes are ignored for it, since they may
 * have seen only a part of it.
 */
#ifndef __LBRSNAP_CAPTURE_PROBES_H
#define __LBRSNAP_CAPTURE_PROBES_H

#include "lbrsnap/util/capture/host/text_saver.h"
#include "lbrsnap/util/code/cfg.h"
#include "bpf.h"
#include "kprobes.h"

/* A function that has probes, or is queued for them. */
struct lbr_probed_func {
	u64	addr;
	int	depth;		/* in calls below a target */
	u32	epoch;		/* of its probes; 0 while it has none */
	bool	refused;	/* the kernel accepted none of them */
	LBR_ARRAY(u64) unprobed;	/* its conditional jumps that have no probe */
};

struct lbr_probes {
	struct lbr_text_saver	*saver;
	struct lbr_bpf		*bpf;
	int			max_depth;
	const volatile int	*stop;		/* when set, give up placing */

	struct lbr_kprobes	kprobes;
	LBR_ARRAY(struct lbr_probed_func) funcs;
	size_t			nr_done;	/* the rest of @funcs is the queue */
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
