/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of source files that a recording keeps. */
#ifndef __LBRSNAP_EXCERPT_H
#define __LBRSNAP_EXCERPT_H

#include "lbrsnap/util/debuginfo/source.h"
#include "lbrsnap/util/recording/recording.h"
#include "util/strbuf.h"

/* The files that have been put together from one recording. */
struct lbr_excerpts {
	LBR_ARRAY(struct lbr_source_file *) files;
	size_t		nr_lines;	/* in all of them, with the gaps */
};

u64 lbr_excerpt__key(const char *name);
void lbr_excerpt__range(const struct lbr_source_file *file, int line, int *first, int *last);
int lbr_excerpt__format(const struct lbr_source_file *file, int first, int last,
			struct strbuf *out);
const struct lbr_source_file *lbr_excerpts__file(struct lbr_excerpts *excerpts,
						 const struct lbr_recording *rec, const char *name);
void lbr_excerpts__exit(struct lbr_excerpts *excerpts);

#endif /* __LBRSNAP_EXCERPT_H */
