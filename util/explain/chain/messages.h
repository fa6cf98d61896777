/* SPDX-License-Identifier: GPL-2.0 */
/* Picks the kernel's words that belong to one failure. */
#ifndef __LBRSNAP_MESSAGES_H
#define __LBRSNAP_MESSAGES_H

#include "walk.h"

int lbr_messages__collect(struct lbr_walk *w);

#endif /* __LBRSNAP_MESSAGES_H */
