/* SPDX-License-Identifier: GPL-2.0 */
/* Which functions a call record shows: those that our instance of the function tracer traces. */
#ifndef __LBRSNAP_TRACED_SET_H
#define __LBRSNAP_TRACED_SET_H

#include "lbrsnap/util/snapshot.h"
#include "kmem.h"
#include "ksyms.h"

struct lbr_traced_set {
	enum lbr_traced	which;
	struct hashmap	*excluded;	/* by name; or NULL */
};

int lbr_traced_set__exclude(struct lbr_traced_set *set, const char *name);
bool lbr_traced_set__has(const struct lbr_traced_set *set, const struct lbr_ksyms *ksyms,
			 const struct lbr_kmem *kmem, const struct lbr_ksym *sym);
void lbr_traced_set__exit(struct lbr_traced_set *set);

#endif /* __LBRSNAP_TRACED_SET_H */
