/* SPDX-License-Identifier: GPL-2.0 */
/* Which handler a system call's number leads to. */
#ifndef __LBRSNAP_DISPATCH_H
#define __LBRSNAP_DISPATCH_H

#include "lbrsnap/util/code/text.h"
#include "kmem.h"
#include "ksyms.h"

struct lbr_dispatchers {
	const struct lbr_ksyms	*ksyms;
	const struct lbr_kmem	*kmem;
	struct lbr_text		text;		/* the dispatchers' code, read on first use */
	struct lbr_func		*funcs[2];	/* in @text: 64-bit, then 32-bit */
};

const struct lbr_ksym *lbr_dispatchers__handler(struct lbr_dispatchers *d, bool compat, u32 nr,
						u64 *returns_to);
void lbr_dispatchers__exit(struct lbr_dispatchers *d);

#endif /* __LBRSNAP_DISPATCH_H */
