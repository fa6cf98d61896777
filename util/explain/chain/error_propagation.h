/* SPDX-License-Identifier: GPL-2.0 */
/* What a function's code says about an error at one of its calls. */
#ifndef __LBRSNAP_ERROR_PROPAGATION_H
#define __LBRSNAP_ERROR_PROPAGATION_H

#include "lbrsnap/util/code/constprop.h"
#include "lbrsnap/util/explain/verdict/candidates.h"

/* If a call returns the error, does its caller return that too? From least sure to surest. */
enum lbr_error_flow {
	LBR_PASSES_NOT,
	LBR_PASSES_PERHAPS,	/* yes, but a later check of its own can make the same error */
	LBR_PASSES,		/* yes, but it may go on and get the error from another call */
	LBR_PASSES_ALWAYS,
	/* Yes, and had the call succeeded, the caller could not have given this error at all. */
	LBR_PASSES_ALONE,
};

struct lbr_propagation {
	const struct lbr_text	*text;
	struct lbr_constprops	props;
	s64			error;
};

struct lbr_cfg *lbr_propagation__state_after(struct lbr_propagation *p, u64 return_addr, u32 *idx,
					     struct lbr_emu *state);
u64 lbr_propagation__results_after(struct lbr_propagation *p, u64 return_addr);
enum lbr_error_flow lbr_propagation__passing(struct lbr_propagation *p, u64 return_addr);
struct lbr_cfg *lbr_propagation__call_before(const struct lbr_text *text, u64 return_addr,
					     u32 *idx);

/* In callee_forces.c */
bool lbr_propagation__forced_check(struct lbr_propagation *p, const struct lbr_snapshot *callee,
				   u32 nr_frames, struct lbr_site *check);
bool lbr_propagation__forces(struct lbr_propagation *p, const u64 *frames, u32 nr_frames,
			     struct lbr_value given, s64 error);

#endif /* __LBRSNAP_ERROR_PROPAGATION_H */
