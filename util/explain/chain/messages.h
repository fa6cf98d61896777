/* SPDX-License-Identifier: GPL-2.0 */
/* Picks the kernel's words that belong to one failure. */
#ifndef __LBRSNAP_MESSAGES_H
#define __LBRSNAP_MESSAGES_H

#include "chain.h"
#include "tree.h"

int lbr_messages__collect(struct lbr_error_chain *chain, const struct lbr_tree *tree,
			  const struct lbr_text *text, int origin, int own_log);

#endif /* __LBRSNAP_MESSAGES_H */
