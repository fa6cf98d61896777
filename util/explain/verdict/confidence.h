/* SPDX-License-Identifier: GPL-2.0 */
/* How sure a verdict is: the evidence that found its check, and what speaks against it. */
#ifndef __LBRSNAP_CONFIDENCE_H
#define __LBRSNAP_CONFIDENCE_H

#include <stdbool.h>
#include <linux/types.h>

/* From the least sure to the surest. */
enum lbr_kind {
	LBR_NONE,
	LBR_INTERRUPTED,
	LBR_OUT_OF_REACH,
	LBR_CALLEE,
	LBR_AMBIGUOUS,
	LBR_EXACT,
};

/* The evidence that found a check. Documentation/verdicts.md says what each proves. */
enum lbr_route {
	LBR_ROUTE_NONE,			/* no check was found */
	LBR_ROUTE_BRANCHES,
	LBR_ROUTE_PROBES,
	LBR_ROUTE_USER_COPY,
	LBR_ROUTE_LOG_CALL,
	LBR_ROUTE_CALL_SITE,
	LBR_ROUTE_CALLEE_RESULT,
	LBR_ROUTE_HOOKS,
	LBR_ROUTE_CODE,
	LBR_ROUTE_CALLS,
};

/* Bits. A new one needs a name in confidence.c, and a row in Documentation/verdicts.md. */
enum lbr_doubt {
	/* Why no check was found. */
	LBR_DOUBT_NO_FAILURE		= 1 << 0,
	LBR_DOUBT_NO_LBR		= 1 << 1,
	LBR_DOUBT_FOREIGN_FILTER	= 1 << 2,
	LBR_DOUBT_NO_CONDITIONALS	= 1 << 3,
	LBR_DOUBT_NO_TEXT		= 1 << 4,
	LBR_DOUBT_NO_FIT		= 1 << 5,
	LBR_DOUBT_FROM_MEMORY		= 1 << 6,
	LBR_DOUBT_UNCONDITIONAL		= 1 << 7,
	LBR_DOUBT_LIMIT			= 1 << 8,
	LBR_DOUBT_REPLACED		= 1 << 9,
	LBR_DOUBT_OVERWRITTEN		= 1 << 10,
	LBR_DOUBT_TOO_OLD		= 1 << 11,
	LBR_DOUBT_UNSEEN_CALLEE		= 1 << 12,
	/* Why the instruction may not be the check. */
	LBR_DOUBT_SEVERAL		= 1 << 13,
	LBR_DOUBT_UNKNOWN_SIDE		= 1 << 14,
	LBR_DOUBT_UNLISTED		= 1 << 15,
	LBR_DOUBT_PASSED_ON		= 1 << 16,
	LBR_DOUBT_UNSURE_CHAIN		= 1 << 17,
	LBR_DOUBT_UNSURE_GOAL		= 1 << 18,
	/* Why the line may not be that of the instruction. */
	LBR_DOUBT_NO_LINE		= 1 << 19,
	LBR_DOUBT_MERGED		= 1 << 20,
	LBR_DOUBT_NOT_IN_SOURCE		= 1 << 21,
	LBR_DOUBT_OTHER_VARIABLE	= 1 << 22,
	LBR_DOUBT_OTHER_VALUES		= 1 << 23,
	/* The whole verdict is that of an earlier call. */
	LBR_DOUBT_REPEAT		= 1 << 24,
	/* Only lbr_confidence__doubts() gives this one, where no other explains the kind. */
	LBR_DOUBT_UNPROVEN		= 1 << 25,
};

#define LBR_DOUBTS_OF_LINE \
	(LBR_DOUBT_NO_LINE | LBR_DOUBT_MERGED | LBR_DOUBT_NOT_IN_SOURCE | \
	 LBR_DOUBT_OTHER_VARIABLE | LBR_DOUBT_OTHER_VALUES)

/* A zeroed struct means "nothing found, nothing proven", so a forgotten case is never exact. */
struct lbr_confidence {
	enum lbr_route	route;
	bool		is_proven;	/* the check's other branch was shown to avoid the goal */
	u32		doubts;
};

enum lbr_kind lbr_confidence__kind(const struct lbr_confidence *confidence);
u32 lbr_confidence__doubts(const struct lbr_confidence *confidence);

const char *lbr_kind__name(enum lbr_kind kind);
const char *lbr_route__name(enum lbr_route route);
const char *lbr_doubt__name(enum lbr_doubt doubt);

/* Is the check surely one of the candidates? */
static inline bool lbr_confidence__is_exhaustive(const struct lbr_confidence *confidence)
{
	return confidence->route && confidence->is_proven &&
	       !(confidence->doubts & ~(LBR_DOUBT_SEVERAL | LBR_DOUBTS_OF_LINE));
}

#endif /* __LBRSNAP_CONFIDENCE_H */
