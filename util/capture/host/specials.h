/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's tables of WARN sites and exception fixups, which no instruction shows. */
#ifndef __LBRSNAP_SPECIALS_H
#define __LBRSNAP_SPECIALS_H

#include "lbrsnap/util/code/text.h"
#include "btfs.h"
#include "kmem.h"
#include "ksyms.h"

struct lbr_special_entry {
	u64	addr, target;	/* of the instruction; of its fixup, or 0 */
	u32	kind;		/* enum lbr_special_kind */
};

/* The tables of vmlinux or of one module, sorted by address. */
struct lbr_special_table {
	u64	owner;		/* the address of the struct module, or 0 for vmlinux */
	bool	readable;
	LBR_ARRAY(struct lbr_special_entry) entries;
};

struct lbr_specials {
	const struct lbr_ksyms	*ksyms;
	const struct lbr_kmem	*kmem;
	struct lbr_btfs		*btfs;
	LBR_ARRAY(struct lbr_special_table) tables;	/* each read on first use */
};

void lbr_specials__attach(struct lbr_specials *s, struct lbr_func *func, u16 module);
void lbr_specials__exit(struct lbr_specials *s);

#endif /* __LBRSNAP_SPECIALS_H */
