/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Gives each target its id in the recording, and says which target a raw event is of.
 *
 * One attach point can see many things: all system calls, all origins, all drop reasons. Each of
 * those gets a target of its own when it is first seen. Its point is a "stand-in", which describes
 * the target and is never attached.
 */
#ifndef __LBRSNAP_CATALOG_H
#define __LBRSNAP_CATALOG_H

#include "live_text.h"

struct lbr_catalog {
	struct lbr_points	*points;
	const struct lbr_deep	*deep;
	struct lbr_writer	*writer;
	LBR_ARRAY(struct lbr_point *) by_id;
	size_t			nr_events;	/* so many at the start are perf events */
	size_t			nr_written;
	/* By the attached point's id, and the address or number of what it saw. */
	struct hashmap		stand_ins;
};

void lbr_catalog__init(struct lbr_catalog *c, struct lbr_points *points,
		       const struct lbr_deep *deep, struct lbr_writer *writer);
void lbr_catalog__exit(struct lbr_catalog *c);
int lbr_catalog__add(struct lbr_catalog *c, struct lbr_point *point);
void lbr_catalog__write(struct lbr_catalog *c);
struct lbr_point *lbr_catalog__identify(struct lbr_catalog *c, const struct lbrsnap_raw_event *raw);
struct lbr_point *lbr_catalog__identify_wait(struct lbr_catalog *c,
					     const struct lbrsnap_raw_event *raw, bool is_asleep,
					     bool compat);
void lbr_catalog__follow_text(struct lbr_catalog *c, const struct lbr_text_change *change);

#endif /* __LBRSNAP_CATALOG_H */
