/* SPDX-License-Identifier: GPL-2.0 */
/* What this process was started with, before perf's main() changed it. */
#ifndef __LBRSNAP_GIVEN_H
#define __LBRSNAP_GIVEN_H

#include <signal.h>

char **lbr_given__environment(void);
const char *lbr_given__variable(const char *name);
const sigset_t *lbr_given__signal_mask(void);

#endif /* __LBRSNAP_GIVEN_H */
