/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's own list of the call sites that ftrace can hook, at the start of functions. */
#ifndef __LBRSNAP_FTRACE_H
#define __LBRSNAP_FTRACE_H

#include <stdbool.h>
#include <linux/types.h>
#include "lbrsnap/util/array.h"

struct lbr_ftrace_sites {
	LBR_ARRAY(u64) all;	/* sorted */
};

int lbr_ftrace_sites__read(struct lbr_ftrace_sites *sites);
bool lbr_ftrace_sites__has(const struct lbr_ftrace_sites *sites, u64 function);

#endif /* __LBRSNAP_FTRACE_H */
