// SPDX-License-Identifier: GPL-2.0
/* Tracing all system calls, when there is no target. */
#include <errno.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "points.h"

/* Make @point stand for every system call: its arguments are just the six registers. */
static void cover_all(struct lbr_point *point, bool compat)
{
	lbr_signature__of_syscall(&point->sig, NULL, NULL);
	point->constants.from_regs = true;
	point->constants.any_syscall = true;
	point->constants.compat = compat;
	point->constants.nr_pointees = 0;
}

/*
 * Attach to the function that calls every handler, such as x64_sys_call(). NULL if it cannot be
 * traced, or if --entry or --exclude needs the handlers themselves.
 */
static struct lbr_point *through_dispatcher(struct lbr_points *points, bool compat)
{
	const struct lbr_ksym *sym =
		lbr_ksyms__by_name(points->ksyms, compat ? LBR_COMPAT_DISPATCHER : LBR_DISPATCHER);
	struct lbr_point *point = sym ? lbr_points__of_function(points, sym) : NULL;

	if (!point || point->skip_reason || points->opts->entry || points->excluded.all.nr)
		return NULL;
	cover_all(point, compat);
	return point;
}

static bool is_handler(struct lbr_points *points, const struct lbr_ksym *sym, bool compat)
{
	const char *name = lbr_ksym__name(sym);
	const char *syscall = compat ? lbr_syscall__of_compat(name) : lbr_syscall__of(name);

	/* Size 0 marks an alias. The kernel refuses fexit on exit() and exit_group(). */
	return syscall && sym->size && !sym->module && !strchr(name, '.') &&
	       (points->opts->entry || !strstarts(syscall, "exit")) &&
	       !lbr_points__is_excluded(points, LBR_SPEC_FUNC, name, NULL) &&
	       lbr_points__after_ftrace_site(points, sym->addr);
}

/* One multi link to all the handlers. They share a prototype, so the first one's BTF serves. */
static struct lbr_point *through_handlers(struct lbr_points *points, bool compat)
{
	struct lbr_btf *btf = lbr_btfs__get(&points->btfs, NULL);
	const char *pattern = compat ? LBR_ALL_COMPAT_HANDLERS : LBR_ALL_HANDLERS;
	struct lbr_point *point = lbr_points__stand_in(points, NULL, pattern, 0);

	lbr_ksyms__for_each(points->ksyms, sym) {
		u32 id;

		if (!point || !is_handler(points, sym, compat))
			continue;
		id = lbr_btf__find_handler(btf, lbr_ksym__name(sym));
		if (id && (lbr_array__push(&point->handlers, sym->addr) ||
			   lbr_array__push(&point->handler_ids, id)))
			return NULL;
	}
	if (!point || !point->handlers.nr)
		return NULL;
	point->target.hook = points->opts->entry ? LBR_HOOK_ENTRY : LBR_HOOK_EXIT;
	lbr_points__fit(points, point, btf->btf,
			btf__type_by_id(btf->btf, point->handler_ids.at[0])->type, 0);
	cover_all(point, compat);
	point->constants.is_multi = true;
	return point;
}

static struct lbr_point *through_one_link(struct lbr_points *points, bool compat)
{
	struct lbr_point *point = through_dispatcher(points, compat);

	if (!point && points->links_to_many)
		point = through_handlers(points, compat);
	return point;
}

/*
 * Trace every system call in the cheapest way that this kernel allows: at the dispatcher, with one
 * multi link, or at worst with a link for each handler.
 */
int lbr_points__add_all_syscalls(struct lbr_points *points)
{
	const struct lbr_spec each = { .kind = LBR_SPEC_SYSCALL, .pattern = (char *)"*" };
	struct lbr_point *point = through_one_link(points, false);
	int err;

	if (!point)
		return lbr_points__add_funcs(points, &each);
	/* The point is the last of points->others, and points->all owns it from here on. */
	err = lbr_array__push(&points->all, point);
	if (err)
		return err;
	points->others.nr--;

	point = through_one_link(points, true);
	return point ? lbr_array__push(&points->implied, point) : 0;
}

static bool is_named_as_syscall(const struct lbr_points *points, const struct lbr_point *point)
{
	const char *syscall = lbr_syscall__of(point->target.name);

	/* With no target, each handler has its own point only if no single link covers them. */
	if (!points->specs.all.nr)
		return syscall && !point->constants.any_syscall;
	lbr_array__for_each(&points->specs.all, spec) {
		if (syscall && spec->kind == LBR_SPEC_SYSCALL &&
		    lbr_spec__matches(spec, syscall, NULL))
			return true;
	}
	return false;
}

/* syscall:NAME also traces 32-bit programs, so add each system call's 32-bit handler. */
int lbr_points__add_compat_twins(struct lbr_points *points)
{
	lbr_array__for_each(&points->all, at) {
		const struct lbr_ksym *sym;
		struct lbr_point *twin;

		if ((*at)->skip_reason || !is_named_as_syscall(points, *at))
			continue;
		sym = lbr_syscall__compat_twin(points->ksyms, (*at)->target.name);
		if (!sym || hashmap__find(&points->by_addr, sym->addr, NULL))
			continue;
		twin = lbr_points__of_function(points, sym);
		if (!twin || (!twin->skip_reason && lbr_array__push(&points->implied, twin)))
			return -ENOMEM;
	}
	return 0;
}

/*
 * A stand-in for the handler at @addr, which ran under @any, the point for all system calls. NULL
 * if @addr is in no handler.
 */
struct lbr_point *lbr_points__of_handler(struct lbr_points *points, const struct lbr_point *any,
					 u64 addr)
{
	const struct lbr_ksym *sym = lbr_ksyms__find(points->ksyms, addr);
	const char *name = sym ? lbr_ksym__name(sym) : "";
	struct lbr_point *point;

	if (!lbr_syscall__of_any(name))
		return NULL;
	point = lbr_points__stand_in(points, any, name, sym->addr);
	if (!point || !point->target.syscall)
		return NULL;
	if (any->constants.is_multi)
		point->after_site = lbr_points__after_ftrace_site(points, sym->addr);
	if (!lbr_syscall__has_result(point->target.syscall)) {
		point->target.returns = LBR_RETURNS_VOID;
		point->constants.has_retval = false;
	}
	if (points->opts->args)
		lbr_signature__of_syscall(&point->sig, lbr_btfs__get(&points->btfs, NULL), name);
	return point;
}
