/* SPDX-License-Identifier: GPL-2.0 */
/* The BTF of the running kernel and its modules, each loaded when first asked for. */
#ifndef __LBRSNAP_BTFS_H
#define __LBRSNAP_BTFS_H

#include <bpf/btf.h>
#include <linux/types.h>
#include "lbrsnap/util/array.h"

struct lbr_btf {
	struct btf	*btf;
	char		*module;	/* NULL for vmlinux, which comes first */
	int		fd;		/* of a module's BTF, or a negative errno; 0 for vmlinux */
	u32		*named;		/* a hash table of its own type ids; 0 is an empty slot */
	u32		nr_slots;	/* a power of two */
};

struct lbr_btfs {
	LBR_ARRAY(struct lbr_btf) all;
};

struct lbr_btf *lbr_btfs__get(struct lbr_btfs *btfs, const char *module);
struct lbr_btf *lbr_btfs__get_by_id(struct lbr_btfs *btfs, u32 id);
void lbr_btfs__exit(struct lbr_btfs *btfs);
u32 lbr_btf__find(const struct lbr_btf *btf, const char *name, u32 kind);
u32 lbr_btf__find_func(struct lbr_btf *btf, const char *name);
u32 lbr_btf__find_handler(struct lbr_btf *btf, const char *name);

#endif /* __LBRSNAP_BTFS_H */
