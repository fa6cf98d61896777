/* SPDX-License-Identifier: GPL-2.0 */
/* Where the arms of a test lead, by the source alone. */
#ifndef __LBRSNAP_ARMS_H
#define __LBRSNAP_ARMS_H

#include "lbrsnap/util/debuginfo/debuginfo.h"
#include "lbrsnap/util/debuginfo/expression.h"

#define LBR_MAX_CALL_LEVELS 4

/* Where an arm leads, from the worst fit for a check to the best. */
enum lbr_lead {
	LBR_LEADS_ELSEWHERE,		/* to success, or to another error */
	LBR_LEADS_TO_TEST,		/* to another test */
	LBR_LEADS_TO_UNKNOWN,	/* out, with whatever a macro or a call gives */
	LBR_LEADS_TO_OLD_VALUE,	/* out, with an older result: "if (err) goto out;" */
	LBR_LEADS_TO_CALL,	/* to the call that is the goal */
	LBR_LEADS_TO_VALUE,	/* out, with the goal's value */
};

/* What the check led to, as the source would spell it. Any part may be missing. */
struct lbr_source_goal {
	int			error;		/* EINVAL, say; or 0 */
	const char		*reason;	/* of a drop, without its prefix */
	/* The statement of the call, in each function that it is inlined into. */
	const struct lbr_stmt	*calls[LBR_MAX_CALL_LEVELS];
	/* The line table of the code, which shows the #ifs that were true; or NULL. */
	const struct lbr_line_rows *unit;
	const char		*file;
};

struct lbr_arm {
	enum lbr_lead		lead;
	int			nr_passed;	/* tests passed that could have changed @lead */
	/* The next test, if it leads to one. Else what makes the result, or leaves. */
	const struct lbr_stmt	*end;
};

/* An "if", a loop, a "switch", or a statement with "?:". */
struct lbr_test {
	const struct lbr_stmt	*stmt;
	struct lbr_tokens	condition;
	struct lbr_arm		arms[2];	/* for false and true */
	struct lbr_arm		best;		/* the one that fits a check better */
	bool			is_one_sided;	/* the other arm fits less well */
	s8			outcome;	/* which arm @best is, or -1 */
};

/* Does one arm lead to the goal, and more surely than the other? */
static inline bool lbr_test__is_check(const struct lbr_test *test)
{
	return test->stmt && test->is_one_sided && test->best.lead >= LBR_LEADS_TO_CALL;
}

bool lbr_stmt__is_compiled(const struct lbr_stmt *stmt, const struct lbr_source_goal *goal);
bool lbr_test__init(struct lbr_test *test, const struct lbr_stmt *stmt,
		    const struct lbr_source_goal *goal);
struct lbr_arm lbr_stmt__follow(const struct lbr_stmt *stmt, const struct lbr_stmt *from,
				const struct lbr_source_goal *goal);

#endif /* __LBRSNAP_ARMS_H */
