/* SPDX-License-Identifier: GPL-2.0 */
/* The statements of a C file's functions, as a tree. */
#ifndef __LBRSNAP_STATEMENT_H
#define __LBRSNAP_STATEMENT_H

#include "tokens.h"

enum lbr_stmt_kind {
	LBR_STMT_FUNCTION,
	LBR_STMT_BLOCK,		/* also a macro such as scoped_guard() */
	LBR_STMT_SIMPLE,	/* an expression or a declaration */
	LBR_STMT_RETURN,
	LBR_STMT_GOTO,
	LBR_STMT_BREAK,
	LBR_STMT_CONTINUE,
	LBR_STMT_LABEL,
	LBR_STMT_CASE,		/* or "default" */
	/* The kinds below test a condition. Code compares kinds by their order. */
	LBR_STMT_IF,
	LBR_STMT_SWITCH,
	LBR_STMT_LOOP,		/* also a macro such as list_for_each_entry() */
	LBR_STMT_DO,
};

/*
 * For "if (a) b(); else c();":
 *
 *	head		if (a)
 *	expr		a
 *	all		if (a) b(); else c();
 *	body		b();
 *	orelse		c();
 */
struct lbr_stmt {
	enum lbr_stmt_kind	kind;
	/* Its tokens, without those of nested statements. For a "do", the "while (...);". */
	struct lbr_tokens	head;
	/* Within @head: the condition, the returned value, the label or the whole expression. */
	struct lbr_tokens	expr;
	struct lbr_tokens	all;
	struct lbr_stmt		*parent, *prev, *next;
	struct lbr_stmt		*body, *orelse;		/* the first statement of each arm */
};

struct lbr_syntax {
	struct lbr_token_list	tokens;
	struct lbr_stmt		*stmts;		/* in the order of their heads */
	size_t			nr;
};

/* Every statement that is nested in @outer, at any depth. It must not be a "do". */
#define lbr_stmt__for_each_inner(outer, stmt)						\
	for (const struct lbr_stmt *stmt = (outer) + 1;					\
	     stmt->head.first && stmt->head.first < (outer)->all.end; stmt++)

struct lbr_syntax *lbr_syntax__new(char *const *lines, size_t nr_lines);
void lbr_syntax__free(struct lbr_syntax *syntax);
const struct lbr_stmt *lbr_syntax__find(const struct lbr_syntax *syntax, struct lbr_position at);
const struct lbr_stmt *lbr_stmt__function(const struct lbr_stmt *stmt);
const struct lbr_stmt *lbr_stmt__after(const struct lbr_stmt *stmt);
const struct lbr_stmt *lbr_stmt__previous_test(const struct lbr_stmt *stmt);
const struct lbr_stmt *lbr_stmt__jump_target(const struct lbr_stmt *jump);

static inline bool lbr_stmt__tests(const struct lbr_stmt *stmt)
{
	return stmt->kind >= LBR_STMT_IF;
}

static inline bool lbr_stmt__jumps(const struct lbr_stmt *stmt)
{
	return stmt->kind >= LBR_STMT_RETURN && stmt->kind <= LBR_STMT_CONTINUE;
}

static inline bool lbr_stmt__holds(const struct lbr_stmt *outer, const struct lbr_stmt *inner)
{
	return inner->head.first >= outer->all.first && inner->head.first < outer->all.end;
}

#endif /* __LBRSNAP_STATEMENT_H */
