/* SPDX-License-Identifier: GPL-2.0 */
/* Which instruction decided that a call failed. Lines are not known here; see place.h. */
#ifndef __LBRSNAP_VERDICT_H
#define __LBRSNAP_VERDICT_H

#include "lbrsnap/util/explain/path/path.h"
#include "lbrsnap/util/plan.h"
#include "confidence.h"

/* Enough for the operands of any one condition. Further ones are left out. */
#define LBR_MAX_FEEDS	8
/* A longer list of candidates helps nobody. It is cut, and then does not count as whole. */
#define LBR_MAX_SITES	64

struct lbr_site {
	struct lbr_cfg	*cfg;
	u32		idx;
	s8		taken;		/* -1 unless it is a conditional jump */
	bool		is_call;	/* the error came out of this call ... */
	u64		callee;		/* ... to this address, or 0 */
	bool		is_match;	/* it went the way that it does for equal values */
	bool		is_copy;	/* it reached for user memory at a bad address */
	bool		is_preset;	/* the value was made before it, as by "err = -EINVAL;" */
	u64		made_at;	/* the instruction that made the value, or 0 */
	/* Comparisons whose results were combined for this one to test. */
	u64		feeds[LBR_MAX_FEEDS];
	/* What made the values that it tests, nearest first. */
	u64		inputs[LBR_MAX_FEEDS];
	u8		nr_feeds, nr_inputs;
};

struct lbr_verdict {
	struct lbr_confidence confidence;
	enum lbr_cut	cut;
	bool		from_code;	/* the candidates come from the code, not the record */
	bool		is_bad_address;	/* user memory could not be read or written */
	u16		given_in;	/* a bit for the register that the error was passed in */
	u64		unseen;		/* the callee that the error came out of, or 0 */
	struct lbr_site	headline;	/* no cfg if there is none */
	struct lbr_site	goal_call;	/* the drop, event or log call that the check led to */
	LBR_ARRAY(struct lbr_site) candidates;

	struct lbr_path	path;		/* the one that the headline is on; it may be empty */
	s32		step;		/* of the headline, or -1 */
	u32		nr_paths;	/* that fit as well */

	/* From a call record. */
	u32		first_frame;	/* in the call chain: the caller of the path's function */
	struct lbr_plan	plan;		/* the probes that would settle it */
};

int lbr_verdict__find(struct lbr_verdict *verdict, const struct lbr_query *query);
void lbr_verdict__exit(struct lbr_verdict *verdict);
int lbr_verdict__add(struct lbr_verdict *verdict, const struct lbr_site *site);
bool lbr_verdict__lists(const struct lbr_verdict *verdict, const struct lbr_site *site);
enum lbr_route lbr_query__route(const struct lbr_query *query);

/* The site for the call at @idx. @callee is its target, or 0. */
static inline struct lbr_site lbr_site__of_call(struct lbr_cfg *cfg, u32 idx, u64 callee)
{
	return (struct lbr_site){ cfg, idx, .taken = -1, .is_call = true, .callee = callee };
}

/* Free @verdict, and move @other into its place. */
static inline void lbr_verdict__replace(struct lbr_verdict *verdict, struct lbr_verdict other)
{
	lbr_verdict__exit(verdict);
	*verdict = other;
}

static inline enum lbr_kind lbr_verdict__kind(const struct lbr_verdict *verdict)
{
	return lbr_confidence__kind(&verdict->confidence);
}

static inline bool lbr_verdict__has(const struct lbr_verdict *verdict, u32 doubts)
{
	return verdict->confidence.doubts & doubts;
}

/* A verdict that names nothing, for those reasons. */
static inline struct lbr_verdict lbr_verdict__empty(u32 doubts)
{
	return (struct lbr_verdict){
		.confidence.doubts = doubts, .step = -1, .headline.taken = -1,
	};
}

#endif /* __LBRSNAP_VERDICT_H */
