/* SPDX-License-Identifier: GPL-2.0 */
/* The file that is being written, and for --switch-output those before it. */
#ifndef __LBRSNAP_OUTPUT_H
#define __LBRSNAP_OUTPUT_H

#include "capture.h"
#include "catalog.h"
#include "live_text.h"

struct lbr_output {
	const struct lbr_options *opts;
	struct lbr_live_text	*text;
	struct lbr_catalog	*catalog;

	struct lbr_writer	writer;
	u16			epoch;		/* of the --summary keys that belong in this file */
	u64			begun_at;
	u64			first_size;	/* before any snapshot */
	LBR_ARRAY(char *)	files;		/* finished ones, for --switch-max-files */
};

int lbr_output__open(struct lbr_output *out, struct lbr_meta *meta,
		     const struct lbr_consumer *consumer, struct lbr_problem *problem);
int lbr_output__begin(struct lbr_output *out);
bool lbr_output__is_full(const struct lbr_output *out, u64 now);
int lbr_output__switch(struct lbr_output *out, bool keep_text, struct lbr_problem *problem);
int lbr_output__finish(struct lbr_output *out);
void lbr_output__append(struct lbr_output *out, const struct lbr_consumer *consumer);
void lbr_output__exit(struct lbr_output *out);

/* With --summary, a path's key says which file its snapshot and its counts belong in. */
static inline bool lbr_output__is_for_next(const struct lbr_output *out, u64 key)
{
	return LBRSNAP_EPOCH_OF(key) == (u16)(out->epoch + 1);
}

#endif /* __LBRSNAP_OUTPUT_H */
