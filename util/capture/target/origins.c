// SPDX-License-Identifier: GPL-2.0
/*
 * An origin is a function that can make an error, and so one whose exit deep tracing hooks. To
 * decode every function would take seconds, so the live text of each one with an ftrace site is
 * only scanned for the bytes of an errno constant (arch/x86/errno_scan.c):
 *
 *	b8 ea ff ff ff		mov $-22,%eax
 *
 * A false match costs a hook that stores nothing. A function that only passes an error on has no
 * match, and needs no hook.
 *
 * A link to a module's function takes a reference on the module, so lsmod would show it and rmmod
 * would fail. The first run therefore scans only vmlinux. A rerun may scan the modules that are in
 * use, which rmmod refuses anyway.
 */
#include <api/fs/fs.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/arch/x86/errno_scan.h"
#include "lbrsnap/util/capture/host/ftrace.h"
#include "origins.h"

/* Most functions are small, so read this much text at once and not each function by itself. */
#define READ_AHEAD (256 << 10)

struct origin_scan {
	struct lbr_points	*points;
	bool			*in_scope;	/* indexed by lbr_ksym.module; 0 is vmlinux */
	struct hashmap		*cold;		/* functions with an errno in their .cold part */
	struct hashmap		*name_counts;	/* how many functions of vmlinux have a name */
	LBR_ARRAY(char *)	cold_names;	/* the keys of @cold */
	u8			*text;
	u64			start, end;	/* the addresses that @text holds */
};

static bool has_errno(struct origin_scan *scan, const struct lbr_ksym *sym)
{
	const struct lbr_ksyms *ksyms = scan->points->ksyms;
	u64 size = min_t(u64, sym->size, READ_AHEAD);

	if (sym->addr < scan->start || sym->addr + size > scan->end) {
		u64 ahead = sym->module ? size :
			    min_t(u64, READ_AHEAD, ksyms->text_end - sym->addr);

		scan->start = scan->end = sym->addr;
		if (lbr_kmem__read(scan->points->kmem, scan->start, scan->text, ahead)) {
			ahead = min_t(u64, ahead, LBR_PAGE_SIZE - scan->start % LBR_PAGE_SIZE);
			if (lbr_kmem__read(scan->points->kmem, scan->start, scan->text, ahead))
				return false;
		}
		scan->end += ahead;
	}
	return lbr_x86__has_errno_constant(scan->text + (sym->addr - scan->start),
					   min(size, scan->end - sym->addr));
}

static bool is_in_scope(const struct origin_scan *scan, const struct lbr_ksym *sym)
{
	return sym->size && scan->in_scope[sym->module] &&
	       (sym->module || sym->addr < scan->points->ksyms->text_end);
}

/* An error path that logs is moved to the .cold part, and its constant with it. */
static int scan_cold_parts(struct origin_scan *scan)
{
	const struct lbr_ksyms *ksyms = scan->points->ksyms;

	lbr_ksyms__for_each(ksyms, sym) {
		const char *name = lbr_ksym__name(sym);
		const char *suffix = strstr(name, ".cold");
		char *parent;

		if (!suffix || !is_in_scope(scan, sym) || !has_errno(scan, sym))
			continue;
		parent = strndup(name, suffix - name);
		if (!parent || lbr_array__push(&scan->cold_names, parent)) {
			free(parent);
			return -ENOMEM;
		}
		hashmap__add(scan->cold, parent, 0);
	}
	return 0;
}

/*
 * Fill in @origin for the function @sym. False if its return type cannot hold an error: a void
 * function leaves anything in the return register. A clone such as foo.isra.0 has no BTF, and is
 * taken to return what foo() does.
 */
bool lbr_origin__describe(struct lbr_origin *origin, struct lbr_points *points,
			  const struct lbr_ksym *sym)
{
	const char *name = lbr_ksym__name(sym);
	struct lbr_btf *btf =
		lbr_btfs__get(&points->btfs, lbr_ksyms__module_name(points->ksyms, sym));
	struct lbr_signature sig;
	bool attachable;
	char base[128];
	u32 id;

	scnprintf(base, sizeof(base), "%.*s", (int)strcspn(name, "."), name);
	id = btf ? lbr_btf__find_func(btf, base) : 0;
	*origin = (struct lbr_origin){ .addr = sym->addr, .returns = LBR_RETURNS_INT };
	if (!id)
		return true;
	attachable = !lbr_signature__init(&sig, btf->btf, btf__type_by_id(btf->btf, id)->type, 0);
	origin->returns = sig.returns;
	if (attachable && !sym->module && !strchr(name, '.'))
		origin->btf_id = id;
	return sig.returns != LBR_RETURNS_VOID && sig.returns != LBR_RETURNS_BOOL &&
	       sig.return_size >= sizeof(int);
}

/*
 * A target has a hook at its exit already. A second hook there would push the function's own
 * branches out of the branch stack.
 */
static bool is_target(const struct lbr_points *points, const struct lbr_ksym *sym)
{
	const char *name = lbr_ksym__name(sym);
	struct lbr_point *point;

	if (hashmap__find(&points->by_addr, sym->addr, &point) && !point->skip_reason)
		return true;
	/* points->others has the implied points too. */
	lbr_array__for_each(&points->others, other) {
		if ((*other)->target.addr == sym->addr && (*other)->constants.active)
			return true;
	}
	return points->all.at[0]->constants.any_syscall && lbr_syscall__of_any(name);
}

static int add_if_origin(struct origin_scan *scan, struct lbr_origins *origins,
			 const struct lbr_ksym *sym)
{
	const char *name = lbr_ksym__name(sym);
	struct lbr_origin origin;

	if (!has_errno(scan, sym) && !hashmap__find(scan->cold, name, NULL))
		return 0;
	if (!lbr_origin__describe(&origin, scan->points, sym) || is_target(scan->points, sym) ||
	    lbr_is_denied(name))
		return 0;
	return lbr_array__push(&origins->all, origin);
}

/*
 * The kernel finds a BTF id's function by name, so a name that several functions share cannot take
 * a trampoline. Clear the btf_id of such origins.
 */
static int forget_ambiguous_ids(struct origin_scan *scan, struct lbr_origins *origins)
{
	const struct lbr_ksyms *ksyms = scan->points->ksyms;

	lbr_array__for_each(&origins->all, origin) {
		const char *name = lbr_ksym__name(lbr_ksyms__find(ksyms, origin->addr));

		if (origin->btf_id && hashmap__set(scan->name_counts, name, 0, NULL, NULL))
			return -ENOMEM;
	}
	lbr_ksyms__for_each(ksyms, sym) {
		const char *name = lbr_ksym__name(sym);
		long count;

		if (!sym->module && hashmap__find(scan->name_counts, name, &count))
			hashmap__update(scan->name_counts, name, count + 1, NULL, NULL);
	}
	lbr_array__for_each(&origins->all, origin) {
		const char *name = lbr_ksym__name(lbr_ksyms__find(ksyms, origin->addr));
		long count;

		if (hashmap__find(scan->name_counts, name, &count) && count > 1)
			origin->btf_id = 0;
	}
	return 0;
}

static int compare_addresses(const void *a, const void *b)
{
	return lbr_compare(((const struct lbr_origin *)a)->addr,
			   ((const struct lbr_origin *)b)->addr);
}

/* The origin that begins at @addr, or NULL. */
struct lbr_origin *lbr_origins__at(const struct lbr_origins *origins, u64 addr)
{
	const struct lbr_origin key = { .addr = addr };

	if (!origins->all.nr)
		return NULL;
	return bsearch(&key, origins->all.at, origins->all.nr, sizeof(key), compare_addresses);
}

static int scan_functions(struct origin_scan *scan, struct lbr_origins *origins)
{
	struct lbr_points *points = scan->points;
	struct lbr_ftrace_sites sites = {};
	int err = lbr_ftrace_sites__read(&sites, points->ksyms, points->kmem);

	if (!err)
		err = scan_cold_parts(scan);
	for (size_t i = 0; !err && i < sites.all.nr; i++) {
		const struct lbr_ksym *sym = lbr_ksyms__find(points->ksyms, sites.all.at[i]);

		if (sym && sites.all.at[i] - sym->addr <= LBR_ENDBR_LEN && is_in_scope(scan, sym))
			err = add_if_origin(scan, origins, sym);
	}
	lbr_array__free(&sites.all);
	lbr_array__sort(&origins->all, compare_addresses);
	return err ?: forget_ambiguous_ids(scan, origins);
}

static bool is_in_use(const struct lbr_module *module)
{
	char path[PATH_MAX];
	int nr_users;

	scnprintf(path, sizeof(path), "module/%s/refcnt", module->name);
	return module->is_live && !sysfs__read_int(path, &nr_users) && nr_users > 0;
}

/*
 * Add the origins of vmlinux, or with @in_modules those of the modules that are in use. Pointers
 * into @origins do not survive this. -ENOENT if the kernel does not list its ftrace sites.
 */
int lbr_origins__find(struct lbr_origins *origins, struct lbr_points *points, bool in_modules)
{
	const struct lbr_ksyms *ksyms = points->ksyms;
	struct origin_scan scan = {
		.points = points, .text = malloc(READ_AHEAD),
		.in_scope = calloc(ksyms->modules.nr + 1, sizeof(bool)),
		.cold = lbr_hash__new_strings(), .name_counts = lbr_hash__new_strings(),
	};
	int err = -ENOMEM;

	if (scan.text && scan.in_scope && scan.cold && scan.name_counts) {
		scan.in_scope[0] = !in_modules;
		for (size_t i = 0; in_modules && i < ksyms->modules.nr; i++)
			scan.in_scope[i + 1] = is_in_use(&ksyms->modules.at[i]);
		err = scan_functions(&scan, origins);
	}
	lbr_array__for_each(&scan.cold_names, name)
		free(*name);
	lbr_array__free(&scan.cold_names);
	hashmap__free(scan.cold);
	hashmap__free(scan.name_counts);
	free(scan.in_scope);
	free(scan.text);
	return err;
}
