/* SPDX-License-Identifier: GPL-2.0 */
/* What a verdict means, and what to try next. Each adds to the line, or returns false. */
#ifndef __LBRSNAP_REASON_H
#define __LBRSNAP_REASON_H

#include "words.h"

bool lbr_say__reason(struct lbr_out *out, const struct lbr_route *route);
bool lbr_say__next_step(struct lbr_out *out, const struct lbr_route *route);

#endif /* __LBRSNAP_REASON_H */
