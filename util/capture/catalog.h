/* SPDX-License-Identifier: GPL-2.0 */
/* Gives each target its id in the recording, and says which one a record is of. */
#ifndef __LBRSNAP_CATALOG_H
#define __LBRSNAP_CATALOG_H

#include "live_text.h"

struct lbr_catalog {
	struct lbr_points	*points;
	const struct lbr_deep	*deep;
	struct lbr_writer	*writer;
	LBR_ARRAY(struct lbr_point *) by_id;
	size_t			nr_events;	/* the first so many deliver snapshots */
	size_t			nr_written;
	/* What a point that sees many things has seen, by its id and the thing's number. */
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
