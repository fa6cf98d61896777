/* SPDX-License-Identifier: GPL-2.0 */
/* One signal, while signal.c and fault.c describe it. */
#ifndef __LBRSNAP_SENT_SIGNAL_H
#define __LBRSNAP_SENT_SIGNAL_H

#include "story.h"

struct lbr_signal {
	struct lbr_story		*story;
	const struct lbrsnap_signal	*sent;
	struct lbr_snapshot		*snap;
	struct lbr_facts		*facts;
	int				signo;
};

void lbr_signal__describe_fault(const struct lbr_signal *s);

/* Does the sender's call chain have a function with @part in its name? */
static inline bool lbr_signal__came_through(const struct lbr_signal *s, const char *part)
{
	return lbr_ksyms__chain_has(s->story->points->ksyms, s->snap->chain, s->snap->nr_chain,
				    part);
}

#endif /* __LBRSNAP_SENT_SIGNAL_H */
