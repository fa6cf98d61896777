/* SPDX-License-Identifier: GPL-2.0 */
/* Could the kernel have skipped a hook or a probe during a call, although its function ran? */
#ifndef __LBRSNAP_MISSED_HOOKS_H
#define __LBRSNAP_MISSED_HOOKS_H

#include "deep.h"

struct lbr_missed_hooks {
	struct lbr_bpf		*bpf;
	struct lbr_deep		*deep;
	struct lbr_misses	on_kprobes;		/* skipped runs of kprobe programs */
	struct lbr_misses	on_trampolines[2];	/* of tracing_multi programs, by turn */
};

void lbr_missed_hooks__count(struct lbr_missed_hooks *m);
bool lbr_missed_hooks__of_hooks(struct lbr_missed_hooks *m, const struct lbrsnap_raw_event *raw);
bool lbr_missed_hooks__of_kprobes(struct lbr_missed_hooks *m, const struct lbrsnap_raw_event *raw,
				  u64 since);

#endif /* __LBRSNAP_MISSED_HOOKS_H */
