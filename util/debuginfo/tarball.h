/* SPDX-License-Identifier: GPL-2.0 */
/* Debian's and Ubuntu's linux-source packages, which install only a tarball. */
#ifndef __LBRSNAP_TARBALL_H
#define __LBRSNAP_TARBALL_H

#include <limits.h>
#include "lbrsnap/util/problem.h"
#include "task.h"
#include "version.h"

struct lbr_tarball {
	char		path[PATH_MAX];
	const char	*option;			/* tar's, for the compressor */
	char		package[LBR_VERSION_LEN];	/* its version, if dpkg installed it */
};

bool lbr_tarball__find(struct lbr_tarball *tarball, const char *symfs, const char *release);
int lbr_tarball__unpack(const struct lbr_tarball *tarball, char *dir, lbr_progress_fn progress,
			struct lbr_problem *problem);

#endif /* __LBRSNAP_TARBALL_H */
