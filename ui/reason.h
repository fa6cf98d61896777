/* SPDX-License-Identifier: GPL-2.0 */
/* The sentence that says how sure a verdict is, or why it names no check. */
#ifndef __LBRSNAP_REASON_H
#define __LBRSNAP_REASON_H

#include "format.h"

bool lbr_say__reason(struct lbr_out *out, const struct lbr_explanation *expl);

#endif /* __LBRSNAP_REASON_H */
