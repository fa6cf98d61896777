/* SPDX-License-Identifier: GPL-2.0 */
/* Requests to debuginfod servers. */
#ifndef __LBRSNAP_FETCH_H
#define __LBRSNAP_FETCH_H

#include "debugfile.h"
#include "task.h"

struct debuginfod_client;

struct lbr_fetcher {
	bool			enabled;	/* the user has asked for it */
	const char		*urls;		/* NULL if there are none */
	/*
	 * 0, or the errno of the last request for a debug file, or of a network failure. Besides
	 * the network's own:
	 *
	 *	ENOENT		no server has the file
	 *	EBADMSG		a server sent a file with another build id
	 *	EDESTADDRREQ	there are no URLs
	 *	ELIBACC		libdebuginfod is not installed
	 */
	int			error;
	lbr_progress_fn		progress;
	struct debuginfod_client *client;	/* NULL until the first request */
	struct lbr_progress_task		task;		/* the request that is under way */
};

void lbr_fetcher__init(struct lbr_fetcher *fetcher, bool asked, const char *urls,
		       lbr_progress_fn progress);
void lbr_fetcher__exit(struct lbr_fetcher *fetcher);
bool lbr_fetcher__is_usable(const struct lbr_fetcher *fetcher);
struct lbr_debuginfo *lbr_fetcher__debuginfo(struct lbr_fetcher *fetcher, const char *build_id,
					     const char *owner);
char *lbr_fetcher__source(struct lbr_fetcher *fetcher, const char *build_id,
			  const char *compiled_as);

#endif /* __LBRSNAP_FETCH_H */
