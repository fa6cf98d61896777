/* SPDX-License-Identifier: GPL-2.0 */
/* A path as rows of source lines, with loops folded. */
#ifndef __LBRSNAP_ROWS_H
#define __LBRSNAP_ROWS_H

#include "format.h"

struct lbr_row {
	u32	first, last;	/* indexes of steps of the path */
	u32	times;		/* if over 1: this and the next @period - 1 rows ran that often */
	u32	period;
};

struct lbr_rows {
	const struct lbr_explanation	*expl;
	LBR_ARRAY(struct lbr_row)	all;
};

int lbr_rows__init(struct lbr_rows *rows, const struct lbr_explanation *expl);
void lbr_rows__exit(struct lbr_rows *rows);
size_t lbr_rows__print(const struct lbr_rows *rows, size_t number, struct lbr_out *out);

#endif /* __LBRSNAP_ROWS_H */
