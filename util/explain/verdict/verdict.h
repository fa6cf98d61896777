/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A verdict names the instruction that decided that a call failed, and says how sure that is. It
 * knows nothing of source lines; place.h adds those.
 */
#ifndef __LBRSNAP_VERDICT_H
#define __LBRSNAP_VERDICT_H

#include "lbrsnap/util/explain/path/path.h"
#include "lbrsnap/util/plan.h"
#include "confidence.h"

/* The most feeds, and the most inputs, of one site. Further ones are left out. */
#define LBR_MAX_FEEDS	8
/* A longer list of candidates helps nobody. It is cut, and gets LBR_DOUBT_UNLISTED. */
#define LBR_MAX_SITES	64

/*
 * An instruction that may be the check: a conditional jump, a select (cmov, setcc, sbb) or a jump
 * through a table. Where no check is known, it is the call that the error came out of.
 */
struct lbr_site {
	struct lbr_cfg	*cfg;
	u32		idx;
	s8		taken;		/* whether it jumped; -1 if it is no conditional jump */
	bool		is_call;	/* the error came out of this call ... */
	u64		callee;		/* ... to this address, or 0 */
	bool		is_match;	/* it found its two operands equal */
	bool		is_copy;	/* it accessed user memory at a bad address */
	bool		is_preset;	/* the error was loaded earlier, by "err = -EINVAL;" */
	u64		made_at;	/* the address of the error's def, or 0 */
	/* The addresses of the setcc instructions, where one jump tests "a | b". */
	u64		feeds[LBR_MAX_FEEDS];
	/* The addresses of the compare and of the defs of its operands, nearest first. */
	u64		inputs[LBR_MAX_FEEDS];
	u8		nr_feeds, nr_inputs;
};

struct lbr_verdict {
	struct lbr_confidence confidence;
	enum lbr_cut	cut;
	bool		from_code;	/* no branch stack shows the candidates */
	bool		is_bad_address;	/* user memory could not be read or written */
	u16		given_in;	/* as a bit: the argument register that held the error */
	u64		unseen;		/* the callee that the error came out of, or 0 */
	struct lbr_site	headline;	/* the likeliest check; no cfg if there is none */
	struct lbr_site	goal_call;	/* the drop, event or log call that the check led to */
	LBR_ARRAY(struct lbr_site) candidates;

	struct lbr_path	path;		/* that the headline is on; it may be empty */
	s32		step;		/* of the headline in @path, or -1 */
	u32		nr_paths;	/* that fit the evidence equally well */

	/* These are only set in a verdict from a call record. */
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

/* A verdict that names no instruction. @doubts say why. */
static inline struct lbr_verdict lbr_verdict__empty(u32 doubts)
{
	return (struct lbr_verdict){
		.confidence.doubts = doubts, .step = -1, .headline.taken = -1,
	};
}

#endif /* __LBRSNAP_VERDICT_H */
