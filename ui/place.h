/* SPDX-License-Identifier: GPL-2.0 */
/* Prints the places that a verdict names, with their source. */
#ifndef __LBRSNAP_UI_PLACE_H
#define __LBRSNAP_UI_PLACE_H

#include "format.h"

void lbr_print__place(struct lbr_out *out, const struct lbr_explanation *expl,
		      const struct lbr_place *place);
void lbr_print__kind(struct lbr_out *out, const struct lbr_explanation *expl);
void lbr_print__check(struct lbr_out *out, const struct lbr_explanation *expl, bool with_kind);
void lbr_print__candidates(struct lbr_out *out, const struct lbr_explanation *expl);
bool lbr_say__condition(struct lbr_out *out, const struct lbr_place *place);

#endif /* __LBRSNAP_UI_PLACE_H */
