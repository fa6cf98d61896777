/* SPDX-License-Identifier: GPL-2.0 */
/* Could a hook or a probe have stayed silent in a call, although its function ran? */
#ifndef __LBRSNAP_MISSED_HOOKS_H
#define __LBRSNAP_MISSED_HOOKS_H

#include "deep.h"

struct lbr_missed_hooks {
	struct lbr_bpf		*bpf;
	struct lbr_deep		*deep;
	struct lbr_misses	on_kprobes;		/* runs of a program that were skipped */
	struct lbr_misses	on_trampolines[2];	/* likewise, by turn */
};

void lbr_missed_hooks__count(struct lbr_missed_hooks *m);
bool lbr_missed_hooks__of_hooks(struct lbr_missed_hooks *m, const struct lbrsnap_raw_event *raw);
bool lbr_missed_hooks__of_kprobes(struct lbr_missed_hooks *m, const struct lbrsnap_raw_event *raw,
				  u64 since);

#endif /* __LBRSNAP_MISSED_HOOKS_H */
