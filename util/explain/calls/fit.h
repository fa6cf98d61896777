/* SPDX-License-Identifier: GPL-2.0 */
/* A fit is a graph of every path through one activation that agrees with the call record. */
#ifndef __LBRSNAP_FIT_H
#define __LBRSNAP_FIT_H

#include "lbrsnap/util/arch/x86/facts.h"
#include "lbrsnap/util/code/activation.h"
#include "lbrsnap/util/saved.h"

/* Distinct results of one activation. Any further ones count as one unknown value. */
#define LBR_MAX_RESULTS	12
#define LBR_FIT_ENTRY	0
#define LBR_FIT_EXIT	1
#define LBR_NO_EDGE	((u32)-1)

struct lbr_fitted_paths;
struct lbr_verdict;

/* A conditional, a call or a return, with certain known values and so many calls made. */
struct lbr_fit_node {
	u32	idx;		/* LBR_NO_INSN at the entry and the exit */
	u32	first_in;	/* of the edges that lead here */
	u32	best_in;	/* the edge on the path with the least penalty */
	u32	penalty;	/* of that path: its WARN()s and unlikely calls */
	bool	is_searched;	/* by find_failed_call() */
};

/* The instructions from one node up to the next. */
struct lbr_fit_edge {
	u32		from, to, next_in;
	u32		start;		/* the instruction after the node's own */
	u32		penalty;
	bool		taken;
	/* These are for an edge from a call or a return. */
	bool		is_recorded;	/* the call is in the call record */
	bool		may_be_goal;	/* its result may be the error ... */
	bool		is_goal;	/* ... or is known to be */
	u64		callee;		/* or 0 */
	struct lbr_fit	*inner;		/* NULL unless the callee's calls are known */
};

struct lbr_result {
	struct lbr_value value;
	u32		penalty;
};

struct lbr_fit {
	struct lbr_activation	activation;
	bool			is_partial;	/* it begins at a call, and not at the entry */
	bool			is_guess;	/* the calls may be another activation's */
	bool			gave_up;	/* then it has no results */
	LBR_ARRAY(struct lbr_fit_node) nodes;
	LBR_ARRAY(struct lbr_fit_edge) edges;
	struct lbr_result	results[LBR_MAX_RESULTS];
	int			nr_results;
	struct lbr_fitted_paths	*paths;		/* NULL until lbr_fit__paths() */
};

/* The state for one failure. Set the first six members, and then call lbr_fitter__init(). */
struct lbr_fitter {
	const struct lbr_text	*text;
	const struct lbr_snapshot *delivery;
	s64			error;
	/* True if @callee had an exit hook, and never returned an error. It may be NULL. */
	bool			(*has_succeeded)(const struct lbr_func *callee, const void *arg);
	const void		*arg;
	const struct lbr_verdict *by_branches;	/* lists the check; or NULL */

	const struct lbr_breakpoint *breakpoints;
	u32			nr_breakpoints;
	LBR_ARRAY(struct lbr_fit *) fits;
	struct lbr_keymap	known;		/* the fits, by activation and arguments */
	u32			nr_steps, nr_blamed_steps;
	/* For netlink and io_uring: how many calls may have returned the error. */
	u32			nr_requests;
	s32			stamp;
	int			depth;
	int			err;
};

void lbr_fitter__init(struct lbr_fitter *f);
struct lbr_fit *lbr_fitter__fit(struct lbr_fitter *f, struct lbr_call_span span,
				const struct lbr_emu *entry);
void lbr_fitter__exit(struct lbr_fitter *f);

#endif /* __LBRSNAP_FIT_H */
