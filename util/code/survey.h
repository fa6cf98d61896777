/* SPDX-License-Identifier: GPL-2.0 */
/* Every way in which a function can come to return an error, from its code alone. */
#ifndef __LBRSNAP_SURVEY_H
#define __LBRSNAP_SURVEY_H

#include "../array.h"
#include "machine.h"

enum lbr_source_kind {
	LBR_SOURCE_CHECK,	/* a conditional or a select, one side of which must return it */
	LBR_SOURCE_CALL,	/* a call whose result can be returned */
	LBR_SOURCE_DATA,	/* a load whose result can be */
};

struct lbr_source {
	u32	idx;
	u8	kind;
	bool	taken;		/* the side of a conditional that fails */
};

struct lbr_survey {
	struct lbr_cfg *cfg;
	LBR_ARRAY(struct lbr_source) sources;
	/* False if the error may also come about in a way that is not listed. */
	bool	complete;
	struct lbr_machine **states;	/* what always holds at the start of each block */
};

/* Surveys of several functions, made once each. */
struct lbr_surveys {
	LBR_ARRAY(struct lbr_survey) all;
};

int lbr_survey__init(struct lbr_survey *survey, struct lbr_cfg *cfg);
int lbr_survey__find(struct lbr_survey *survey, u64 value, u8 size, u32 kinds);
bool lbr_survey__state(const struct lbr_survey *survey, u32 idx, struct lbr_machine *state);
void lbr_survey__exit(struct lbr_survey *survey);

const struct lbr_survey *lbr_surveys__get(struct lbr_surveys *surveys, struct lbr_cfg *cfg);
void lbr_surveys__exit(struct lbr_surveys *surveys);

#endif /* __LBRSNAP_SURVEY_H */
