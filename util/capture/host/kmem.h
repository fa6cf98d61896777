/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the running kernel's memory through a BPF program, which needs no /proc/kcore. */
#ifndef __LBRSNAP_KMEM_H
#define __LBRSNAP_KMEM_H

#include <stddef.h>
#include <linux/types.h>

/* The BPF loader fills this in. */
struct lbr_kmem {
	int		program;
	const u8	*chunk;		/* where the program leaves what it read */
};

int lbr_kmem__read(const struct lbr_kmem *kmem, u64 addr, void *buf, size_t size);

#endif /* __LBRSNAP_KMEM_H */
