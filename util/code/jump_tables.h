/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the tables that a switch jumps through, so that they are saved with the function. */
#ifndef __LBRSNAP_JUMP_TABLES_H
#define __LBRSNAP_JUMP_TABLES_H

#include "text.h"

struct lbr_table_reader {
	int	(*read)(const void *arg, u64 addr, u64 *entry);
	/* Is @addr in @func or in its .cold part? */
	bool	(*is_within)(const void *arg, const struct lbr_func *func, u64 addr);
	const void *arg;
};

int lbr_func__add_cases(struct lbr_func *func, const struct lbr_table_reader *reader);

#endif /* __LBRSNAP_JUMP_TABLES_H */
