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
	 * Why the last debug file did not come, or why nothing more is asked for. Besides the
	 * network's errors: ENOENT if no server has the file, EBADMSG if one sent another,
	 * EDESTADDRREQ without URLs, and ELIBACC without libdebuginfod.
	 */
	int			error;
	lbr_progress_fn		progress;
	struct debuginfod_client *client;	/* NULL until the first request */
	struct lbr_task		task;		/* the request that is under way */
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
