/* SPDX-License-Identifier: GPL-2.0 */
/* The statements in kernel source text. */
#ifndef __LBRSNAP_STATEMENT_H
#define __LBRSNAP_STATEMENT_H

#include "source.h"

/* Columns count bytes, from 1, as DWARF's do. */
struct lbr_position {
	int	line, column;
};

/* From one character to another. All zero if it is not known. */
struct lbr_span {
	struct lbr_position first, last;
};

/* A condition with more operands than this has the last ones as one. */
#define LBR_MAX_OPERANDS 24

/* A statement's condition, taken apart at each && and ||. */
struct lbr_operands {
	struct lbr_span	at[LBR_MAX_OPERANDS];
	bool		after_and[LBR_MAX_OPERANDS];
	int		nr;
};

bool lbr_source_file__defines(const struct lbr_source_file *file, const char *function, int line);
void lbr_source_file__statement(const struct lbr_source_file *file, int line, int *first,
				int *last);
int lbr_source_file__body_end(const struct lbr_source_file *file, int last);
void lbr_source_file__operands(const struct lbr_source_file *file, int line,
			       struct lbr_operands *operands);
struct lbr_span lbr_source_file__tidy(const struct lbr_source_file *file, struct lbr_span span);

static inline bool lbr_position__before(struct lbr_position a, struct lbr_position b)
{
	return a.line < b.line || (a.line == b.line && a.column < b.column);
}

#endif /* __LBRSNAP_STATEMENT_H */
