/* SPDX-License-Identifier: GPL-2.0 */
/* A function as vmlinux has it, to show what the running kernel had patched. */
#ifndef __LBRSNAP_ONDISK_H
#define __LBRSNAP_ONDISK_H

#include "format.h"

struct lbr_ondisk {
	const struct lbr_func	*live;
	struct lbr_func		*func;		/* vmlinux's, at the live address; or NULL */
	struct lbr_debuginfo	*vmlinux;
	u64			slide;		/* KASLR's offset */
};

void lbr_ondisk__init(struct lbr_ondisk *disk, const struct lbr_input *input,
		      const struct lbr_func *live);
void lbr_ondisk__exit(struct lbr_ondisk *disk);
bool lbr_ondisk__differs(const struct lbr_ondisk *disk, const struct lbr_insn *insn);
void lbr_ondisk__say(const struct lbr_ondisk *disk, const struct lbr_insn *insn,
		     struct lbr_out *out);

#endif /* __LBRSNAP_ONDISK_H */
