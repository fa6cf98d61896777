// SPDX-License-Identifier: GPL-2.0
/*
 * A system call often passes its copy of the arguments to a security hook before it checks them:
 *
 *	err = security_perf_event_open(&attr, PERF_SECURITY_OPEN);
 *	...
 *	if (attr.sample_freq > sysctl_perf_event_sample_rate)
 *
 * To show the values at the check, a report must know that the hook did not write to the copy. It
 * can tell only if the recording has the hook's code.
 */
#include <linux/string.h>
#include "lbrsnap/util/code/cfg.h"
#include "lsm.h"

/* security_foo(), the trampoline of its static call, and the security module's own function. */
#define HOOK_DEPTH 3

struct hook_search {
	struct lbr_text_saver	*saver;
	int			depth;
};

static int save_callee(u64 addr, void *arg)
{
	const struct hook_search *d = arg;
	const struct lbr_ksym *sym = lbr_ksyms__find(d->saver->ksyms, addr);
	struct hook_search deeper = { d->saver, d->depth + 1 };
	const struct lbr_func *func;

	if (!sym || lbr_ksyms__role(d->saver->ksyms, addr) != LBR_ROLE_PLAIN ||
	    (!d->depth && !strstarts(lbr_ksym__name(sym), "security_")))
		return 0;
	func = lbr_text_saver__func(d->saver, addr);
	if (func && deeper.depth < HOOK_DEPTH)
		lbr_func__visit_targets(func, save_callee, &deeper);
	return 0;
}

/* Save the security hooks that the target of @snap and the functions of its call chain call. */
void lbr_text_saver__security_hooks(struct lbr_text_saver *s, const struct lbr_snapshot *snap)
{
	struct hook_search top = { s, 0 };

	for (u32 i = 0; i <= snap->nr_chain; i++) {
		const struct lbr_func *func =
			lbr_text__find(&s->text, i ? snap->chain[i - 1] - 1 : snap->target->addr);

		if (func)
			lbr_func__visit_targets(func, save_callee, &top);
	}
}
