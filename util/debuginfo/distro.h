/* SPDX-License-Identifier: GPL-2.0 */
/* How each distribution gives out its kernels, and their debug files and source. */
#ifndef __LBRSNAP_DISTRO_H
#define __LBRSNAP_DISTRO_H

#include <limits.h>
#include <stdbool.h>

struct lbr_distro_advice {
	const char	*first;			/* a step before the command, or NULL */
	char		command[PATH_MAX];	/* that installs the files, or "" */
	const char	*server;		/* a public debuginfod, or NULL */
};

struct lbr_distro_need {
	const char	*release;
	bool		source_only;	/* the debug file is at hand */
	const char	*package;	/* the version of the kernel's package, or "" */
};

void lbr_distro__advise(struct lbr_distro_advice *advice, const char *symfs,
			const struct lbr_distro_need *need);
const char *lbr_distro__newer_kernel(void);

#endif /* __LBRSNAP_DISTRO_H */
