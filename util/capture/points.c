// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "args.h"
#include "filter.h"
#include "points.h"
#include "util/syscalltbl.h"

#define DISPATCHER	"x64_sys_call"
#define MAX_SYSCALLS	1024
#define HOOK_LEN	5

/* System calls whose handlers have other names. */
static const char *const handlers[][2] = {
	{ "stat", "newstat" }, { "fstat", "newfstat" }, { "lstat", "newlstat" },
	{ "uname", "newuname" }, { "umount2", "umount" }, { "sendfile", "sendfile64" },
};

/* From the name in column @from of that table to the other. */
static const char *translate(const char *name, int from)
{
	for (size_t i = 0; i < ARRAY_SIZE(handlers); i++) {
		if (!strcmp(name, handlers[i][from]))
			return handlers[i][!from];
	}
	return name;
}

static const char *syscall_of(const char *func)
{
	if (!strstarts(func, LBR_SYSCALL_PREFIX))
		return NULL;
	return translate(func + strlen(LBR_SYSCALL_PREFIX), 1);
}

static void free_point(struct lbr_point *point)
{
	if (point->anchor.program_fd > 0)
		close(point->anchor.program_fd);
	btf_dump__free(point->dump);
	btf__free(point->btf);
	free(point->target.name);
	free(point->target.syscall);
	free(point->module);
	free(point->symbol);
	free(point->lines);
	free(point);
}

/* NULL with errno EEXIST if that address is a target already. */
struct lbr_point *lbr_points__new(struct lbr_points *points, const char *name, u64 addr, bool exact)
{
	struct lbr_point *point;

	if (addr && hashmap__find(&points->by_addr, addr, &point)) {
		point->exact |= exact;
		errno = EEXIST;
		return NULL;
	}
	point = zalloc(sizeof(*point));
	if (!point)
		return NULL;
	point->exact = exact;
	point->target.addr = addr;
	point->target.name = strdup(name);
	point->target.syscall = syscall_of(name) ? strdup(syscall_of(name)) : NULL;
	point->target.hook = points->opts->entry ? LBR_HOOK_ENTRY : LBR_HOOK_EXIT;
	if (!point->target.name || lbr_array__push(&points->all, point)) {
		free_point(point);
		return NULL;
	}
	return addr && hashmap__add(&points->by_addr, addr, point) ? NULL : point;
}

bool lbr_points__is_excluded(const struct lbr_points *points, enum lbr_spec_kind kind,
			     const char *name, const char *module)
{
	lbr_array__for_each(&points->excluded.all, spec) {
		if ((spec->kind == kind || spec->kind == LBR_SPEC_FUNC) &&
		    lbr_spec__matches(spec, name, module))
			return true;
		if (spec->kind == LBR_SPEC_SYSCALL && syscall_of(name) &&
		    lbr_spec__matches(spec, syscall_of(name), NULL))
			return true;
	}
	return false;
}

/* Give a point its prototype, and all that follows from that. */
void lbr_points__fit(struct lbr_points *points, struct lbr_point *point, const struct btf *btf,
		     u32 proto, int skip)
{
	const struct lbr_options *opts = points->opts;
	struct lbrsnap_point *constants = &point->constants;
	const char *unfit = lbr_signature__init(&point->sig, btf, proto, skip);

	point->anchor.hook = point->target.hook;
	point->target.returns = point->sig.returns;
	/* So --filter knows that there is no retval. */
	if (point->target.hook != LBR_HOOK_EXIT)
		point->sig.returns = LBR_RETURNS_VOID;
	constants->active = true;
	constants->nr_words = point->sig.nr_words;
	if (point->target.syscall && (opts->args || opts->filter))
		lbr_signature__of_syscall(&point->sig, point->target.name);
	constants->from_regs = point->sig.from_regs;
	if (opts->args)
		lbr_args__plan(&point->sig, constants);

	point->try_callers |= !point->unfit && unfit;
	if (!unfit && point->target.hook == LBR_HOOK_EXIT)
		unfit = lbr_wanted__apply(points->wanted, &point->sig, constants);
	else
		constants->successes = true;
	point->unfit = point->unfit ?: unfit;
}

/* The address after the function's ftrace site, or 0 if it has none. */
u64 lbr_points__find_hook(struct lbr_points *points, u64 addr)
{
	u8 code[4 + HOOK_LEN];
	int at;

	if (lbr_bpf__read_text(points->bpf, addr, code, sizeof(code)))
		return 0;
	/* endbr64, or the nop that the kernel makes of it where no pointer leads there. */
	at = !memcmp(code, "\xf3\x0f\x1e\xfa", 4) || !memcmp(code, "\x66\x0f\x1f\x00", 4) ||
	     !memcmp(code, "\x0f\x1f\x40", 3) ? 4 : 0;
	return code[at] == 0xe8 || !memcmp(code + at, "\x0f\x1f\x44\x00\x00", HOOK_LEN) ?
	       addr + at + HOOK_LEN : 0;
}

static size_t count_copies(struct lbr_points *points, const struct lbr_ksym *of)
{
	const char *name = lbr_ksyms__name(points->ksyms, of);
	size_t copies = 0;

	/* For one name a scan is cheaper than an index. */
	if (!points->copies && points->all.nr > 8) {
		points->copies = lbr_hash__new_strings();
		for (size_t i = 0; points->copies && i < points->ksyms->all.nr; i++) {
			const struct lbr_ksym *sym = &points->ksyms->all.at[i];
			const char *key = lbr_ksyms__name(points->ksyms, sym);
			long module = sym->module;

			hashmap__append(points->copies, key, module);
		}
	}
	if (points->copies) {
		struct hashmap_entry *entry;

		hashmap__for_each_key_entry(points->copies, entry, (long)name)
			copies += entry->value == of->module;
		return copies;
	}
	lbr_array__for_each(&points->ksyms->all, sym)
		copies += sym->module == of->module &&
			  !strcmp(lbr_ksyms__name(points->ksyms, sym), name);
	return copies;
}

static const char *why_unfit(struct lbr_points *points, struct lbr_point *point,
			     const struct lbr_ksym *sym, const struct lbr_btf *btf)
{
	const char *name = point->target.name;

	if (lbr_is_denied(name))
		return "it lies on the snapshot's own path, or tracing it can hang the machine";
	if (lbr_role__of(name) == LBR_ROLE_NO_RETURN && point->target.hook == LBR_HOOK_EXIT)
		return "it never returns; use --entry";
	point->try_callers = true;
	if (strchr(name, '.'))
		return "the compiler has changed its arguments or split it, so it has no BTF";
	if (count_copies(points, sym) > 1)
		return "the name is ambiguous: several functions have it, and fentry cannot choose";
	point->constants.hook_return = lbr_points__find_hook(points, sym->addr);
	if (!point->constants.hook_return)
		return "it has no ftrace site (it is notrace, or assembly)";
	if (!point->anchor.btf_id)
		return btf ? "the kernel's BTF does not describe it" : "its module has no BTF";
	point->try_callers = false;
	return btf->fd < 0 ? "attaching to a module takes CAP_SYS_ADMIN as well" : NULL;
}

int lbr_points__add_func(struct lbr_points *points, const struct lbr_ksym *sym, bool exact)
{
	const struct lbr_module *module = lbr_ksyms__module(points->ksyms, sym);
	const char *name = lbr_ksyms__name(points->ksyms, sym);
	struct lbr_point *point;
	struct lbr_btf *btf;

	if (lbr_points__is_excluded(points, LBR_SPEC_FUNC, name, module ? module->name : NULL))
		return 0;
	point = lbr_points__new(points, name, sym->addr, exact);
	if (!point)
		return errno == EEXIST ? 0 : -ENOMEM;
	point->module = module ? strdup(module->name) : NULL;
	btf = lbr_btfs__get(&points->btfs, point->module);
	point->anchor.btf_id = btf ? lbr_btf__find_func(btf, name) : 0;
	/* A handler without arguments is only a second name for this. */
	if (btf && !point->anchor.btf_id && point->target.syscall) {
		char inner[128];

		scnprintf(inner, sizeof(inner), "__do_sys_%s", name + strlen(LBR_SYSCALL_PREFIX));
		point->anchor.btf_id = lbr_btf__find_func(btf, inner);
	}
	point->anchor.btf_fd = btf ? btf->fd : 0;
	point->unfit = why_unfit(points, point, sym, btf);
	if (btf && point->anchor.btf_id)
		lbr_points__fit(points, point, btf->btf,
				btf__type_by_id(btf->btf, point->anchor.btf_id)->type, 0);
	return 0;
}

/* The number of matches, or a negative errno. */
static int add_funcs(struct lbr_points *points, const struct lbr_spec *spec)
{
	int found = 0, err = 0;

	for (size_t i = 0; !err && i < points->ksyms->all.nr; i++) {
		const struct lbr_ksym *sym = &points->ksyms->all.at[i];
		const struct lbr_module *module = lbr_ksyms__module(points->ksyms, sym);
		const char *name = lbr_ksyms__name(points->ksyms, sym);

		if (spec->kind == LBR_SPEC_SYSCALL)
			name = syscall_of(name);
		if (!name || !lbr_spec__matches(spec, name, module ? module->name : NULL) ||
		    (!spec->exact && (strstr(name, ".cold") ||
				      (!sym->module && sym->addr > points->ksyms->text_end))))
			continue;
		err = lbr_points__add_func(points, sym, spec->exact);
		found++;
	}
	return err ?: found;
}

static int add_spec(struct lbr_points *points, const struct lbr_spec *spec,
		    struct lbr_problem *problem)
{
	int found;

	if (spec->kind == LBR_SPEC_BPF)
		return lbr_points__add_programs(points, spec, problem);
	if (spec->kind == LBR_SPEC_TRACEPOINT)
		return lbr_points__add_tracepoints(points, spec, problem);
	if (spec->kind == LBR_SPEC_FILE)
		return lbr_points__add_files(points, spec, problem);
	found = add_funcs(points, spec);
	if (found)
		return min(found, 0);
	lbr_points__advise_missing(points, spec, problem);
	return -ENOENT;
}

/* Every system call: through the one function that dispatches them all, where that can be done. */
static int add_all_syscalls(struct lbr_points *points)
{
	const struct lbr_spec all = { .kind = LBR_SPEC_SYSCALL, .pattern = (char *)"*" };
	const struct lbr_ksym *sym = lbr_ksyms__by_name(points->ksyms, DISPATCHER);
	int err = sym && !points->opts->entry && !points->excluded.all.nr ?
		  lbr_points__add_func(points, sym, false) : 0;
	struct lbr_point *point = points->all.nr ? points->all.at[0] : NULL;

	if (err || !point || point->unfit)
		return err ?: min(add_funcs(points, &all), 0);
	lbr_signature__of_syscall(&point->sig, NULL);
	point->constants.from_regs = true;
	point->constants.any_syscall = true;
	point->constants.nr_pointees = 0;
	points->syscalls = syscalltbl__new();
	return points->syscalls ? 0 : -ENOMEM;
}

/* A stand-in for the handler that @any, the dispatcher, ran. NULL if that is not known. */
struct lbr_point *lbr_points__of_syscall(struct lbr_points *points, const struct lbr_point *any,
					 int nr)
{
	const char *name = nr >= 0 && nr < MAX_SYSCALLS ?
		syscalltbl__name(points->syscalls, nr) : NULL;
	const struct lbr_ksym *sym;
	struct lbr_point *point;
	char handler[128];

	if (!name)
		return NULL;
	scnprintf(handler, sizeof(handler), LBR_SYSCALL_PREFIX "%s", translate(name, 0));
	sym = lbr_ksyms__by_name(points->ksyms, handler);
	point = sym ? lbr_points__new(points, handler, 0, false) : NULL;
	if (!point)
		return NULL;
	point->target.addr = sym->addr;
	point->target.returns = any->target.returns;
	point->constants = any->constants;
	point->sig = any->sig;
	if (points->opts->args)
		lbr_signature__of_syscall(&point->sig, handler);
	return point;
}

/* A pattern's functions differ in their arguments, so the filter only has to fit some. */
static int compile_filters(struct lbr_points *points, struct lbr_problem *problem)
{
	bool fits = false;
	int last = 0;

	lbr_array__for_each(&points->all, at) {
		struct lbr_point *point = *at;
		int err = point->unfit ? 0 :
			  lbr_filter__compile(&point->constants.filter, points->opts->filter,
					      &point->sig, problem);

		if (err && point->exact)
			return err;
		if (err)
			point->unfit = "--filter does not fit its arguments";
		fits |= !point->unfit;
		last = err ?: last;
	}
	return fits ? 0 : last;
}

static int parse_all(struct lbr_specs *specs, const struct lbr_strings *texts,
		     struct lbr_problem *problem)
{
	int err = 0;

	for (size_t i = 0; !err && i < texts->all.nr; i++)
		err = lbr_specs__add(specs, texts->all.at[i], problem);
	return err;
}

/* Parse the targets. This needs no privileges, so it comes before all that does. */
int lbr_points__parse(struct lbr_points *points, struct lbr_problem *problem)
{
	int err = parse_all(&points->specs, &points->opts->targets, problem) ?:
		  parse_all(&points->excluded, &points->opts->excluded, problem) ?:
		  parse_all(&points->also, &points->opts->also, problem);

	lbr_hash__init(&points->by_addr);
	lbr_array__for_each(&points->excluded.all, spec) {
		if (!err && spec->kind == LBR_SPEC_FILE)
			err = lbr_spec__blame(spec->origin, lbr_problem__set(problem, -EINVAL,
				"--exclude takes names and patterns, not file:. Narrow the file: target instead."),
				problem);
	}
	return err;
}

/* A function that exists but cannot be attached is no error here: its point says why. */
int lbr_points__resolve(struct lbr_points *points, struct lbr_problem *problem)
{
	int err = points->specs.all.nr ? 0 : add_all_syscalls(points);

	for (size_t i = 0; !err && i < points->specs.all.nr; i++) {
		const struct lbr_spec *spec = &points->specs.all.at[i];
		size_t first = points->all.nr;

		err = lbr_spec__blame(spec->origin, add_spec(points, spec, problem), problem);
		while (first < points->all.nr)
			points->all.at[first++]->origin = spec->origin;
	}
	hashmap__free(points->copies);
	points->copies = NULL;
	if (!err && !points->all.nr)
		return lbr_problem__set(problem, -ENOENT, "--exclude leaves nothing to trace. Exclude less.");
	return err ?: points->opts->filter ? compile_filters(points, problem) : 0;
}

void lbr_points__exit(struct lbr_points *points)
{
	lbr_array__for_each(&points->all, point)
		free_point(*point);
	lbr_array__free(&points->all);
	lbr_specs__exit(&points->specs);
	lbr_specs__exit(&points->excluded);
	lbr_specs__exit(&points->also);
	lbr_btfs__exit(&points->btfs);
	hashmap__clear(&points->by_addr);
	if (points->syscalls)
		syscalltbl__delete(points->syscalls);
}
