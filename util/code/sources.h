/* SPDX-License-Identifier: GPL-2.0 */
/* Every way in which a function can come to return an error, from its code alone. */
#ifndef __LBRSNAP_SOURCES_H
#define __LBRSNAP_SOURCES_H

#include "lbrsnap/util/array.h"
#include "cfg.h"

enum lbr_source_kind {
	LBR_SOURCE_CHECK,	/* a conditional or a select, one side of which must return it */
	LBR_SOURCE_CALL,	/* a call whose result can be returned */
	LBR_SOURCE_DATA,	/* a load whose result can be */
	LBR_SOURCE_FAULT,	/* an access to user memory, whose fixup can return it */
};

struct lbr_source {
	u32	idx;
	u8	kind;
	bool	taken;		/* the side of a conditional that fails */
};

/* The sources of one error in one function, in the order of the code. */
struct lbr_sources {
	LBR_ARRAY(struct lbr_source) all;
	/* False if the error may also come about in a way that is not listed. */
	bool	complete;
	/* The function can return it although none of the checks that are listed fails. */
	bool	unchecked;
	bool	too_large;	/* to analyze, so that none are listed */

	/* What was asked for. The function's cfg keeps a list of these. */
	u64	value;
	u8	size;
	u32	kinds;
	struct lbr_sources *next;
};

const struct lbr_sources *lbr_cfg__sources(struct lbr_cfg *cfg, u64 value, u8 size, u32 kinds);

#endif /* __LBRSNAP_SOURCES_H */
