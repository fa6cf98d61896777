// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "args.h"
#include "filter.h"
#include "points.h"
#include "util/syscalltbl.h"

#define HOOK_LEN	5
#define ENDBR_LEN	4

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
	const char *syscall = lbr_syscall__of(name);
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
	point->target.syscall = syscall ? strdup(syscall) : NULL;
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
	const char *syscall = lbr_syscall__of(name);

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

/* Give a point its prototype, and all that follows from that. */
void lbr_points__fit(struct lbr_points *points, struct lbr_point *point, const struct btf *btf,
		     u32 proto, int skip)
{
	const struct lbr_options *opts = points->opts;
	struct lbrsnap_point *constants = &point->constants;
	const char *unfit = lbr_signature__init(&point->sig, btf, proto, skip);

	if (point->target.syscall && !lbr_syscall__has_result(point->target.syscall))
		point->sig.returns = LBR_RETURNS_VOID;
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

/* Or one of the nops that the kernel makes of it where no pointer leads there. */
static bool is_endbr(const u8 *code)
{
	return !memcmp(code, "\xf3\x0f\x1e\xfa", ENDBR_LEN) ||
	       !memcmp(code, "\x66\x0f\x1f\x00", ENDBR_LEN) || !memcmp(code, "\x0f\x1f\x40", 3);
}

/* A call, or the nop that waits to become one. */
static bool is_ftrace_site(const u8 *code)
{
	return code[0] == 0xe8 || !memcmp(code, "\x0f\x1f\x44\x00\x00", HOOK_LEN);
}

/* The address after the function's ftrace site, or 0 if it has none. */
u64 lbr_points__find_hook(struct lbr_points *points, u64 addr)
{
	u8 code[ENDBR_LEN + HOOK_LEN];
	int at;

	if (lbr_bpf__read_text(points->bpf, addr, code, sizeof(code)))
		return 0;
	at = is_endbr(code) ? ENDBR_LEN : 0;
	return is_ftrace_site(code + at) ? addr + at + HOOK_LEN : 0;
}

static int add_spec(struct lbr_points *points, const struct lbr_spec *spec,
		    struct lbr_problem *problem)
{
	switch (spec->kind) {
	case LBR_SPEC_BPF:
		return lbr_points__add_programs(points, spec, problem);
	case LBR_SPEC_TRACEPOINT:
		return lbr_points__add_tracepoints(points, spec, problem);
	case LBR_SPEC_FILE:
		return lbr_points__add_files(points, spec, problem);
	case LBR_SPEC_FUNC:
	case LBR_SPEC_SYSCALL:
	default:
		return lbr_points__add_funcs(points, spec, problem);
	}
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
		if (err || spec->kind != LBR_SPEC_FILE)
			continue;
		lbr_problem__set(problem, 0,
			"--exclude takes names and patterns, not file:. Narrow the file: target instead.");
		err = lbr_spec__blame(spec->origin, -EINVAL, problem);
	}
	return err;
}

/* A function that exists but cannot be attached is no error here: its point says why. */
int lbr_points__resolve(struct lbr_points *points, struct lbr_problem *problem)
{
	int err = points->specs.all.nr ? 0 : lbr_points__add_all_syscalls(points, problem);

	for (size_t i = 0; !err && i < points->specs.all.nr; i++) {
		const struct lbr_spec *spec = &points->specs.all.at[i];
		size_t first = points->all.nr;

		err = lbr_spec__blame(spec->origin, add_spec(points, spec, problem), problem);
		while (first < points->all.nr)
			points->all.at[first++]->origin = spec->origin;
	}
	hashmap__free(points->modules_by_name);
	points->modules_by_name = NULL;
	if (!err && !points->all.nr)
		return lbr_problem__set(problem, -ENOENT, "--exclude leaves nothing to trace. Exclude less.");
	if (!err && points->opts->filter)
		err = compile_filters(points, problem);
	return err;
}

size_t lbr_points__nr_fit(const struct lbr_points *points)
{
	size_t nr = 0;

	lbr_array__for_each(&points->all, point)
		nr += !(*point)->unfit;
	return nr;
}

/* An unfit point is skipped, unless it was named or is the only one: then this fails. */
int lbr_points__require(struct lbr_points *points, const struct lbr_point *point,
			struct lbr_problem *problem)
{
	if (!point->unfit || (!point->exact && points->all.nr > 1))
		return 0;
	lbr_problem__set(problem, 0, "Cannot trace %s: %s.", point->target.name, point->unfit);
	if (point->try_callers)
		lbr_points__advise_callers(points, point->target.name, problem);
	return lbr_spec__blame(point->origin, -EINVAL, problem);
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
	hashmap__free(points->modules_by_name);
	if (points->syscalls)
		syscalltbl__delete(points->syscalls);
}
