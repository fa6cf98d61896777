/* SPDX-License-Identifier: GPL-2.0 */
/* Which entries of a call record a call instruction can stand for. */
#ifndef __LBRSNAP_OWN_CALLS_H
#define __LBRSNAP_OWN_CALLS_H

#include "lbrsnap/util/code/activation.h"

struct lbr_own_calls {
	const struct lbr_text		*text;
	const struct lbr_call_record	*call_record;
	struct lbr_activation		activation;
	bool				is_partial;
	/* A call that returns where it does may have been made by an inner run of its caller. */
	bool				may_lack_jump;

	/* Filled in by lbr_own_calls__init(). */
	LBR_ARRAY(u32)			made;	/* indexes in the record */
	long				jump;	/* to the function that it surely ends in, or -1 */
	bool				is_guess;
};

struct lbr_call_match {
	u32			nr_made;	/* of the own calls, once it has returned */
	long			call;		/* its index in the record, or -1 */
	const struct lbr_func	*callee;	/* or NULL */
	struct lbr_own_calls	inner;		/* no cfg unless the callee's calls are known */
	bool			is_unlikely;
};

struct lbr_call_matches {
	LBR_ARRAY(struct lbr_call_match) all;
};

bool lbr_own_calls__of_call(struct lbr_own_calls *own, const struct lbr_text *text,
			    const struct lbr_call_record *call_record, struct lbr_call_span span);
int lbr_own_calls__init(struct lbr_own_calls *own);
void lbr_own_calls__exit(struct lbr_own_calls *own);
u32 lbr_own_calls__first_site(const struct lbr_own_calls *own);
u32 lbr_own_calls__max_skipped(const struct lbr_own_calls *own);
int lbr_own_calls__match(const struct lbr_own_calls *own, u32 idx, u32 nr_made,
			 struct lbr_call_matches *matches);
bool lbr_own_calls__allow_return(const struct lbr_own_calls *own, u32 nr_made);

#endif /* __LBRSNAP_OWN_CALLS_H */
