/* SPDX-License-Identifier: GPL-2.0 */
/* Starts a helper thread. */
#ifndef __LBRSNAP_BACKGROUND_H
#define __LBRSNAP_BACKGROUND_H

#include <pthread.h>
#include <signal.h>

/*
 * Start a thread with all signals blocked, so that they go to the recorder's thread and wake it.
 * Returns 0 or a negative errno.
 */
static inline int lbr_background__start(pthread_t *thread, void *(*fn)(void *), void *arg)
{
	sigset_t all, before;
	int err;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	err = pthread_create(thread, NULL, fn, arg);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return -err;
}

#endif /* __LBRSNAP_BACKGROUND_H */
