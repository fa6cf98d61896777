/* SPDX-License-Identifier: GPL-2.0 */
/* Could a hook or a probe have stayed silent in a call, although its function ran? */
#ifndef __LBRSNAP_SILENCE_H
#define __LBRSNAP_SILENCE_H

#include "deep.h"

struct lbr_silence {
	struct lbr_bpf		*bpf;
	struct lbr_deep		*deep;
	struct lbr_misses	on_kprobes;		/* runs of a program that were skipped */
	struct lbr_misses	on_trampolines[2];	/* likewise, by turn */
};

void lbr_silence__count(struct lbr_silence *s);
bool lbr_silence__of_hooks(struct lbr_silence *s, const struct lbrsnap_record *record);
bool lbr_silence__of_kprobes(struct lbr_silence *s, const struct lbrsnap_record *record, u64 since);

#endif /* __LBRSNAP_SILENCE_H */
