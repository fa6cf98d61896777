/* SPDX-License-Identifier: GPL-2.0 */
/* The debug files and source trees that a report has opened, by build id. */
#ifndef __LBRSNAP_IMAGES_H
#define __LBRSNAP_IMAGES_H

#include "lbrsnap/util/code/text.h"
#include "lbrsnap/util/problem.h"
#include "deadline.h"
#include "debuginfo.h"
#include "source.h"

/* One build of the kernel or of a module. All the recordings of that build share it. */
struct lbr_image {
	char			*build_id;
	char			*release;	/* of a kernel; NULL for a module */
	struct lbr_debuginfo	*debuginfo;	/* NULL if none was found */
	int			fetch_error;	/* why; see lbr_fetcher.error */
	char			*module;	/* its name, or NULL for a kernel */
	struct lbr_source_tree	source;
};

struct lbr_images {
	/* Options, which the caller sets. A path that was not given is NULL. */
	const char		*vmlinux, *source_dir, *symfs;
	bool			debuginfod;		/* --debuginfod was given */
	const char		*debuginfod_urls;	/* its value, or NULL */
	lbr_progress_fn		progress;		/* shows slow work, or is NULL */
	const struct lbr_deadline *deadline;		/* for modules' debug files, or NULL */

	struct lbr_fetcher	fetcher;
	bool			vmlinux_used;		/* a recording matched -k */
	bool			is_late;		/* a module was given up at @deadline */
	LBR_ARRAY(struct lbr_image *) all;
	size_t			nr_modules;
};

int lbr_images__open(struct lbr_images *images, struct lbr_problem *problem);
struct lbr_debuginfo *lbr_images__open_running(const struct lbr_images *images);
void lbr_images__exit(struct lbr_images *images);
struct lbr_image *lbr_images__kernel(struct lbr_images *images, const char *release,
				     const char *build_id);
struct lbr_debuginfo *lbr_images__module(struct lbr_images *images, const char *release,
					 const struct lbr_debuginfo *kernel,
					 const struct lbr_func *func);

#endif /* __LBRSNAP_IMAGES_H */
