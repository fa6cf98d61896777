/* SPDX-License-Identifier: GPL-2.0 */
/* What an argument points to, as far as that belongs to the call and may be stored. */
#ifndef __LBRSNAP_POINTEES_H
#define __LBRSNAP_POINTEES_H

#include "points.h"

enum lbr_shape {
	LBR_SHAPE_NONE,
	LBR_SHAPE_STRING,
	LBR_SHAPE_BUFFER,
	LBR_SHAPE_STRUCT,
	LBR_SHAPE_NUMBER,	/* saved for the values at a check, but not shown */
	LBR_SHAPE_SECRET,	/* a string that is masked as a whole */
};

struct lbr_pointee {
	enum lbr_shape	shape;
	u32		type;		/* of a struct */
	const u8	*data;
	size_t		size;
	bool		is_cut;
};

void lbr_pointees__plan(const struct lbr_signature *sig, struct lbrsnap_point *point);
struct lbr_pointee lbr_pointee__find(const struct lbr_point *point, const struct lbrsnap_args *args,
				     int index);
bool lbr_param__is_length(const struct lbr_signature *sig, int index);

#endif /* __LBRSNAP_POINTEES_H */
