/* SPDX-License-Identifier: GPL-2.0 */
/* Finds a site's check in the source. */
#ifndef __LBRSNAP_SOURCE_CHECK_H
#define __LBRSNAP_SOURCE_CHECK_H

#include "arms.h"
#include "site_context.h"

/* Statements that one instruction may stand for. With more, it gets LBR_DOUBT_MERGED. */
#define LBR_MAX_STATEMENTS 8

struct lbr_source_check {
	struct lbr_inline_frame	frame;
	struct lbr_test		test;
};

struct lbr_source_checks {
	const struct lbr_site_context	*context;
	const struct lbr_source_goal	*goal;
	struct lbr_source_check		at[LBR_MAX_STATEMENTS];	/* the likeliest first */
	int				nr;
	u32				doubts;
};

void lbr_source_checks__find(struct lbr_source_checks *checks);

/* In merged_checks.c */
bool lbr_source_check__init(struct lbr_source_check *check, const struct lbr_source_checks *checks,
			    const struct lbr_inline_frame *frame, const struct lbr_stmt *stmt);
void lbr_source_checks__add(struct lbr_source_checks *checks, const struct lbr_source_check *check);
int lbr_source_checks__count_jumps(const struct lbr_source_checks *checks,
				   const struct lbr_source_check *check, int enough);
bool lbr_source_check__has(const struct lbr_source_check *check, const struct lbr_site_context *c,
			   u32 idx);
void lbr_source_checks__add_merged(struct lbr_source_checks *checks,
				   const struct lbr_source_check *check);

/* In operand.c */
bool lbr_variables__are_in(const struct lbr_variables *variables, struct lbr_tokens tokens);
struct lbr_tokens lbr_source_check__operand(const struct lbr_source_check *check,
					    const struct lbr_site_context *context, s8 *outcome);

#endif /* __LBRSNAP_SOURCE_CHECK_H */
