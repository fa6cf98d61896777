/* SPDX-License-Identifier: GPL-2.0 */
/* What perf needs around the records: the header, the events' descriptions, the features. */
#ifndef __LBRSNAP_PERF_HEADER_H
#define __LBRSNAP_PERF_HEADER_H

#include "lbrsnap/util/array.h"
#include "format.h"
#include "util/build-id.h"
#include "util/strbuf.h"

/* With more targets than this they share one event, as perf report shows a table for each. */
#define LBR_MAX_EVENTS	16
#define LBR_EVENT_ID	1000000000000ULL
#define LBR_EVENT_TYPE	60000

struct lbr_object {
	char		*name;
	struct build_id	id;
	bool		kernel;
};

struct lbr_perf_header {
	const struct lbr_meta *meta;
	LBR_ARRAY(char *) events;		/* their names, without "lbrsnap:" */
	LBR_ARRAY(struct lbr_object) objects;
	int		compression;		/* the level, or 0 */
};

int lbr_perf_header__head(const struct lbr_perf_header *env, u64 data_size, struct strbuf *out);
int lbr_perf_header__tail(const struct lbr_perf_header *env, u64 offset, struct strbuf *out);
int lbr_perf_header__pipe_head(const struct lbr_perf_header *env, struct strbuf *out);
void lbr_perf_header__exit(struct lbr_perf_header *env);

#endif /* __LBRSNAP_PERF_HEADER_H */
