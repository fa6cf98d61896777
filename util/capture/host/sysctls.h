/* SPDX-License-Identifier: GPL-2.0 */
/* Which variables are sysctls, by the running kernel's own tables. */
#ifndef __LBRSNAP_SYSCTLS_H
#define __LBRSNAP_SYSCTLS_H

#include "lbrsnap/util/code/text.h"
#include "lbrsnap/util/recording/writer.h"
#include "lbrsnap/util/saved.h"
#include "btfs.h"
#include "kmem.h"
#include "ksyms.h"

struct lbr_sysctls;

struct lbr_sysctls *lbr_sysctls__new(const struct lbr_kmem *kmem, const struct lbr_ksyms *ksyms,
				     const struct lbr_btf *btf, struct lbr_writer *writer,
				     const u64 *written_at);
bool lbr_sysctls__may_have_changed(struct lbr_sysctls *s);
void lbr_sysctls__free(struct lbr_sysctls *s);
int lbr_sysctls__save(struct lbr_sysctls *s, const struct lbr_text *text,
		      const struct lbr_snapshot *snap);
u32 lbr_sysctls__own_namespace(enum lbr_namespace kind);

#endif /* __LBRSNAP_SYSCTLS_H */
