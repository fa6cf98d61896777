/* SPDX-License-Identifier: GPL-2.0 */
/* Parses the value of an option that is a comma-separated list. */
#ifndef __LBRSNAP_ITEMS_H
#define __LBRSNAP_ITEMS_H

#include <stdbool.h>
#include <linux/types.h>
#include "problem.h"

struct lbr_items {
	const char	*option;
	const char	*text;		/* NULL for no items */
	const char	*at;		/* the current item, within @text */
	char		item[64];
	struct lbr_problem *problem;
};

/* The results of lbr_items__errno() that are not errnos. */
enum {
	LBR_ITEM_NULL = -1,
	LBR_ITEM_FALSE = -2,
	LBR_ITEM_INVALID = -3,
};

bool lbr_items__next(struct lbr_items *items);
int lbr_items__refuse(const struct lbr_items *items, const char *what);
bool lbr_items__number(const struct lbr_items *items, s64 *number);
int lbr_items__errno(const struct lbr_items *items);
bool lbr_parse_number(const char *text, s64 *number);

#endif /* __LBRSNAP_ITEMS_H */
