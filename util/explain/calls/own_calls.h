/* SPDX-License-Identifier: GPL-2.0 */
/* Which entries of a call record a call instruction can stand for. */
#ifndef __LBRSNAP_OWN_CALLS_H
#define __LBRSNAP_OWN_CALLS_H

#include "lbrsnap/util/code/activation.h"

/* The calls that one activation made itself, as against those of its callees. */
struct lbr_own_calls {
	const struct lbr_text		*text;
	const struct lbr_call_record	*call_record;
	struct lbr_activation		activation;
	bool				is_partial;	/* only its newest calls were kept */
	/* Its caller was entered again, so an entry with its return address may be no tail jump. */
	bool				may_lack_jump;

	/* Filled in by lbr_own_calls__init(). */
	LBR_ARRAY(u32)			made;	/* indexes in the call record */
	long				jump;	/* the entry of its tail jump, or -1 */
	bool				is_guess;	/* they may be another activation's */
};

/* One possible match of a call instruction with the call record. */
struct lbr_call_match {
	u32			nr_made;	/* of the own calls, once it has returned */
	long			call;		/* its index in the call record, or -1 */
	const struct lbr_func	*callee;	/* or NULL */
	struct lbr_own_calls	inner;		/* no cfg unless the callee's calls are known */
	bool			is_unlikely;	/* an indirect call that left no entry */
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
