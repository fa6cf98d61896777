/* SPDX-License-Identifier: GPL-2.0 */
/* From targets as typed to the places that programs are attached to. */
#ifndef __LBRSNAP_POINTS_H
#define __LBRSNAP_POINTS_H

#include "btfs.h"
#include "deny.h"
#include "ksyms.h"
#include "spec.h"
#include "wanted.h"

struct lbr_point {
	struct lbr_target	target;
	char			*module;
	const char		*origin;	/* as in struct lbr_spec */
	const char		*unfit;		/* why it cannot be attached, or NULL */
	bool			exact;		/* it was named, and did not just match */
	bool			try_callers;	/* as the nearest thing that works */

	struct lbr_anchor	anchor;
	struct lbr_signature	sig;
	struct lbrsnap_point	constants;
	struct btf_dump		*dump;

	/* Of a BPF program. */
	struct btf		*btf;
	char			*symbol, *lines;
	u32			size;
};

struct lbr_points {
	const struct lbr_options *opts;
	const struct lbr_wanted	*wanted;
	struct lbr_ksyms	*ksyms;
	struct lbr_bpf		*bpf;

	struct lbr_btfs		btfs;
	struct lbr_specs	specs, excluded, also;
	struct syscalltbl	*syscalls;
	struct hashmap		by_addr;
	struct hashmap		*modules_by_name;	/* an entry for each function */
	LBR_ARRAY(struct lbr_point *) all;
};

int lbr_points__parse(struct lbr_points *points, struct lbr_problem *problem);
int lbr_points__resolve(struct lbr_points *points, struct lbr_problem *problem);
size_t lbr_points__nr_fit(const struct lbr_points *points);
int lbr_points__require(struct lbr_points *points, const struct lbr_point *point,
			struct lbr_problem *problem);
void lbr_points__exit(struct lbr_points *points);
struct lbr_point *lbr_points__of_syscall(struct lbr_points *points, const struct lbr_point *any,
					 int nr);

/* For the files that resolve one kind of target each. */
struct lbr_point *lbr_points__new(struct lbr_points *points, const char *name, u64 addr,
				  bool exact);
int lbr_points__add_func(struct lbr_points *points, const struct lbr_ksym *sym, bool exact);
void lbr_points__fit(struct lbr_points *points, struct lbr_point *point, const struct btf *btf,
		     u32 proto, int skip);
bool lbr_points__is_excluded(const struct lbr_points *points, enum lbr_spec_kind kind,
			     const char *name, const char *module);
int lbr_points__add_funcs(struct lbr_points *points, const struct lbr_spec *spec,
			  struct lbr_problem *problem);
int lbr_points__add_all_syscalls(struct lbr_points *points, struct lbr_problem *problem);
int lbr_points__add_programs(struct lbr_points *points, const struct lbr_spec *spec,
			     struct lbr_problem *problem);
int lbr_points__add_tracepoints(struct lbr_points *points, const struct lbr_spec *spec,
				struct lbr_problem *problem);
int lbr_points__add_files(struct lbr_points *points, const struct lbr_spec *spec,
			  struct lbr_problem *problem);
struct lbr_debuginfo *lbr_points__open_vmlinux(const struct lbr_points *points);
u64 lbr_points__find_hook(struct lbr_points *points, u64 addr);

const char *lbr_syscall__of(const char *func);
bool lbr_syscall__has_result(const char *syscall);
const struct lbr_ksym *lbr_syscall__handler(const struct lbr_ksyms *ksyms, const char *syscall);

/* In advice.c. Each adds to @problem the nearest thing that works. */
void lbr_points__advise_missing(struct lbr_points *points, const struct lbr_spec *spec,
				struct lbr_problem *problem);
void lbr_points__advise_callers(struct lbr_points *points, const char *name,
				struct lbr_problem *problem);

#endif /* __LBRSNAP_POINTS_H */
