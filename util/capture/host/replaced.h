/* SPDX-License-Identifier: GPL-2.0 */
/* Functions whose body may not run, or may not decide: something else answers for them. */
#ifndef __LBRSNAP_REPLACED_H
#define __LBRSNAP_REPLACED_H

#include "btfs.h"

struct lbr_replacement {
	char	function[128];
	char	by[128];	/* such as "livepatch fix_1" */
};

struct lbr_replacements {
	LBR_ARRAY(struct lbr_replacement) all;
	bool	is_stale;	/* kernel text has changed since they were read */
	bool	has_had_any;
};

void lbr_replacements__read(struct lbr_replacements *list, struct lbr_btfs *btfs);
bool lbr_replacements__are_hidden(void);
const char *lbr_replacements__find(const struct lbr_replacements *list, const char *function);

#endif /* __LBRSNAP_REPLACED_H */
