/* SPDX-License-Identifier: GPL-2.0 */
/* The bytes that other tools' kprobes have replaced with int3. */
#ifndef __LBRSNAP_BREAKPOINTS_H
#define __LBRSNAP_BREAKPOINTS_H

#include "btfs.h"
#include "kmem.h"
#include "ksyms.h"
#include "types.h"

void lbr_breakpoints__read(struct hashmap *bytes, const struct lbr_kmem *kmem,
			   const struct lbr_ksyms *ksyms, const struct lbr_btf *btf);

#endif /* __LBRSNAP_BREAKPOINTS_H */
