/* SPDX-License-Identifier: GPL-2.0 */
/* Which source a kernel was built from. */
#ifndef __LBRSNAP_VERSION_H
#define __LBRSNAP_VERSION_H

#include <stdbool.h>

/* As long as the kernel's release can be. */
#define LBR_VERSION_LEN 65

struct lbr_debuginfo;

struct lbr_version {
	char	upstream[LBR_VERSION_LEN];	/* as the top Makefile has it, such as 6.12.5 */
	char	package[LBR_VERSION_LEN];	/* of Debian's or Ubuntu's package, or "" */
	bool	frozen;		/* many different kernels have this upstream version */
};

void lbr_version__of_kernel(struct lbr_version *version, const char *release,
			    struct lbr_debuginfo *kernel);
bool lbr_version__of_makefile(const char *makefile, char *upstream);
int lbr_release__series_len(const char *release);

#endif /* __LBRSNAP_VERSION_H */
