// SPDX-License-Identifier: GPL-2.0
/* Helpers for reading one run of a function out of a call record; see activation.h. */
#include "activation.h"

/*
 * The function that the call or tail jump at @idx enters, if the function tracer cannot see that
 * function and @a uses its result; else NULL. The call record keeps the calls of such a callee as
 * it keeps those of @a, since the error may have been made there.
 */
struct lbr_func *lbr_activation__untraced_callee(const struct lbr_activation *a,
						 const struct lbr_text *text, u32 idx)
{
	const struct lbr_insn *insn = &a->cfg->insns[idx];
	struct lbr_func *callee;

	if ((insn->flow != LBR_FLOW_CALL && insn->flow != LBR_FLOW_TAIL) || insn->hook ||
	    a->untraced_depth == LBR_MAX_UNTRACED_DEPTH)
		return NULL;
	callee = lbr_text__callee(text, insn->target);
	if (!callee || callee->is_traced || callee->role != LBR_ROLE_PLAIN)
		return NULL;
	return lbr_cfg__uses_result(a->cfg, idx) ? callee : NULL;
}

/* The index of the newest call of @function that is older than call number @before, or -1. */
long lbr_call_record__newest(const struct lbr_call_record *record, u32 before, u64 function)
{
	while (before--) {
		if (lbr_call__is_of(&record->at[before], function))
			return before;
	}
	return -1;
}
