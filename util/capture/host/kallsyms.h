/* SPDX-License-Identifier: GPL-2.0 */
/* Goes through the running kernel's symbols, in the order of /proc/kallsyms. */
#ifndef __LBRSNAP_KALLSYMS_H
#define __LBRSNAP_KALLSYMS_H

#include <linux/types.h>
#include "btfs.h"

/* A line of /proc/kallsyms. */
struct lbr_kallsym {
	u64		addr;
	const char	*name;
	size_t		len;		/* of @name */
	const char	*module;	/* without its brackets; or NULL */
	char		type;
};

/* A result other than 0 ends the reading, and is returned. */
typedef int (*lbr_kallsym_fn)(const struct lbr_kallsym *line, void *arg);

int lbr_kallsyms__parse(const char *path, lbr_kallsym_fn fn, void *arg);
int lbr_kallsyms__iterate(struct lbr_btf *vmlinux, lbr_kallsym_fn fn, void *arg);

#endif /* __LBRSNAP_KALLSYMS_H */
