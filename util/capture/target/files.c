// SPDX-License-Identifier: GPL-2.0
/* file: targets, which only DWARF can resolve. */
#include <errno.h>
#include <sys/utsname.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/debuginfo/images.h"
#include "points.h"

struct file_spec_search {
	struct lbr_points *points;
	struct lbr_debuginfo *di;
	u16 module;			/* as in struct lbr_ksym */
	int found;
};

/* The loader moves a module's sections, so go from the file's address to kallsyms by name. */
static const struct lbr_ksym *in_module(const struct file_spec_search *f, u64 entry)
{
	const char *name = dwfl_module_addrname(f->di->module, entry);
	const struct lbr_ksyms *ksyms = f->points->ksyms;

	lbr_ksyms__for_each(ksyms, sym) {
		if (name && sym->module == f->module && !strcmp(lbr_ksym__name(sym), name))
			return sym;
	}
	return NULL;
}

/*
 * In vmlinux, go by address: another file may have a static function of the same name, and a
 * clone's symbol has a suffix such as .isra.0 that its DWARF name lacks.
 */
static const struct lbr_ksym *in_kernel(const struct file_spec_search *f, const char *name,
					u64 entry)
{
	const struct lbr_ksyms *ksyms = f->points->ksyms;
	u64 addr = entry - f->di->text + ksyms->text;
	const struct lbr_ksym *first = lbr_ksyms__find(ksyms, addr);

	if (!first || first->addr != addr)
		return NULL;
	for (const struct lbr_ksym *alias = first; alias && alias->addr == addr;
	     alias = lbr_ksym__next(alias)) {
		if (!strcmp(lbr_ksym__name(alias), name))
			return alias;
	}
	return first;
}

static int add_function(const char *name, u64 entry, void *arg)
{
	struct file_spec_search *f = arg;
	const struct lbr_ksym *sym = f->module ? in_module(f, entry) : in_kernel(f, name, entry);

	f->found += !!sym;
	return sym ? lbr_points__add_func(f->points, sym, false) : 0;
}

/* Add the functions of the files that match @glob. Returns how many, or a negative errno. */
static int add_from(struct lbr_points *points, struct lbr_debuginfo *di, u16 module,
		    const char *glob)
{
	struct file_spec_search f = { .points = points, .di = di, .module = module };

	return lbr_debuginfo__for_file(di, glob, add_function, &f) ?: f.found;
}

int lbr_points__add_files(struct lbr_points *points, const struct lbr_spec *spec,
			  struct lbr_problem *problem)
{
	struct lbr_debuginfo *kernel = lbr_images__open_running(points->opts->images);
	const char *glob = spec->pattern + (strstarts(spec->pattern, "./") ? 2 : 0);
	const char *symfs = points->opts->images->symfs ?: "";
	size_t unread = 0;
	struct utsname name;
	int found;

	if (!kernel)
		return lbr_problem__set(problem, -ENOENT,
			"%s needs the running kernel's vmlinux, with debug information. Install its debug package, or name the file with -k.",
			spec->text);
	uname(&name);
	found = add_from(points, kernel, 0, glob);
	for (size_t i = 0; found >= 0 && i < points->ksyms->modules.nr; i++) {
		const struct lbr_module *module = &points->ksyms->modules.at[i];
		struct lbr_debuginfo *di =
			lbr_debuginfo__find_module(symfs, name.release, module->name,
						   module->build_id, kernel->path);
		int more = di ? add_from(points, di, i + 1, glob) : 0;

		found = more < 0 ? more : found + more;
		unread += !di;
		lbr_debuginfo__close(di);
	}
	lbr_debuginfo__close(kernel);
	if (unread)
		points->opts->observer->notice(
			"%s: %zu loaded modules have no debug information, and were not searched.",
			spec->text, unread);
	if (found)
		return min(found, 0);
	return lbr_problem__set(problem, -ENOENT,
		"No function of the kernel or a loaded module comes from '%s'. Give a .c file's path within the kernel tree.",
		glob);
}
