/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of C expressions that conditions are made of. */
#ifndef __LBRSNAP_EXPRESSION_H
#define __LBRSNAP_EXPRESSION_H

#include "statement.h"

/* In a longer condition, the last operand takes in all the rest. */
#define LBR_MAX_OPERANDS 24

/* A condition, taken apart at each && and ||. */
struct lbr_operands {
	struct lbr_tokens	whole;
	struct lbr_tokens	at[LBR_MAX_OPERANDS];
	bool			after_and[LBR_MAX_OPERANDS];	/* it follows an && */
	bool			is_negated[LBR_MAX_OPERANDS];	/* as b is in "a && !(b || c)" */
	int			nr;
};

/* "condition ? arms[true] : arms[false]" */
struct lbr_ternary {
	struct lbr_tokens	condition, arms[2];
};

void lbr_operands__init(struct lbr_operands *operands, struct lbr_tokens condition);
struct lbr_tokens lbr_operands__join(const struct lbr_operands *operands, int first, int last,
				     bool *is_negated);
struct lbr_ternary lbr_ternary__at(struct lbr_tokens expr, const struct lbr_token *question);
struct lbr_tokens lbr_stmt__condition(const struct lbr_stmt *stmt);
bool lbr_stmt__assigns(const struct lbr_stmt *stmt, struct lbr_tokens *variable,
		       struct lbr_tokens *value);
bool lbr_token__is_variable(const struct lbr_token *token);
bool lbr_tokens__share_variable(struct lbr_tokens a, struct lbr_tokens b);
bool lbr_tokens__has_call(struct lbr_tokens tokens);

#endif /* __LBRSNAP_EXPRESSION_H */
