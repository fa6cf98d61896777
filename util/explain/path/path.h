/* SPDX-License-Identifier: GPL-2.0 */
/* A path is the instructions that ran before a snapshot, rebuilt from its branch stack. */
#ifndef __LBRSNAP_PATH_H
#define __LBRSNAP_PATH_H

#include "lbrsnap/util/code/cfg.h"
#include "sequence.h"

#define LBR_MAX_PATH_DEPTH 80

/* One instruction of a path. */
struct lbr_step {
	struct lbr_cfg	*cfg;
	u64		callee;		/* of a call or a tail jump, if known */
	u32		idx;
	s16		branch;		/* the snapshot's entry for this instruction, or -1 */
	s8		depth;		/* of calls, from 0 */
	bool		taken:1;	/* a conditional that jumped */
	bool		opaque:1;	/* a call into unseen code; deeper steps are guesses */
	bool		guessed:1;	/* first step of a function that unseen code called */
	bool		gap:1;		/* unknown instructions of this frame came just before */
	bool		older:1;	/* before the oldest branch, but the only path to it */
	bool		certain:1;	/* it surely ran; see certainty.c */
};

struct lbr_path {
	LBR_ARRAY(struct lbr_step) steps;	/* oldest first */
};

/* The paths that fit a branch stack equally well. */
struct lbr_paths {
	LBR_ARRAY(struct lbr_path) all;
	enum lbr_cut	cut;
};

int lbr_paths__find(struct lbr_paths *paths, const struct lbr_query *query);
void lbr_paths__mark_certain(struct lbr_paths *paths, const struct lbr_query *query);
void lbr_paths__exit(struct lbr_paths *paths);

static inline const struct lbr_insn *lbr_step__insn(const struct lbr_step *step)
{
	return &step->cfg->insns[step->idx];
}

static inline const struct lbr_op *lbr_step__op(const struct lbr_step *step)
{
	return lbr_cfg__op(step->cfg, step->idx);
}

#endif /* __LBRSNAP_PATH_H */
