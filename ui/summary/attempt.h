/* SPDX-License-Identifier: GPL-2.0 */
/* Who tried what, on which object. */
#ifndef __LBRSNAP_ATTEMPT_H
#define __LBRSNAP_ATTEMPT_H

#include "lbrsnap/ui/format.h"

/* The recorder's fact that names a socket's two ends begins so. */
#define LBR_CONNECTION "connection: "

void lbr_say__attempt(struct lbr_out *out, const struct lbr_explanation *expl,
		      const struct lbr_snapshot *snap);
bool lbr_say__subject(struct lbr_out *out, const struct lbr_snapshot *snap);
bool lbr_say__whole_wait(struct lbr_out *out, const struct lbr_trail *trail);

#endif /* __LBRSNAP_ATTEMPT_H */
