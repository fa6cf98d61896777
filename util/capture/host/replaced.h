/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Functions that a livepatch replaces, or whose result a BPF program can override. Their own code
 * may not have run, so no verdict may be drawn from it.
 */
#ifndef __LBRSNAP_REPLACED_H
#define __LBRSNAP_REPLACED_H

#include "btfs.h"

struct lbr_replacement {
	char	function[128];
	char	by[128];	/* such as "livepatch fix_1" */
};

struct lbr_replacements {
	LBR_ARRAY(struct lbr_replacement) all;
	bool	is_stale;	/* kernel text has changed since the list was read */
	bool	has_had_any;	/* the list was not empty at some time */
};

void lbr_replacements__read(struct lbr_replacements *list, struct lbr_btfs *btfs);
bool lbr_replacements__are_hidden(void);
const char *lbr_replacements__find(const struct lbr_replacements *list, const char *function);

#endif /* __LBRSNAP_REPLACED_H */
