/* SPDX-License-Identifier: GPL-2.0 */
/* EFAULT: from a bad user address to the call that copied. */
#ifndef __LBRSNAP_FAULT_H
#define __LBRSNAP_FAULT_H

#include "blame.h"

bool lbr_is_uaccess(const char *function);
int lbr_paths__begin_at_fault(struct lbr_paths *paths, const struct lbr_query *query);
void lbr_finding__blame_copy(struct lbr_finding *found, const struct lbr_text *text, bool faulted);

#endif /* __LBRSNAP_FAULT_H */
