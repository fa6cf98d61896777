// SPDX-License-Identifier: GPL-2.0
/* file: targets, which only DWARF can resolve. */
#include <errno.h>
#include <sys/utsname.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "../code/debuginfo.h"
#include "points.h"
#include "util/debug.h"

/* The running kernel's, or NULL. */
struct lbr_debuginfo *lbr_points__open_vmlinux(const struct lbr_points *points)
{
	char id[SBUILD_ID_SIZE] = "";
	struct lbr_debuginfo *di;
	struct utsname name;

	uname(&name);
	sysfs__sprintf_build_id(NULL, id);
	if (!points->opts->vmlinux)
		return lbr_debuginfo__find_kernel(name.release, id);
	di = lbr_debuginfo__open(points->opts->vmlinux);
	if (di && di->dwarf && !strcmp(di->build_id, id))
		return di;
	lbr_debuginfo__close(di);
	return NULL;
}

static int note_name(const char *name, void *names)
{
	return hashmap__set((struct hashmap *)names, name, 0, NULL, NULL);
}

/* The number of functions, or a negative errno. @module is as in struct lbr_ksym. */
static int add_from(struct lbr_points *points, struct lbr_debuginfo *di, u16 module,
		    const char *glob)
{
	struct hashmap *names = lbr_hash__new_strings();
	int err = names ? lbr_debuginfo__for_file(di, glob, note_name, names) : -ENOMEM, found = 0;

	for (size_t i = 0; !err && hashmap__size(names) && i < points->ksyms->all.nr; i++) {
		const struct lbr_ksym *sym = &points->ksyms->all.at[i];
		const char *name = lbr_ksyms__name(points->ksyms, sym);

		if (sym->module == module && hashmap__find(names, name, NULL)) {
			err = lbr_points__add_func(points, sym, false);
			found++;
		}
	}
	hashmap__free(names);
	return err ?: found;
}

int lbr_points__add_files(struct lbr_points *points, const struct lbr_spec *spec,
			  struct lbr_problem *problem)
{
	struct lbr_debuginfo *kernel = lbr_points__open_vmlinux(points);
	const char *glob = spec->pattern + (strstarts(spec->pattern, "./") ? 2 : 0);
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
			lbr_debuginfo__find_module(name.release, module->name, module->build_id,
						   kernel->path);
		int more = di ? add_from(points, di, i + 1, glob) : 0;

		found = more < 0 ? more : found + more;
		unread += !di;
		lbr_debuginfo__close(di);
	}
	lbr_debuginfo__close(kernel);
	if (unread)
		pr_warning("%s: %zu loaded modules have no debug information, and were not searched.\n",
			   spec->text, unread);
	if (found)
		return min(found, 0);
	return lbr_problem__set(problem, -ENOENT,
		"No function of the kernel or a loaded module comes from '%s'. Give a .c file's path within the kernel tree.",
		glob);
}
