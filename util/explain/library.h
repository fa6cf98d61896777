/* SPDX-License-Identifier: GPL-2.0 */
/* The debug files and source trees that a report has opened, by build id. */
#ifndef __LBRSNAP_LIBRARY_H
#define __LBRSNAP_LIBRARY_H

#include "../code/debuginfo.h"
#include "../code/text.h"
#include "../problem.h"
#include "../recording/format.h"
#include "source.h"

/* What recordings of the same kernel or module share. */
struct lbr_image {
	char			*build_id;
	struct lbr_debuginfo	*debuginfo;	/* NULL if none was found */
	struct lbr_source_tree	source;
};

struct lbr_library {
	const char		*vmlinux, *source_dir;	/* as the user gave them, or NULL */
	bool			vmlinux_used;
	LBR_ARRAY(struct lbr_image *) images;
	size_t			nr_modules;
};

int lbr_library__open(struct lbr_library *library, struct lbr_problem *problem);
void lbr_library__exit(struct lbr_library *library);
struct lbr_image *lbr_library__kernel(struct lbr_library *library, const struct lbr_meta *meta);
struct lbr_debuginfo *lbr_library__module(struct lbr_library *library, const struct lbr_meta *meta,
					  const struct lbr_debuginfo *kernel,
					  const struct lbr_func *func);

#endif /* __LBRSNAP_LIBRARY_H */
