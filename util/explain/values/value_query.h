/* SPDX-License-Identifier: GPL-2.0 */
/* Shared by the two kinds of values: from a replay (values.c), and from a probe (probed.c). */
#ifndef __LBRSNAP_VALUE_QUERY_H
#define __LBRSNAP_VALUE_QUERY_H

#include "arg_replay.h"
#include "values.h"
#include "variable.h"

/* One check, while its values are looked for. This is too large for a stack. */
struct lbr_value_query {
	const struct lbr_case	*c;
	const struct lbr_check	*check;
	struct lbr_cfg		*cfg;
	/* The deciding instruction, and the one that set its flags. */
	u32			idx, compare;
	u32			masking;	/* what masked the compared value, or LBR_NO_INSN */
	char			text[LBR_MAX_TEXT];	/* from lbr_place__operands() */
	struct lbr_arg_replay	replay;
	struct lbr_known	state;
	struct lbr_check_values	*vals;		/* NULL while a probe is planned */
	const struct lbr_check_values *known;
	int			nr_missing;	/* variables that a probe would find */
};

struct lbr_value_query *lbr_value_query__new(const struct lbr_case *c,
					     const struct lbr_check *check);
struct lbr_eval_ctx lbr_value_query__ctx(struct lbr_value_query *q, u32 idx, u64 frame_size);
u64 lbr_value_query__frame_size(const struct lbr_value_query *q);
bool lbr_value_query__next_missing(const struct lbr_value_query *q, const struct lbr_eval_ctx *at,
				   const char **from, char name[LBR_MAX_NAME],
				   struct lbr_scalar *value);
void lbr_value_query__add(struct lbr_value_query *q, const char *name,
			  const struct lbr_scalar *value, bool is_probed);
void lbr_value_query__read(struct lbr_value_query *q, const struct lbr_eval_ctx *at,
			   bool is_probed);
void lbr_value_query__operands(struct lbr_value_query *q, struct lbr_word words[2]);

/* In probed.c */
bool lbr_value_query__read_probe(struct lbr_value_query *q, const struct lbr_snapshot *snap,
				 struct lbr_word operands[2]);

#endif /* __LBRSNAP_VALUE_QUERY_H */
