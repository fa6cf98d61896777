/* SPDX-License-Identifier: GPL-2.0 */
/* Make call records, by running ftrace's function tracer on the traced tasks. */
#ifndef __LBRSNAP_TRACER_H
#define __LBRSNAP_TRACER_H

#include "lbrsnap/util/capture/catalog.h"
#include "bystanders.h"
#include "selection.h"

struct lbr_tracer {
	/* Set these first. */
	struct lbr_live_text	*text;
	struct lbr_bpf		*bpf;
	const struct lbr_catalog *catalog;
	bool			is_governed;

	struct lbr_instance	instance;
	struct lbr_pages	pages;
	struct lbr_bystanders	bystanders;
	struct lbr_call_selection selection;
	/* The names in available_filter_functions, or none until they are needed. */
	LBR_ARRAY(char *)	functions;
	size_t			nr_dropped;	/* functions that cost other processes too much */
	u64			nr_cut;		/* failures whose older calls were lost */
};

int lbr_tracer__start(struct lbr_tracer *t, enum lbr_traced which, struct lbr_problem *problem);
int lbr_tracer__follow_tasks(struct lbr_tracer *t);
int lbr_tracer__govern(struct lbr_tracer *t, u64 now);
void lbr_tracer__follow_text(struct lbr_tracer *t, const struct lbr_text_change *change);
int lbr_tracer__add_calls(struct lbr_tracer *t, const struct lbrsnap_raw_event *raw,
			  struct lbr_snapshot *snap, struct lbr_snapshot *pending);
void lbr_tracer__stop(struct lbr_tracer *t);

static inline bool lbr_tracer__is_on(const struct lbr_tracer *t)
{
	return t->instance.path;
}

#endif /* __LBRSNAP_TRACER_H */
