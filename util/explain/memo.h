/* SPDX-License-Identifier: GPL-2.0 */
/* A cache of a report's explanations, by snapshot and by path. */
#ifndef __LBRSNAP_MEMO_H
#define __LBRSNAP_MEMO_H

#include "lbrsnap/util/key.h"
#include "lbrsnap/util/snapshot.h"

struct lbr_explanation;
struct lbr_input;

struct lbr_memo {
	struct lbr_keymap	targets;	/* the first of each set of equivalent targets */
	struct lbr_keymap	stacks;	/* by a whole branch stack, or its newest entries */
	struct lbr_keymap	sequences;
	struct lbr_keymap	paths;
	struct lbr_key		key;		/* scratch space */
};

void lbr_memo__init(struct lbr_memo *memo);
void lbr_memo__exit(struct lbr_memo *memo);

struct lbr_explanation *lbr_memo__find(struct lbr_input *input, const struct lbr_snapshot *snap);
struct lbr_explanation *lbr_memo__find_path(const struct lbr_explanation *expl);
int lbr_memo__add_path(struct lbr_explanation *expl);
int lbr_memo__add(const struct lbr_explanation *own, struct lbr_explanation *kept);

#endif /* __LBRSNAP_MEMO_H */
