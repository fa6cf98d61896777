/* SPDX-License-Identifier: GPL-2.0 */
/* Saves the code of the security hooks that a failing call may have run. */
#ifndef __LBRSNAP_LSM_H
#define __LBRSNAP_LSM_H

#include "text_saver.h"

void lbr_text_saver__security_hooks(struct lbr_text_saver *s, const struct lbr_snapshot *snap);

#endif /* __LBRSNAP_LSM_H */
