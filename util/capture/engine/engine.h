/* SPDX-License-Identifier: GPL-2.0 */
/* How each engine of util/engines.h is set up and started. */
#ifndef __LBRSNAP_ENGINE_H
#define __LBRSNAP_ENGINE_H

#include "lbrsnap/util/recording/format.h"
#include "bpf.h"
#include "pmu.h"

/* What an engine works with. The recorder owns all of it. */
struct lbr_engine_context {
	const struct lbr_options *opts;
	const struct lbr_specs	*targets;
	struct lbr_ksyms	*ksyms;
	struct lbr_meta		*meta;
	struct lbr_bpf		*bpf;
	struct lbr_pmu		*pmu;
	bool			is_live;	/* a report listens, and says what to probe */
	struct lbr_problem	*problem;
};

/* Each function returns -ENODEV if the machine or the targets do not suit the engine. */
struct lbr_engine_ops {
	enum lbr_engine	id;
	/* More targets than this need --force. 0 means no limit of its own. */
	size_t		max_targets;
	/* Called before the BPF programs are loaded, to fill in bpf->setup and @meta. */
	int		(*configure)(const struct lbr_engine_context *c);
	/* Called after the BPF programs are loaded. May be NULL. */
	int		(*start)(const struct lbr_engine_context *c);
};

/* In the order that '--engine auto' tries them. The list ends with a NULL configure(). */
extern const struct lbr_engine_ops lbr_engines[];

const struct lbr_engine_ops *lbr_engine__ops(enum lbr_engine engine);

#endif /* __LBRSNAP_ENGINE_H */
