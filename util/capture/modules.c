// SPDX-License-Identifier: GPL-2.0
/* Keeps the recorder's symbols in step with modules, of which the kernel announces nothing. */
#include <errno.h>
#include "recorder.h"

/*
 * Each unknown page costs a read of /proc/modules. Past this many, only the check each second
 * is left.
 */
#define MAX_NAMELESS 4096

static const struct lbr_module *find_module(const struct lbr_ksyms *ksyms,
					    const struct lbr_module *module)
{
	lbr_array__for_each(&ksyms->modules, known) {
		if (known->start == module->start && !strcmp(known->name, module->name) &&
		    !strcmp(known->build_id, module->build_id))
			return known;
	}
	return NULL;
}

static int reread_symbols(struct lbr_recorder *r)
{
	struct lbr_problem ignored;
	struct lbr_ksyms now;
	int err = lbr_ksyms__load(&now, &ignored);

	/* Whatever the kernel announced itself has an exact size, and kallsyms may not list it. */
	lbr_ksyms__for_each(&r->ksyms, sym) {
		if (!err && sym->type == LBR_KSYM_GENERATED)
			err = lbr_ksyms__insert(&now, sym->addr, sym->size,
						lbr_ksyms__name(&r->ksyms, sym));
	}
	if (err) {
		lbr_ksyms__exit(&now);
		return err == -ENOMEM ? err : 0;
	}
	lbr_array__for_each(&r->ksyms.modules, module) {
		if (find_module(&now, module))
			continue;
		lbr_saver__forget_module(&r->saver, module->name);
		lbr_deep__forget_module(&r->deep, module);
		lbr_catalog__forget_module(&r->catalog, module);
	}
	lbr_array__for_each(&now.modules, module) {
		if (!find_module(&r->ksyms, module))
			lbr_sideband__describe_module(&r->sideband, module);
	}
	lbr_ksyms__exit(&r->ksyms);
	r->ksyms = now;
	lbr_saver__forget_freed(&r->saver);
	hashmap__clear(&r->nameless);
	lbr_recent__forget(&r->conv.recent);
	return lbr_recorder__hook_modules(r);
}

/*
 * A module that has come may lie where another was, or where the init functions of another
 * were. One that has only gone can wait.
 */
int lbr_recorder__follow_modules(struct lbr_recorder *r)
{
	struct lbr_ksyms now = {};
	bool changed = false;
	int err = lbr_ksyms__read_modules(&now);

	lbr_array__for_each(&now.modules, module) {
		const struct lbr_module *known = find_module(&r->ksyms, module);

		changed |= !known || (module->is_live && !known->is_live);
	}
	lbr_ksyms__exit(&now);
	return !err && changed ? reread_symbols(r) : err;
}

/*
 * An address that no symbol holds may be in a module that has just come. So may one in a module
 * that was still loading when the symbols were read, as its init functions are freed after that.
 */
int lbr_recorder__learn_address(struct lbr_recorder *r, u64 addr)
{
	const struct lbr_module *module;
	const struct lbr_ksym *sym;
	long page = addr >> 12;

	/* Deep tracing hears of each module that matters, and its trampolines have no names. */
	if (r->deep.bpf && !r->bpf.setup.tasks_excluded)
		return 0;
	if (addr - r->ksyms.text < r->ksyms.text_end - r->ksyms.text || (s64)addr >= 0)
		return 0;
	sym = lbr_ksyms__find(&r->ksyms, addr);
	module = sym ? lbr_ksyms__module(&r->ksyms, sym) : NULL;
	if (module && !module->is_live)
		return lbr_recorder__follow_modules(r);
	if (sym || hashmap__size(&r->nameless) >= MAX_NAMELESS ||
	    hashmap__find(&r->nameless, page, NULL))
		return 0;
	return lbr_recorder__follow_modules(r) ?: hashmap__set(&r->nameless, page, 0, NULL, NULL);
}
