/* SPDX-License-Identifier: GPL-2.0 */
/* Prints the values and knobs behind a check, and the call's arguments. */
#ifndef __LBRSNAP_UI_VALUES_H
#define __LBRSNAP_UI_VALUES_H

#include "format.h"

const char *lbr_read_at__name(enum lbr_read_at read_at);
const char *lbr_knob_kind__name(enum lbr_knob_kind kind);
void lbr_say__userns(struct lbr_out *out, const struct lbr_knob *knob);
void lbr_print__check_values(struct lbr_out *out, const struct lbr_explanation *expl,
			     const struct lbr_snapshot *snap, const struct lbr_check_values *vals,
			     u64 count, const char *said);
void lbr_print__arguments(struct lbr_out *out, const struct lbr_explanation *expl,
			  const struct lbr_snapshot *snap, bool is_brief);

#endif /* __LBRSNAP_UI_VALUES_H */
