/* SPDX-License-Identifier: GPL-2.0 */
/* The code of the security hooks that a call passed, which a replay must see through. */
#ifndef __LBRSNAP_LSM_H
#define __LBRSNAP_LSM_H

#include "saver.h"

void lbr_saver__security_hooks(struct lbr_saver *s, const struct lbr_snapshot *snap);

#endif /* __LBRSNAP_LSM_H */
