/* SPDX-License-Identifier: GPL-2.0 */
/* Which functions ftrace can hook, and the address of the call site at the start of each. */
#ifndef __LBRSNAP_FTRACE_H
#define __LBRSNAP_FTRACE_H

#include "kmem.h"
#include "ksyms.h"

struct lbr_ftrace_sites {
	LBR_ARRAY(u64) all;
};

int lbr_ftrace_sites__read(struct lbr_ftrace_sites *sites, const struct lbr_ksyms *ksyms,
			   const struct lbr_kmem *kmem);

#endif /* __LBRSNAP_FTRACE_H */
