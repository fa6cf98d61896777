// SPDX-License-Identifier: GPL-2.0
/*
 * A spec is a target as the user typed it, such as "syscall:open*". A point is one place that a BPF
 * program is attached to, with that program's constants. Each kind of spec has a file that resolves
 * it into points, and this file has what they share.
 *
 * A point that cannot be attached is kept with the reason, for 'list' and for error messages.
 *
 * A stand-in is a point that is never attached itself. When one attached point sees many things, as
 * the dispatcher sees every system call, a stand-in gives each of them its own name.
 */
#include <errno.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "pointees.h"

static void free_point(struct lbr_point *point)
{
	if (point->attach.program_fd > 0)
		close(point->attach.program_fd);
	btf__free(point->btf);
	free(point->target.name);
	free(point->target.syscall);
	free(point->target.request);
	lbr_array__free(&point->handlers);
	lbr_array__free(&point->handler_ids);
	free(point->module);
	free(point->symbol);
	free(point->lines);
	free(point);
}

static struct lbr_point *new_point(const struct lbr_points *points, const char *name, u64 addr)
{
	const char *syscall = lbr_syscall__of_any(name);
	struct lbr_point *point = zalloc(sizeof(*point));

	if (!point)
		return NULL;
	point->keeps_payloads = lbr_options__keep_payloads(points->opts);
	point->target.addr = addr;
	point->target.name = strdup(name);
	point->target.syscall = syscall ? strdup(syscall) : NULL;
	if (point->target.name)
		return point;
	free_point(point);
	return NULL;
}

/* Add a point to points->all. NULL with errno EEXIST if @addr is a target already. */
struct lbr_point *lbr_points__new(struct lbr_points *points, const char *name, u64 addr, bool exact)
{
	struct lbr_point *point;

	if (addr && hashmap__find(&points->by_addr, addr, &point)) {
		point->exact |= exact;
		errno = EEXIST;
		return NULL;
	}
	point = new_point(points, name, addr);
	if (!point)
		return NULL;
	point->exact = exact;
	point->target.hook = points->opts->entry ? LBR_HOOK_ENTRY : LBR_HOOK_EXIT;
	if (lbr_array__push(&points->all, point)) {
		free_point(point);
		return NULL;
	}
	return addr && hashmap__add(&points->by_addr, addr, point) ? NULL : point;
}

/*
 * Make a point that the user did not name; NULL without memory. With a @parent it is a stand-in: a
 * copy of that attached point under another name.
 */
struct lbr_point *lbr_points__stand_in(struct lbr_points *points, const struct lbr_point *parent,
				       const char *name, u64 addr)
{
	struct lbr_point *point = new_point(points, name, addr);

	if (!point)
		return NULL;
	if (lbr_array__push(&points->others, point)) {
		free_point(point);
		return NULL;
	}
	if (!parent)
		return point;
	point->target.hook = parent->target.hook;
	point->target.returns = parent->target.returns;
	point->target.channel = parent->target.channel;
	point->target.event = parent->target.event;
	point->constants = parent->constants;
	point->sig = parent->sig;
	point->after_site = parent->after_site;
	return point;
}

bool lbr_points__is_excluded(const struct lbr_points *points, enum lbr_spec_kind kind,
			     const char *name, const char *module)
{
	const char *syscall = lbr_syscall__of_any(name);

	lbr_array__for_each(&points->excluded.all, spec) {
		if ((spec->kind == kind || spec->kind == LBR_SPEC_FUNC) &&
		    lbr_spec__matches(spec, name, module))
			return true;
		if (spec->kind == LBR_SPEC_SYSCALL && syscall &&
		    lbr_spec__matches(spec, syscall, NULL))
			return true;
	}
	return false;
}

/*
 * Derive the point's signature and the constants of its BPF program from the prototype @proto,
 * whose first @skip parameters are ignored. Sets skip_reason if it cannot be traced.
 */
void lbr_points__fit(struct lbr_points *points, struct lbr_point *point, const struct btf *btf,
		     u32 proto, int skip)
{
	const struct lbr_options *opts = points->opts;
	struct lbrsnap_point *constants = &point->constants;
	const char *skip_reason = lbr_signature__init(&point->sig, btf, proto, skip);

	if (point->target.syscall && !lbr_syscall__has_result(point->target.syscall))
		point->sig.returns = LBR_RETURNS_VOID;
	point->attach.hook = point->target.hook;
	point->target.returns = point->sig.returns;
	/* Without an exit there is no retval, and --filter must refuse that name. */
	if (point->target.hook != LBR_HOOK_EXIT) {
		point->sig.returns = LBR_RETURNS_VOID;
		point->target.channel = LBR_CHANNEL_EVENT;
	}
	constants->active = true;
	constants->is_tracepoint = point->target.hook == LBR_HOOK_TRACEPOINT;
	constants->compat = lbr_syscall__of_compat(point->target.name) != NULL;
	constants->nr_words = point->sig.nr_words;
	if (point->target.syscall && (opts->args || opts->filter))
		lbr_signature__of_syscall(&point->sig, lbr_btfs__get(&points->btfs, NULL),
					  point->target.name);
	constants->from_regs = point->sig.from_regs;
	if (opts->args)
		lbr_pointees__plan(&point->sig, constants);

	point->try_callers |= !point->skip_reason && skip_reason;
	if (!skip_reason && point->target.hook == LBR_HOOK_EXIT)
		skip_reason = lbr_call_filter__apply(points->call_filter, &point->sig, constants);
	else
		constants->successes = true;
	point->skip_reason = point->skip_reason ?: skip_reason;
}

/* The address after the function's ftrace site, or 0 if it has none. */
u64 lbr_points__after_ftrace_site(struct lbr_points *points, u64 addr)
{
	u8 code[LBR_ENTRY_LEN];

	if (lbr_kmem__read(points->kmem, addr, code, sizeof(code)))
		return 0;
	return lbr_ksyms__after_ftrace_site(points->ksyms, addr, code);
}

void lbr_points__init(struct lbr_points *points, const struct lbr_options *opts,
		      const struct lbr_call_filter *call_filter, struct lbr_ksyms *ksyms,
		      const struct lbr_kmem *kmem)
{
	*points = (struct lbr_points){
		.opts = opts, .call_filter = call_filter, .ksyms = ksyms, .kmem = kmem,
		.dispatchers = { .ksyms = ksyms, .kmem = kmem },
	};
}

/*
 * A btf_dump for the types of @btf, or NULL. It prints to @out, which must be the same each time.
 * Points share it, since one for vmlinux takes megabytes.
 */
struct btf_dump *lbr_points__dumper(struct lbr_points *points, const struct btf *btf,
				    struct strbuf *out)
{
	struct lbr_dumper made = { .btf = btf };

	lbr_array__for_each(&points->dumpers, known) {
		if (known->btf == btf)
			return known->dump;
	}
	made.dump = lbr_btf__dumper(btf, out);
	if (made.dump && !lbr_array__push(&points->dumpers, made))
		return made.dump;
	btf_dump__free(made.dump);
	return NULL;
}

void lbr_points__exit(struct lbr_points *points)
{
	lbr_array__for_each(&points->all, point)
		free_point(*point);
	lbr_array__for_each(&points->others, point)
		free_point(*point);
	lbr_array__for_each(&points->dumpers, dumper)
		btf_dump__free(dumper->dump);
	lbr_array__free(&points->dumpers);
	lbr_array__free(&points->all);
	lbr_array__free(&points->implied);
	lbr_array__free(&points->others);
	lbr_specs__exit(&points->specs);
	lbr_specs__exit(&points->excluded);
	lbr_specs__exit(&points->also);
	lbr_btfs__exit(&points->btfs);
	lbr_dispatchers__exit(&points->dispatchers);
	hashmap__clear(&points->by_addr);
}
