/* SPDX-License-Identifier: GPL-2.0 */
/* Follows the returned value back along one path. */
#ifndef __LBRSNAP_BLAME_H
#define __LBRSNAP_BLAME_H

#include "replay.h"
#include "verdict.h"

/* One explanation of the error on one path: a check, or why there is none. */
struct lbr_finding {
	struct lbr_confidence confidence;
	u32		penalty;	/* the findings with the least are believed */
	bool		is_bad_address;
	bool		is_constant;	/* the replay computed the error as a constant */
	s32		def;		/* of the result, as in emulator.h */
	struct lbr_site	site;
	const struct lbr_path *path;
	s32		step;
	s32		made;		/* the step of @def, or the one after its gap */
};

struct lbr_findings {
	const struct lbr_text *text;	/* set this first */
	LBR_ARRAY(struct lbr_finding) all;
	struct lbr_constprops props;
};

int lbr_path__blame(const struct lbr_path *path, u64 retval, u8 size,
		    struct lbr_findings *findings);
const struct lbr_finding *lbr_findings__best(const struct lbr_findings *findings);
void lbr_findings__exit(struct lbr_findings *findings);

#endif /* __LBRSNAP_BLAME_H */
