/* SPDX-License-Identifier: GPL-2.0 */
/* The statements of a source file and their nesting, from a line table alone. */
#ifndef __LBRSNAP_OUTLINE_H
#define __LBRSNAP_OUTLINE_H

#include "lbrsnap/util/debuginfo/debuginfo.h"

/* Columns from an "if" to its bracket. */
#define LBR_BRACKET_OFFSET 3

struct lbr_statement {
	int	line, column;
	int	indent;		/* its column, but that of its chain for an "else if" */
	int	function;	/* a number that the statements of one function share */
	int	room;		/* lines up to the next statement of that function, or 0 */
	bool	has_code;	/* an instruction has its first line */
	bool	has_bracket;	/* ... and the column of the bracket in "if (" */
	bool	has_body;	/* the next statement is nested in it */
	bool	is_macro;	/* it expands to several statements */
	bool	calls_inline;	/* it begins with a call that was inlined */
	bool	tests_pointer;	/* ... to IS_ERR() or its like */
};

struct lbr_outline {
	const char		*file;
	/* In the order of the file. Empty if the compiler does not mark where statements begin. */
	LBR_ARRAY(struct lbr_statement) statements;
	LBR_ARRAY(int)		lines;		/* that have code, in order */
	struct lbr_outline	*next;		/* of the same unit */
};

struct lbr_outline *lbr_outline__new(const struct lbr_line_rows *unit, const char *file,
				     bool by_gcc);
void lbr_outline__free(struct lbr_outline *outline);
const struct lbr_statement *lbr_outline__find(const struct lbr_outline *outline, int line);
int lbr_outline__next_line(const struct lbr_outline *outline, int line);

bool lbr_statement__may_test(const struct lbr_statement *statement);
const struct lbr_statement *lbr_statement__next(const struct lbr_statement *statement);
const struct lbr_statement *lbr_statement__after(const struct lbr_statement *statement);
const struct lbr_statement *lbr_statement__parent(const struct lbr_outline *outline,
						  const struct lbr_statement *statement);
bool lbr_statement__holds(const struct lbr_statement *outer, const struct lbr_statement *inner);
const struct lbr_statement *lbr_statement__previous(const struct lbr_outline *outline,
						    const struct lbr_statement *statement);

#endif /* __LBRSNAP_OUTLINE_H */
