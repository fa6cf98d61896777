// SPDX-License-Identifier: GPL-2.0
/* Keeps the recorder's symbols in step with modules, of which the kernel announces nothing. */
#include <errno.h>
#include "recorder.h"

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
		lbr_catalog__forget_module(&r->catalog, module);
	}
	lbr_array__for_each(&now.modules, module) {
		if (!find_module(&r->ksyms, module))
			lbr_sideband__describe_module(&r->sideband, module);
	}
	lbr_ksyms__exit(&r->ksyms);
	r->ksyms = now;
	lbr_saver__forget_freed(&r->saver);
	lbr_recent__forget(&r->conv.recent);
	return 0;
}

/*
 * A module that has come may lie where another was, or where the init functions of another
 * were. One that has only gone can wait.
 */
int lbr_recorder__follow_modules(struct lbr_recorder *r)
{
	struct lbr_ksyms now = {};
	bool changed = false;
	int err;

	r->nr_module_loads = lbr_bpf__nr_module_loads(&r->bpf);
	err = lbr_ksyms__read_modules(&now);
	lbr_array__for_each(&now.modules, module) {
		const struct lbr_module *known = find_module(&r->ksyms, module);

		changed |= !known || (module->is_live && !known->is_live);
	}
	lbr_ksyms__exit(&now);
	return !err && changed ? reread_symbols(r) : err;
}
