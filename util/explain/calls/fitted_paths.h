/* SPDX-License-Identifier: GPL-2.0 */
/* The checks by which an activation can have come to return the error, each with one path. */
#ifndef __LBRSNAP_FITTED_PATHS_H
#define __LBRSNAP_FITTED_PATHS_H

#include "lbrsnap/util/explain/verdict/verdict.h"
#include "fit.h"

struct lbr_fitted_path {
	struct lbr_confidence	confidence;
	struct lbr_site		site;		/* a check, an opaque call, or no cfg */
	struct lbr_path		path;
	s32			step;		/* of the site, or -1 */
	u32			penalty;
	bool			is_suspect;	/* decider.c names another check first */
};

struct lbr_fitted_paths {
	LBR_ARRAY(struct lbr_fitted_path) all;
	bool			is_cut_short;	/* there may be others */
};

const struct lbr_fitted_paths *lbr_fit__paths(struct lbr_fit *fit, struct lbr_fitter *f);
void lbr_fitter__free_paths(struct lbr_fitter *f);

#endif /* __LBRSNAP_FITTED_PATHS_H */
