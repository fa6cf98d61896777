/* SPDX-License-Identifier: GPL-2.0 */
/* A thread that finds the holders of what traced threads wait for, while the waits last. */
#ifndef __LBRSNAP_HOLDER_THREAD_H
#define __LBRSNAP_HOLDER_THREAD_H

#include "holders.h"

struct lbr_holder_thread {
	struct lbr_holder_cache	*cache;		/* NULL unless the thread runs */
	pthread_t		thread;
	int			stop;		/* an eventfd */
};

int lbr_holder_thread__start(struct lbr_holder_thread *holder_thread,
			     struct lbr_holder_cache *cache);
void lbr_holder_thread__stop(struct lbr_holder_thread *holder_thread);

#endif /* __LBRSNAP_HOLDER_THREAD_H */
