/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __LBRSNAP_ENTRY_HOOKS_H
#define __LBRSNAP_ENTRY_HOOKS_H

#include "engine/bpf.h"

void lbr_entry_hooks__attach(struct lbr_bpf *bpf, struct lbr_points *points);

#endif /* __LBRSNAP_ENTRY_HOOKS_H */
