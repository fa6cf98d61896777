/* SPDX-License-Identifier: GPL-2.0 */
/* A file with just those of the kernel's types that a BPF object names, for btf_custom_path. */
#ifndef __LBRSNAP_CORE_TYPES_H
#define __LBRSNAP_CORE_TYPES_H

#include <bpf/btf.h>

struct lbr_core_types {
	const struct btf	*vmlinux;
	int			fd;		/* negative if there is no file */
	char			path[32];
};

const char *lbr_core_types__open(struct lbr_core_types *types, const struct btf *vmlinux);
int lbr_core_types__fill(const struct lbr_core_types *types, const struct btf *object);
void lbr_core_types__close(struct lbr_core_types *types);

#endif /* __LBRSNAP_CORE_TYPES_H */
