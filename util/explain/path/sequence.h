/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A sequence is the usable part of a snapshot's branch stack: the taken branches of the traced
 * code, and the reason why there are no older ones. In this folder, an "edge" is one of those
 * branches.
 */
#ifndef __LBRSNAP_SEQUENCE_H
#define __LBRSNAP_SEQUENCE_H

#include "lbrsnap/util/array.h"
#include "lbrsnap/util/code/cfg.h"
#include "lbrsnap/util/snapshot.h"

/* All that a path and a verdict depend on. */
struct lbr_query {
	const struct lbr_text		*text;
	const struct lbr_snapshot	*snap;
	enum lbr_engine			engine;
	u64				filter;		/* PERF_SAMPLE_BRANCH_* */
};

/*
 * What lies before the oldest usable branch. The order matters: from LBR_CUT_BROKEN on, the branch
 * stack was overwritten, and from LBR_CUT_TRACER on, it also shows by what.
 */
enum lbr_cut {
	LBR_CUT_NONE,		/* the function's entry */
	LBR_CUT_DEPTH,		/* the branch stack holds no more */
	LBR_CUT_GAP,		/* probes missed hits */
	LBR_CUT_BROKEN,		/* branches that fit no path */
	LBR_CUT_UNSAVED,	/* branches in code that the recording does not have */
	LBR_CUT_TRACER,		/* another tracer, or a snapshot further down */
	LBR_CUT_INTERRUPT,
	LBR_CUT_FAULT,
	LBR_CUT_SHORT,		/* a context switch wiped it, or the driver dropped entries */
	LBR_CUT_SWITCH,
	LBR_CUT_BAD_ADDRESS,	/* a fault that ended in an exception fixup */
};

struct lbr_edge {
	u64	from, to;
	u32	branch;		/* its index in the snapshot */
	bool	traced_after;	/* a BPF program ran between this and the next newer edge */
};

struct lbr_sequence {
	LBR_ARRAY(struct lbr_edge) edges;	/* newest first */
	LBR_ARRAY(struct lbr_edge) calls;	/* indirect calls that probes saw */
	bool		all_kinds;		/* not just conditionals */
	enum lbr_cut	cut;
};

bool lbr_filter__gives_paths(u64 filter);
int lbr_sequence__init(struct lbr_sequence *seq, const struct lbr_query *query);
void lbr_sequence__exit(struct lbr_sequence *seq);
u64 lbr_sequence__target(const struct lbr_sequence *seq, const struct lbr_insn *call);
bool lbr_query__is_caller(const struct lbr_query *query, struct lbr_func *func);
struct lbr_cfg *lbr_query__visible(const struct lbr_query *query, struct lbr_func *func);

#endif /* __LBRSNAP_SEQUENCE_H */
