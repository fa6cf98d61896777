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
 * The first bytes also show the ftrace site. A notrace function may seem to have one, if it begins
 * with a jump label. The kernel refuses a link to that, and only then is its own list of sites
 * worth reading: see lbr_origins__check_sites().
 *
 * A link to a module's function takes a reference on the module, so lsmod would show it and rmmod
 * would fail. The first run therefore scans only vmlinux. A rerun may scan the modules that are in
 * use, which rmmod refuses anyway.
 */
#include <api/fs/fs.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/arch/x86/errno_scan.h"
#include "origins.h"
#include "util/debug.h"

/* Most functions are small, so read this much text at once and not each function by itself. */
#define READ_AHEAD (256 << 10)

struct origin_scan {
	struct lbr_points	*points;
	bool			*in_scope;	/* indexed by lbr_ksym.module; 0 is vmlinux */
	struct hashmap		cold;		/* functions with an errno in their .cold part */
	struct lbr_ftrace_sites	listed;		/* empty, except under -vv */
	u8			*text;
	u64			start, end;	/* the addresses that @text holds */
};

/* The code of @sym, of which *@len bytes could be read; or NULL. Valid until the next call. */
static const u8 *read_code(struct origin_scan *scan, const struct lbr_ksym *sym, size_t *len)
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
				return NULL;
		}
		scan->end += ahead;
	}
	*len = min(size, scan->end - sym->addr);
	return scan->text + (sym->addr - scan->start);
}

static bool is_in_scope(const struct origin_scan *scan, const struct lbr_ksym *sym)
{
	return sym->size && scan->in_scope[sym->module] &&
	       (sym->module || sym->addr < scan->points->ksyms->text_end);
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
	char base[128] = "";
	u32 id;

	memcpy(base, name, min(strcspn(name, "."), sizeof(base) - 1));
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

static int add_if_hookable(struct origin_scan *scan, struct lbr_origins *origins,
			   const struct lbr_ksym *sym, const u8 *code, size_t len)
{
	const struct lbr_ksyms *ksyms = scan->points->ksyms;
	const char *name = lbr_ksym__name(sym);
	struct lbr_origin origin;
	u8 entry[LBR_ENTRY_LEN] = {};
	bool has_site;

	memcpy(entry, code, min(len, sizeof(entry)));
	has_site = lbr_ksyms__after_ftrace_site(ksyms, sym->addr, entry);
	if (scan->listed.all.nr && has_site != lbr_ftrace_sites__has(&scan->listed, sym->addr))
		pr_debug2("deep: %s %s\n", name, has_site ? "only seems to have an ftrace site" :
							   "has an ftrace site that does not show");
	if (!has_site || !lbr_origin__describe(&origin, scan->points, sym) ||
	    is_target(scan->points, sym) || lbr_is_denied(name))
		return 0;
	/* The kernel finds a BTF id's function by name, so a shared name takes no trampoline. */
	if (lbr_ksyms__is_ambiguous(ksyms, sym))
		origin.btf_id = 0;
	return lbr_array__push(&origins->all, origin);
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

/* An error path that logs is moved to the .cold part, and its constant with it. */
static int scan_cold_parts(struct origin_scan *scan)
{
	const struct lbr_ksyms *ksyms = scan->points->ksyms;

	lbr_ksyms__for_each(ksyms, sym) {
		const char *name = lbr_ksym__name(sym), *suffix = strchr(name, '.');
		const u8 *code;
		size_t len;

		suffix = suffix ? strstr(suffix, ".cold") : NULL;
		code = suffix && is_in_scope(scan, sym) ? read_code(scan, sym, &len) : NULL;
		if (!code || !lbr_x86__has_errno_constant(code, len))
			continue;
		lbr_ksyms__for_each_named(ksyms, parent, name, suffix - name) {
			if (hashmap__set(&scan->cold, parent, 0, NULL, NULL))
				return -ENOMEM;
		}
	}
	return 0;
}

static int scan_functions(struct origin_scan *scan, struct lbr_origins *origins)
{
	int err = scan_cold_parts(scan);

	lbr_ksyms__for_each(scan->points->ksyms, sym) {
		size_t len;
		const u8 *code = !err && is_in_scope(scan, sym) ? read_code(scan, sym, &len) : NULL;

		if (code && (lbr_x86__has_errno_constant(code, len) ||
			     hashmap__find(&scan->cold, sym, NULL)))
			err = add_if_hookable(scan, origins, sym, code, len);
	}
	return err;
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
 * into @origins do not survive this.
 */
int lbr_origins__find(struct lbr_origins *origins, struct lbr_points *points, bool in_modules)
{
	const struct lbr_ksyms *ksyms = points->ksyms;
	struct origin_scan scan = {
		.points = points, .text = malloc(READ_AHEAD),
		.in_scope = calloc(ksyms->modules.nr + 1, sizeof(bool)),
	};
	int err = -ENOMEM;

	lbr_hash__init(&scan.cold);
	if (verbose >= 2 && !lbr_ftrace_sites__read(&scan.listed))
		pr_debug2("deep: comparing with tracefs's %zu sites\n", scan.listed.all.nr);
	if (scan.text && scan.in_scope) {
		scan.in_scope[0] = !in_modules;
		for (size_t i = 0; in_modules && i < ksyms->modules.nr; i++)
			scan.in_scope[i + 1] = is_in_use(&ksyms->modules.at[i]);
		err = scan_functions(&scan, origins);
	}
	if (in_modules)
		lbr_array__sort(&origins->all, compare_addresses);
	hashmap__clear(&scan.cold);
	lbr_array__free(&scan.listed.all);
	free(scan.in_scope);
	free(scan.text);
	return err;
}

/* Set lacks_site in each origin that is not among @sites. Returns true if any is new to that. */
bool lbr_origins__compare_sites(struct lbr_origins *origins, const struct lbr_ftrace_sites *sites)
{
	size_t before = origins->nr_without_site;

	lbr_array__for_each(&origins->all, origin) {
		if (origin->lacks_site || lbr_ftrace_sites__has(sites, origin->addr))
			continue;
		origin->lacks_site = true;
		origins->nr_without_site++;
	}
	return origins->nr_without_site > before;
}

/*
 * Call this when the kernel has refused a link. True if the kernel's list of sites shows that some
 * origins have none, so that the link is worth another try without them. The list is read only
 * once for the same origins.
 */
bool lbr_origins__check_sites(struct lbr_origins *origins)
{
	struct lbr_ftrace_sites sites = {};
	bool found = origins->nr_checked < origins->all.nr && !lbr_ftrace_sites__read(&sites) &&
		     sites.all.nr && lbr_origins__compare_sites(origins, &sites);

	origins->nr_checked = origins->all.nr;
	lbr_array__free(&sites.all);
	return found;
}
