/* SPDX-License-Identifier: GPL-2.0 */
/* What a verdict means. It adds to the line, or returns false. */
#ifndef __LBRSNAP_REASON_H
#define __LBRSNAP_REASON_H

#include "format.h"

bool lbr_say__reason(struct lbr_out *out, const struct lbr_explanation *expl);

#endif /* __LBRSNAP_REASON_H */
