/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __LBRSNAP_DEAD_CODE_H
#define __LBRSNAP_DEAD_CODE_H

#include <stddef.h>
#include <linux/bpf.h>

/* A read-only map with one value, which instructions name by its fd. */
struct lbr_frozen_map {
	int		fd;
	const void	*value;
	size_t		size;
};

int lbr_dead_code__remove(struct bpf_insn *insns, size_t nr, const struct lbr_frozen_map *maps,
			  size_t nr_maps);

#endif /* __LBRSNAP_DEAD_CODE_H */
