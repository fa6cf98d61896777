/* SPDX-License-Identifier: GPL-2.0 */
/* The first half of a summary: who tried what, on which object. */
#ifndef __LBRSNAP_ATTEMPT_H
#define __LBRSNAP_ATTEMPT_H

#include "lbrsnap/ui/format.h"

/* The prefix of the line in LBR_PIECE_FACTS that names the two ends of a socket. */
#define LBR_CONNECTION "connection: "

void lbr_say__attempt(struct lbr_out *out, const struct lbr_explanation *expl,
		      const struct lbr_snapshot *snap);
bool lbr_say__subject(struct lbr_out *out, const struct lbr_snapshot *snap);
bool lbr_say__whole_wait(struct lbr_out *out, const struct lbr_trail *trail);

#endif /* __LBRSNAP_ATTEMPT_H */
