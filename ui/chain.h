/* SPDX-License-Identifier: GPL-2.0 */
/* An error's way from the check up to the program, and what the kernel said on it. */
#ifndef __LBRSNAP_UI_CHAIN_H
#define __LBRSNAP_UI_CHAIN_H

#include "format.h"

void lbr_print__messages(struct lbr_out *out, const struct lbr_explanation *expl, const char *said);
void lbr_print__chain(struct lbr_out *out, const struct lbr_explanation *expl);
const char *lbr_join__name(enum lbr_join join);

#endif /* __LBRSNAP_UI_CHAIN_H */
