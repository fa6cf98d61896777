/* SPDX-License-Identifier: GPL-2.0 */
/* A thread that finds the holders of what traced threads wait for, while the waits last. */
#ifndef __LBRSNAP_LOOKOUT_H
#define __LBRSNAP_LOOKOUT_H

#include "holders.h"

struct lbr_lookout {
	struct lbr_holder_cache	*cache;		/* NULL unless the thread runs */
	pthread_t		thread;
	int			stop;		/* an eventfd */
};

int lbr_lookout__start(struct lbr_lookout *lookout, struct lbr_holder_cache *cache);
void lbr_lookout__stop(struct lbr_lookout *lookout);

#endif /* __LBRSNAP_LOOKOUT_H */
