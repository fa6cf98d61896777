// SPDX-License-Identifier: GPL-2.0
/* From a route and its doubts to a kind of verdict, and the names that the output uses. */
#include <stddef.h>
#include "confidence.h"

/* The one place that grants a kind. All other code only adds evidence and doubts. */
enum lbr_kind lbr_confidence__kind(const struct lbr_confidence *confidence)
{
	if (confidence->route != LBR_ROUTE_NONE)
		return confidence->is_proven && !confidence->doubts ? LBR_EXACT : LBR_AMBIGUOUS;
	if (confidence->doubts & LBR_DOUBT_UNSEEN_CALLEE)
		return LBR_CALLEE;
	if (confidence->doubts & LBR_DOUBT_OVERWRITTEN)
		return LBR_INTERRUPTED;
	if (confidence->doubts & LBR_DOUBT_TOO_OLD)
		return LBR_OUT_OF_REACH;
	return LBR_NONE;
}

/* The doubts to show to the user. They are empty only for an exact verdict. */
u32 lbr_confidence__doubts(const struct lbr_confidence *confidence)
{
	if (confidence->doubts || lbr_confidence__kind(confidence) == LBR_EXACT)
		return confidence->doubts;
	return LBR_DOUBT_UNPROVEN;
}

const char *lbr_kind__name(enum lbr_kind kind)
{
	static const char *const names[] = {
		[LBR_NONE]		= "none",
		[LBR_INTERRUPTED]	= "interrupted",
		[LBR_OUT_OF_REACH]	= "out-of-reach",
		[LBR_CALLEE]		= "callee",
		[LBR_AMBIGUOUS]		= "ambiguous",
		[LBR_EXACT]		= "exact",
	};

	return names[kind];
}

/* NULL for LBR_ROUTE_NONE. */
const char *lbr_route__name(enum lbr_route route)
{
	static const char *const names[] = {
		[LBR_ROUTE_BRANCHES]		= "branches",
		[LBR_ROUTE_PROBES]		= "probes",
		[LBR_ROUTE_USER_COPY]		= "user-copy",
		[LBR_ROUTE_LOG_CALL]		= "log-call",
		[LBR_ROUTE_CALL_SITE]		= "call-site",
		[LBR_ROUTE_CALLEE_RESULT]	= "callee-result",
		[LBR_ROUTE_HOOKS]		= "hooks",
		[LBR_ROUTE_CODE]		= "code",
		[LBR_ROUTE_CALLS]		= "calls",
	};

	return names[route];
}

const char *lbr_doubt__name(enum lbr_doubt doubt)
{
	switch (doubt) {
	case LBR_DOUBT_NO_FAILURE:	return "no-failure";
	case LBR_DOUBT_NO_LBR:	return "no-record";
	case LBR_DOUBT_FOREIGN_FILTER:	return "foreign-filter";
	case LBR_DOUBT_NO_CONDITIONALS:	return "no-conditionals";
	case LBR_DOUBT_NO_TEXT:		return "no-text";
	case LBR_DOUBT_NO_FIT:		return "no-fit";
	case LBR_DOUBT_FROM_MEMORY:	return "from-memory";
	case LBR_DOUBT_UNCONDITIONAL:	return "unconditional";
	case LBR_DOUBT_LIMIT:		return "limit";
	case LBR_DOUBT_REPLACED:	return "replaced";
	case LBR_DOUBT_OVERWRITTEN:	return "overwritten";
	case LBR_DOUBT_TOO_OLD:		return "too-old";
	case LBR_DOUBT_UNSEEN_CALLEE:	return "unseen-callee";
	case LBR_DOUBT_SEVERAL:		return "several";
	case LBR_DOUBT_UNKNOWN_SIDE:	return "unknown-side";
	case LBR_DOUBT_UNLISTED:	return "unlisted";
	case LBR_DOUBT_PASSED_ON:	return "passed-on";
	case LBR_DOUBT_UNSURE_CHAIN:	return "unsure-chain";
	case LBR_DOUBT_UNSURE_GOAL:	return "unsure-goal";
	case LBR_DOUBT_NO_LINE:		return "no-line";
	case LBR_DOUBT_MERGED:		return "merged";
	case LBR_DOUBT_NOT_IN_SOURCE:	return "not-in-source";
	case LBR_DOUBT_OTHER_VARIABLE:	return "other-variable";
	case LBR_DOUBT_OTHER_VALUES:	return "other-values";
	case LBR_DOUBT_REPEAT:		return "repeat";
	case LBR_DOUBT_UNPROVEN:
	default:			return "unproven";
	}
}
