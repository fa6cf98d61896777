/* SPDX-License-Identifier: GPL-2.0 */
/* Which of a failure's calls go into the recording. */
#ifndef __LBRSNAP_CALL_SELECTION_H
#define __LBRSNAP_CALL_SELECTION_H

#include "lbrsnap/util/capture/host/text_saver.h"
#include "lbrsnap/util/code/activation.h"
#include "pages.h"

/* An activation (one run of a function) whose calls may be worth keeping. */
struct lbr_queued_activation {
	u32	call, end;	/* window indexes: its own call; after its last callee */
	u32	cost;
};

struct lbr_call_selection {
	struct lbr_text_saver	*saver;
	struct lbr_window	window;
	LBR_ARRAY(struct lbr_queued_activation) queue;
	LBR_ARRAY(u32)		picked;		/* the calls of the current activation */
	LBR_ARRAY(u32)		kept;		/* indexes in the window */
	struct lbr_call		calls[LBR_MAX_CALLS];
	int			err;
};

long lbr_call_selection__find(const struct lbr_call_selection *s, u64 function, u64 returns_to,
			      u64 time);
int lbr_call_selection__make(struct lbr_call_selection *s, struct lbr_snapshot *snap,
			     struct lbr_snapshot *pending);
void lbr_call_selection__exit(struct lbr_call_selection *s);

#endif /* __LBRSNAP_CALL_SELECTION_H */
