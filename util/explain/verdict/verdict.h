/* SPDX-License-Identifier: GPL-2.0 */
/* Which instruction decided that a call failed. Lines are not known here; see place.h. */
#ifndef __LBRSNAP_VERDICT_H
#define __LBRSNAP_VERDICT_H

#include "lbrsnap/util/explain/path/path.h"

/* Enough for the operands of any one condition. Further ones are left out. */
#define LBR_MAX_FEEDS	8
/* A longer list of candidates helps nobody. It is cut, and then does not count as whole. */
#define LBR_MAX_SITES	64

enum lbr_kind {
	LBR_EXACT,
	LBR_AMBIGUOUS,
	LBR_CALLEE,
	LBR_OUT_OF_REACH,
	LBR_INTERRUPTED,
	LBR_NONE,
};

/* Why a verdict is LBR_NONE, or what else there is to say about one. */
enum lbr_reason {
	LBR_REASON_NONE,
	LBR_REASON_NO_FAILURE,		/* an entry, or a call that succeeded */
	LBR_REASON_NO_RECORD,
	LBR_REASON_FOREIGN,
	LBR_REASON_FILTER,		/* it holds no conditionals */
	LBR_REASON_NO_TEXT,
	LBR_REASON_NO_FIT,		/* no path both fits the record and returns the value */
	LBR_REASON_DATA,		/* the error was read from memory, or passed in */
	LBR_REASON_ALWAYS,		/* nothing on the path could have avoided it */
	LBR_REASON_LIMIT,		/* the recording has used up its time or memory */
	LBR_REASON_BAD_ADDRESS,		/* user memory could not be read or written */
	LBR_REASON_REPLACED,		/* other code runs in the function's place */
};

struct lbr_site {
	struct lbr_cfg	*cfg;
	u32		idx;
	s8		taken;		/* -1 unless it is a conditional jump */
	bool		is_call;	/* the error came out of this call ... */
	u64		callee;		/* ... to this address, or 0 */
	bool		is_match;	/* it went the way that it does for equal values */
	bool		is_copy;	/* it reached for user memory at a bad address */
	u64		made_at;	/* the instruction that made the value, or 0 */
	/* Comparisons whose results were combined for this one to test. */
	u64		feeds[LBR_MAX_FEEDS];
	/* What made the values that it tests, nearest first. */
	u64		inputs[LBR_MAX_FEEDS];
	u8		nr_feeds, nr_inputs;
};

struct lbr_verdict {
	enum lbr_kind	kind;
	enum lbr_reason	reason;
	enum lbr_cut	cut;
	bool		from_code;	/* the candidates come from the code, not the record */
	bool		is_forced;	/* ... and a recorded failure of a callee leads to it */
	bool		exhaustive;	/* the check is surely one of the candidates */
	u16		given_in;	/* a bit for the register that the error was passed in */
	u64		unseen;		/* the callee that the error came out of, or 0 */
	struct lbr_site	headline;	/* no cfg if there is none */
	LBR_ARRAY(struct lbr_site) candidates;

	struct lbr_path	path;		/* the one that the headline is on; it may be empty */
	s32		step;		/* of the headline, or -1 */
	u32		nr_paths;	/* that fit as well */
};

int lbr_verdict__find(struct lbr_verdict *verdict, const struct lbr_query *query);
void lbr_verdict__exit(struct lbr_verdict *verdict);
const char *lbr_kind__name(enum lbr_kind kind);

#endif /* __LBRSNAP_VERDICT_H */
