/* SPDX-License-Identifier: GPL-2.0 */
/* Prints an error chain: the kernel's messages, and the functions that returned the error. */
#ifndef __LBRSNAP_UI_CHAIN_H
#define __LBRSNAP_UI_CHAIN_H

#include "format.h"

void lbr_print__messages(struct lbr_out *out, const struct lbr_explanation *expl, const char *said);
void lbr_print__chain(struct lbr_out *out, const struct lbr_explanation *expl);
const char *lbr_join__name(enum lbr_join join);

#endif /* __LBRSNAP_UI_CHAIN_H */
