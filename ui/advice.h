/* SPDX-License-Identifier: GPL-2.0 */
/* Advice on what to run next, when the answer is not exact or nothing was found. */
#ifndef __LBRSNAP_ADVICE_H
#define __LBRSNAP_ADVICE_H

#include "format.h"

bool lbr_say__next_step(struct lbr_out *out, const struct lbr_explanation *expl);
void lbr_print__where_else(struct lbr_out *out, const struct lbr_recording *rec);

#endif /* __LBRSNAP_ADVICE_H */
