// SPDX-License-Identifier: GPL-2.0
/* For a target that cannot be traced, suggest what to trace instead. */
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/capture/host/host.h"
#include "lbrsnap/util/debuginfo/images.h"
#include "points.h"
#include "util/levenshtein.h"

/* An error message suggests no more than this many functions. */
#define MAX_NAMES	5
/* How much text is read at a time, in the search for callers. */
#define CHUNK		(1 << 20)

struct suggestions {
	struct lbr_points *points;
	const char *found[MAX_NAMES];
	int nr;
};

/* Suggest the function @name if it can be attached. Returns 1 once there are enough. */
static int suggest(const char *name, void *arg)
{
	struct suggestions *names = arg;
	struct lbr_points *points = names->points;
	const struct lbr_ksym *sym = lbr_ksyms__by_name(points->ksyms, name);
	struct lbr_point *point;

	if (names->nr == MAX_NAMES)
		return 1;
	if (!sym || lbr_points__add_func(points, sym, false) ||
	    !hashmap__find(&points->by_addr, sym->addr, &point) || point->skip_reason)
		return 0;
	for (int i = 0; i < names->nr; i++) {
		if (names->found[i] == point->target.name)
			return 0;
	}
	names->found[names->nr++] = point->target.name;
	return names->nr == MAX_NAMES;
}

/* Append "@lead a, b, c." to @problem. False if there is nothing to suggest. */
static bool add_suggestions(const struct suggestions *names, const char *lead,
			    struct lbr_problem *problem)
{
	for (int i = 0; i < names->nr; i++)
		lbr_problem__add(problem, 0, "%s%s%s", i ? ", " : lead, names->found[i],
				 i + 1 < names->nr ? "" : ".");
	return names->nr;
}

/*
 * Scan the text of @callee's module for calls and jumps to it. Nothing is decoded: bytes seldom
 * give that exact address by chance. @text is a buffer of CHUNK bytes.
 */
static void find_callers(struct suggestions *names, const struct lbr_ksym *callee, u8 *text)
{
	const struct lbr_ksyms *ksyms = names->points->ksyms;
	const struct lbr_module *module = lbr_ksyms__module(ksyms, callee);
	u64 start = module ? module->start : ksyms->text;
	u64 end = module ? start + module->size : ksyms->text_end;

	for (u64 at = start, size; at < end && names->nr < MAX_NAMES; at += size) {
		size = min_t(u64, (module ? LBR_PAGE_SIZE : CHUNK), end - at);
		if (lbr_kmem__read(names->points->kmem, at, text, size))
			continue;
		for (u64 i = 0; i + LBR_CALL_LEN <= size; i++) {
			const struct lbr_ksym *caller;

			if (lbr_x86__direct_target(text + i, at + i) != callee->addr)
				continue;
			caller = lbr_ksyms__find(ksyms, at + i);
			if (caller)
				suggest(lbr_ksym__name(caller), names);
		}
	}
}

void lbr_points__advise_callers(struct lbr_points *points, const char *name,
				struct lbr_problem *problem)
{
	struct suggestions names = { .points = points };
	u8 *text = malloc(CHUNK);

	lbr_ksyms__for_each(points->ksyms, sym) {
		if (text && !strcmp(lbr_ksym__name(sym), name))
			find_callers(&names, sym, text);
	}
	free(text);
	if (!add_suggestions(&names,
		  " The check inside it is still found if you trace a caller: ", problem))
		lbr_problem__add(problem, 0, " Trace a function that calls it, or leave out the target to trace the system call.");
}

static bool advise_module(const struct lbr_ksyms *ksyms, const struct lbr_spec *spec,
			  struct lbr_problem *problem)
{
	if (!spec->module || !strcmp(spec->module, "vmlinux"))
		return false;
	lbr_array__for_each(&ksyms->modules, module) {
		if (!fnmatch(spec->module, module->name, 0))
			return false;
	}
	lbr_problem__set(problem, 0, "No module '%s' is loaded. Load it with modprobe, or leave out the '@' if it is built in.",
			 spec->module);
	return true;
}

/* The compiler may have left only a clone of the function, such as foo.isra.0. */
static bool advise_renamed(struct lbr_points *points, const char *name, struct lbr_problem *problem)
{
	size_t len = strlen(name);

	lbr_ksyms__for_each(points->ksyms, sym) {
		const char *found = lbr_ksym__name(sym);

		if (strncmp(found, name, len) || found[len] != '.')
			continue;
		lbr_problem__set(problem, 0, "Cannot trace %s: the compiler has replaced it with %s, which has no BTF.",
				 name, found);
		lbr_points__advise_callers(points, found, problem);
		return true;
	}
	return false;
}

/* @name is no kernel function, but may be a program in PATH or a system call. */
static bool advise_other_kind(const struct lbr_ksyms *ksyms, const char *name,
			      struct lbr_problem *problem)
{
	const char *call = strstarts(name, "sys_") ? name + 4 : name;
	bool syscall = lbr_syscall__handler(ksyms, call);
	char path[PATH_MAX];
	bool program = lbr_host__find_program(name, path);

	if (program)
		lbr_problem__add(problem, 0, " To run that program, put -- before it: perf lbrsnap why -- %s", name);
	if (syscall)
		lbr_problem__add(problem, 0, "%sFor the system call, write syscall:%s.", program ? "\n" : " ", call);
	return program || syscall;
}

/* @searched becomes false if there is no DWARF to search. */
static bool advise_inlined(struct lbr_points *points, const char *name, bool *searched,
			   struct lbr_problem *problem)
{
	struct lbr_debuginfo *di = lbr_images__open_running(points->opts->images);
	struct suggestions names = { .points = points };

	*searched = di;
	if (di)
		lbr_debuginfo__for_inliner(di, name, suggest, &names);
	lbr_debuginfo__close(di);
	if (names.nr)
		lbr_problem__set(problem, 0, "Cannot trace %s: it is inlined.", name);
	return add_suggestions(&names, " The verdict names its lines if you trace a function that holds it: ", problem);
}

static bool advise_spelling(const struct lbr_ksyms *ksyms, const char *name, const char *prefix,
			    struct lbr_problem *problem)
{
	int min_distance = min_t(int, strlen(name) / 4 + 2, 4);
	const char *best = NULL;

	lbr_ksyms__for_each(ksyms, sym) {
		const char *found = lbr_ksym__name(sym);
		int distance;

		if (!strstarts(found, prefix))
			continue;
		found += strlen(prefix);
		if (abs((int)strlen(found) - (int)strlen(name)) >= min_distance)
			continue;
		distance = strcasecmp(found, name) ? levenshtein(name, found, 1, 1, 1, 1) : 0;
		if (distance < min_distance) {
			min_distance = distance;
			best = found;
		}
	}
	if (best)
		lbr_problem__add(problem, 0, " Did you mean %s%s?", *prefix ? "syscall:" : "",
				 best);
	return best;
}

/* Set @problem for a @spec that matches no function or system call. */
void lbr_points__advise_missing(struct lbr_points *points, const struct lbr_spec *spec,
				struct lbr_problem *problem)
{
	bool syscall = spec->kind == LBR_SPEC_SYSCALL, searched = true;
	const struct lbr_ksyms *ksyms = points->ksyms;
	const char *name = spec->pattern;

	lbr_problem__set(problem, 0, "No %s %s '%s'.", syscall ? "system call" : "kernel function",
			 spec->exact ? "is named" : "matches", syscall ? name : spec->text);
	if (advise_module(ksyms, spec, problem))
		return;
	if (spec->exact && !syscall &&
	    (advise_other_kind(ksyms, name, problem) || advise_renamed(points, name, problem) ||
	     advise_inlined(points, name, &searched, problem)))
		return;
	if (!spec->exact ||
	    !advise_spelling(ksyms, name, syscall ? LBR_SYSCALL_PREFIX : "", problem))
		lbr_problem__add(problem, 0, " \"perf lbrsnap list '%s'\" searches for one.",
				 syscall ? "syscall:*" : "*WORD*");
	if (!searched)
		lbr_problem__add(problem, 0, " If it is inlined, add -k VMLINUX to see the functions that hold it.");
}
