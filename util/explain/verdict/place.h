/* SPDX-License-Identifier: GPL-2.0 */
/* A verdict in terms of the source. */
#ifndef __LBRSNAP_PLACE_H
#define __LBRSNAP_PLACE_H

#include "lines.h"
#include "verdict.h"

struct lbr_place {
	struct lbr_site		site;		/* no cfg if there is no place */
	const struct lbr_func	*symbol;
	u64			addr;
	struct lbr_inline	at;		/* no file if lines are not known */
	const char		*text;		/* of the line, in a BPF program */

	/* These come from the source. Each is zero or -1 if it is not known. */
	const struct lbr_stmt	*stmt;
	struct lbr_tokens	condition;	/* the operand that decided */
	s8			outcome;	/* whether that was true */
	struct lbr_tokens	arm;		/* the code that ran because of it */
};

/*
 * A verdict with its places. Its kind can differ from the verdict's own: several jumps may belong
 * to one statement, and one jump may stand for several statements.
 */
struct lbr_placed {
	struct lbr_confidence	confidence;	/* the verdict's, with the doubts about lines */
	enum lbr_kind		kind;		/* of @confidence */
	struct lbr_place	headline;
	LBR_ARRAY(struct lbr_place) candidates;
};

int lbr_placed__init(struct lbr_placed *placed, const struct lbr_verdict *verdict,
		     const struct lbr_snapshot *snap, struct lbr_lines *lines);
int lbr_placed__doubt(struct lbr_placed *placed, u32 doubts);
void lbr_placed__exit(struct lbr_placed *placed);

#endif /* __LBRSNAP_PLACE_H */
