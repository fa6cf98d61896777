// SPDX-License-Identifier: GPL-2.0
/* Targets that are kernel functions, or the handlers of system calls. */
#include <errno.h>
#include <linux/kernel.h>
#include "points.h"

/* NULL if the function can be attached. Also sets the point's after_site and try_callers. */
static const char *why_skipped(struct lbr_points *points, struct lbr_point *point,
			       const struct lbr_ksym *sym, const struct lbr_btf *btf)
{
	const char *name = point->target.name;

	if (lbr_is_denied(name))
		return LBR_WHY_DENIED;
	if (lbr_role__of(name) == LBR_ROLE_NO_RETURN && point->target.hook == LBR_HOOK_EXIT)
		return "it never returns; use --entry";
	point->try_callers = true;
	if (strchr(name, '.'))
		return "the compiler has changed its arguments or split it, so it has no BTF";
	if (lbr_ksyms__is_ambiguous(points->ksyms, sym))
		return "the name is ambiguous: several functions have it, and fentry cannot choose";
	point->after_site = lbr_points__after_ftrace_site(points, sym->addr);
	if (!point->after_site)
		return "it has no ftrace site (it is notrace, or assembly)";
	if (!point->attach.btf_id)
		return btf ? "the kernel's BTF does not describe it" : "its module has no BTF";
	point->try_callers = false;
	return btf->fd < 0 ? "attaching to a module takes CAP_SYS_ADMIN as well" : NULL;
}

/* Find out whether and how a trampoline can be attached to the point's function. */
static void resolve(struct lbr_points *points, struct lbr_point *point, const struct lbr_ksym *sym)
{
	const char *module = lbr_ksyms__module_name(points->ksyms, sym);
	struct lbr_btf *btf;

	point->module = module ? strdup(module) : NULL;
	btf = lbr_btfs__get(&points->btfs, point->module);
	point->attach.btf_id = btf ? lbr_btf__find_handler(btf, point->target.name) : 0;
	point->attach.btf_fd = btf ? btf->fd : 0;
	point->skip_reason = why_skipped(points, point, sym, btf);
	if (btf && point->attach.btf_id)
		lbr_points__fit(points, point, btf->btf,
				btf__type_by_id(btf->btf, point->attach.btf_id)->type, 0);
}

int lbr_points__add_func(struct lbr_points *points, const struct lbr_ksym *sym, bool exact)
{
	const char *module = lbr_ksyms__module_name(points->ksyms, sym);
	const char *name = lbr_ksym__name(sym);
	struct lbr_point *point;

	if (lbr_points__is_excluded(points, LBR_SPEC_FUNC, name, module))
		return 0;
	point = lbr_points__new(points, name, sym->addr, exact);
	if (!point)
		return errno == EEXIST ? 0 : -ENOMEM;
	resolve(points, point, sym);
	return 0;
}

/* A point like a target's, for a function that the user did not name. NULL without memory. */
struct lbr_point *lbr_points__of_function(struct lbr_points *points, const struct lbr_ksym *sym)
{
	const char *name = lbr_ksym__name(sym);
	struct lbr_point *point = lbr_points__stand_in(points, NULL, name, sym->addr);

	if (!point)
		return NULL;
	point->target.hook = points->opts->entry ? LBR_HOOK_ENTRY : LBR_HOOK_EXIT;
	resolve(points, point, sym);
	return point;
}

static bool matches(const struct lbr_ksyms *ksyms, const struct lbr_spec *spec,
		    const struct lbr_ksym *sym)
{
	const char *name = lbr_ksym__name(sym);

	if (spec->kind == LBR_SPEC_SYSCALL)
		name = lbr_syscall__of(name);
	if (!name || !lbr_spec__matches(spec, name, lbr_ksyms__module_name(ksyms, sym)))
		return false;
	/* A pattern skips the .cold parts of functions, and generated code such as trampolines. */
	return spec->exact ||
	       (!strstr(name, ".cold") && (sym->module || sym->addr <= ksyms->text_end));
}

/* -ENOENT if no function matches. */
int lbr_points__add_funcs(struct lbr_points *points, const struct lbr_spec *spec)
{
	bool found = false;
	int err = 0;

	lbr_ksyms__for_each(points->ksyms, sym) {
		if (!err && matches(points->ksyms, spec, sym)) {
			err = lbr_points__add_func(points, sym, spec->exact);
			found = true;
		}
	}
	return found ? err : -ENOENT;
}
