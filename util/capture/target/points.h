/* SPDX-License-Identifier: GPL-2.0 */
/* From targets as typed to attach points. points.c explains the terms. */
#ifndef __LBRSNAP_POINTS_H
#define __LBRSNAP_POINTS_H

#include "lbrsnap/util/capture/host/btfs.h"
#include "lbrsnap/util/capture/host/dispatch.h"
#include "lbrsnap/util/capture/host/kmem.h"
#include "lbrsnap/util/capture/host/ksyms.h"
#include "call_filter.h"
#include "deny.h"
#include "spec.h"

enum lbr_link_kind {
	LBR_LINK_SINGLE,		/* one function or tracepoint */
	LBR_LINK_TRACING_MULTI,		/* fentry or fexit on many functions, from Linux 7.2 */
	LBR_LINK_KPROBE_MULTI,		/* slower, and needs CONFIG_FPROBE but no BTF */
	LBR_LINK_PERF_TRACEPOINT,	/* after perf's handler has made the fields */
};

/* Where to attach. */
struct lbr_attach_target {
	enum lbr_hook	hook;
	enum lbr_link_kind link;
	const char	*tracepoint;
	u32		event_id;	/* of the tracepoint, in tracefs */
	u32		btf_id;
	int		btf_fd;		/* of a module, or 0 */
	int		program_fd;	/* of a traced BPF program, or 0 */
	/* For a multi link: kprobe.multi takes addresses, and tracing_multi takes BTF ids. */
	const u64	*addrs;
	const u32	*btf_ids;
	const u64	*cookies;	/* optional, and only for kprobe.multi */
	u32		nr;
};

/* A kernel function or tracepoint that the recorder attaches to for its own purposes. */
struct lbr_fixed_hook {
	const char	*name;
	enum lbr_hook	hook;
	enum lbrsnap_job job;
	enum lbr_channel channel;
};

struct lbr_point {
	struct lbr_target	target;
	char			*module;
	const char		*listed_at;	/* as in struct lbr_spec */
	const char		*skip_reason;		/* why it cannot be attached, or NULL */
	bool			exact;		/* named by the user, not by a pattern */
	bool			is_attached;	/* through a link that it shares */
	bool			try_callers;	/* if skipped, suggest its callers */
	bool			keeps_payloads;	/* --args was given, so nothing is masked */

	struct lbr_attach_target	attach;
	struct lbr_signature	sig;
	struct lbrsnap_point	constants;
	struct btf_dump		*dump;		/* from lbr_points__dumper() */
	u64			after_site;	/* the address after its ftrace site, or 0 */
	u64			returns_to;	/* in a system call's dispatcher, or 0 */

	/* Only for a point whose one link covers all the handlers of system calls. */
	LBR_ARRAY(u64)		handlers;
	LBR_ARRAY(u32)		handler_ids;

	/* Only for a bpf: target. */
	struct btf		*btf;
	char			*symbol, *lines;
	u32			size;
};

struct lbr_dumper {
	const struct btf	*btf;
	struct btf_dump		*dump;
};

struct lbr_points {
	const struct lbr_options *opts;
	const struct lbr_call_filter *call_filter;
	struct lbr_ksyms	*ksyms;
	const struct lbr_kmem	*kmem;
	u32			own_btf_id;	/* tells our own BPF programs from others */

	bool			links_to_many;	/* tracing_multi or kprobe.multi works */
	struct lbr_btfs		btfs;
	LBR_ARRAY(struct lbr_dumper) dumpers;
	struct lbr_dispatchers	dispatchers;
	struct lbr_specs	specs, excluded, also;
	struct hashmap		by_addr;
	LBR_ARRAY(struct lbr_point *) all;		/* the user's targets */
	/* Attached along with the targets: 32-bit system calls, the channels and their helpers. */
	LBR_ARRAY(struct lbr_point *) implied;
	LBR_ARRAY(struct lbr_point *) others;		/* owns each point that is not in @all */
};

/* In resolve.c */
int lbr_points__parse(struct lbr_points *points, struct lbr_problem *problem);
int lbr_points__resolve(struct lbr_points *points, struct lbr_problem *problem);
size_t lbr_points__nr_attachable(const struct lbr_points *points);
int lbr_points__require(struct lbr_points *points, const struct lbr_point *point,
			struct lbr_problem *problem);

/* In points.c, and in the file for that kind of target. */
void lbr_points__init(struct lbr_points *points, const struct lbr_options *opts,
		      const struct lbr_call_filter *call_filter, struct lbr_ksyms *ksyms,
		      const struct lbr_kmem *kmem);
struct btf_dump *lbr_points__dumper(struct lbr_points *points, const struct btf *btf,
				    struct strbuf *out);
void lbr_points__exit(struct lbr_points *points);
struct lbr_point *lbr_points__stand_in(struct lbr_points *points, const struct lbr_point *parent,
				       const char *name, u64 addr);
struct lbr_point *lbr_points__of_handler(struct lbr_points *points, const struct lbr_point *any,
					 u64 addr);
struct lbr_point *lbr_points__of_request(struct lbr_points *points, const struct lbr_point *channel,
					 u32 request);
const char *lbr_points__name_syscall(struct lbr_points *points, bool compat, u32 nr);
struct lbr_point *lbr_points__of_function(struct lbr_points *points, const struct lbr_ksym *sym);
struct lbr_point *lbr_points__of_hook(struct lbr_points *points, const struct lbr_fixed_hook *hook);

/* For the files that resolve one kind of target each. */
struct lbr_point *lbr_points__new(struct lbr_points *points, const char *name, u64 addr,
				  bool exact);
int lbr_points__add_func(struct lbr_points *points, const struct lbr_ksym *sym, bool exact);
void lbr_points__fit(struct lbr_points *points, struct lbr_point *point, const struct btf *btf,
		     u32 proto, int skip);
bool lbr_points__is_excluded(const struct lbr_points *points, enum lbr_spec_kind kind,
			     const char *name, const char *module);
int lbr_points__add_funcs(struct lbr_points *points, const struct lbr_spec *spec);
int lbr_points__add_all_syscalls(struct lbr_points *points);
int lbr_points__add_compat_twins(struct lbr_points *points);
int lbr_points__add_channels(struct lbr_points *points);
int lbr_points__add_drops(struct lbr_points *points, struct lbr_problem *problem);
int lbr_points__add_story(struct lbr_points *points);
int lbr_points__add_programs(struct lbr_points *points, const struct lbr_spec *spec,
			     struct lbr_problem *problem);
int lbr_points__add_tracepoints(struct lbr_points *points, const struct lbr_spec *spec,
				struct lbr_problem *problem);
int lbr_points__add_files(struct lbr_points *points, const struct lbr_spec *spec,
			  struct lbr_problem *problem);
u64 lbr_points__after_ftrace_site(struct lbr_points *points, u64 addr);

/* In syscall_names.c */
const char *lbr_syscall__of(const char *func);
const char *lbr_syscall__of_compat(const char *func);
const char *lbr_syscall__of_any(const char *func);
bool lbr_syscall__has_result(const char *syscall);
const struct lbr_ksym *lbr_syscall__handler(const struct lbr_ksyms *ksyms, const char *syscall);
const struct lbr_ksym *lbr_syscall__compat_twin(const struct lbr_ksyms *ksyms, const char *handler);

/* In advice.c. Each adds to @problem a suggestion of what to trace instead. */
void lbr_points__advise_missing(struct lbr_points *points, const struct lbr_spec *spec,
				struct lbr_problem *problem);
void lbr_points__advise_callers(struct lbr_points *points, const char *name,
				struct lbr_problem *problem);

#endif /* __LBRSNAP_POINTS_H */
