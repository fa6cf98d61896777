/* SPDX-License-Identifier: GPL-2.0 */
/* A spec is one target as the user typed it, such as "syscall:open*" or "nft_*@nf_tables". */
#ifndef __LBRSNAP_SPEC_H
#define __LBRSNAP_SPEC_H

#include "lbrsnap/util/array.h"
#include "lbrsnap/util/problem.h"

enum lbr_spec_kind {
	LBR_SPEC_FUNC,
	LBR_SPEC_SYSCALL,
	LBR_SPEC_FILE,
	LBR_SPEC_BPF,
	LBR_SPEC_TRACEPOINT,
};

struct lbr_spec {
	enum lbr_spec_kind	kind;
	char			*text;		/* as typed */
	char			*pattern;	/* without the prefix and the module */
	char			*module;	/* or NULL */
	char			*listed_at;	/* "FILE:LINE" if from @FILE, or NULL */
	bool			exact;		/* no wildcard: failing to attach is an error */
};

struct lbr_specs {
	LBR_ARRAY(struct lbr_spec) all;
};

int lbr_specs__add_one(struct lbr_specs *specs, const char *text, const char *listed_at,
		       struct lbr_problem *problem);
bool lbr_specs__has(const struct lbr_specs *specs, enum lbr_spec_kind kind);
void lbr_specs__exit(struct lbr_specs *specs);
bool lbr_spec__matches(const struct lbr_spec *spec, const char *name, const char *module);
int lbr_spec__cite_line(const char *listed_at, int err, struct lbr_problem *problem);

/* In speclist.c */
int lbr_specs__add(struct lbr_specs *specs, const char *text, struct lbr_problem *problem);
int lbr_specs__add_list(struct lbr_specs *specs, const char *name, const char *data, size_t size,
			struct lbr_problem *problem);

#endif /* __LBRSNAP_SPEC_H */
