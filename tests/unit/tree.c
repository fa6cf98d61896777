// SPDX-License-Identifier: GPL-2.0
/* Of a function that has both probes and a hook, the walk must meet the probed snapshot alone. */
#include "lbrsnap/util/explain/chain/tree.h"
#include "assemble.h"
#include "unit.h"

FUNCTION(tree_handler, "nop; ret");
FUNCTION(tree_callee, "nop; ret");
FUNCTION(tree_timer, "nop; ret");
FUNCTION(tree_softirq, "nop; ret");

void lbr_unit__tree(void)
{
	const struct lbr_target handler = {
		.addr = AT(tree_handler), .hook = LBR_HOOK_EXIT, .channel = LBR_CHANNEL_RETURN,
	};
	const struct lbr_target callee = { .addr = AT(tree_callee), .hook = LBR_HOOK_EXIT };
	const struct lbr_target timer = { .addr = AT(tree_timer), .hook = LBR_HOOK_EXIT };
	const u64 chain[] = { AT(tree_softirq) + 1, AT(tree_handler) + 1 };
	struct lbr_snapshot below[] = {
		{ .target = &callee, .chain = chain + 1, .nr_chain = 1, .flags = LBR_SNAP_PROBED },
		{ .target = &timer, .chain = chain, .nr_chain = 2 },
		{ .target = &callee, .chain = chain + 1, .nr_chain = 1 },
	};
	const struct lbr_snapshot root = {
		.target = &handler, .below = below, .nr_below = ARRAY_SIZE(below),
	};
	struct lbr_text text = {};
	struct lbr_tree tree;

	add_code(&text, tree_handler, "handler");
	add_code(&text, tree_softirq, "handle_softirqs");
	lbr_tree__init(&tree, &text, &root);
	expect(tree.parent[0] == ARRAY_SIZE(below));
	expect(tree.parent[1] == LBR_NO_PARENT && tree.parent[2] == LBR_NO_PARENT);

	/* With a failure of the task's own between them, they are two calls. */
	below[1].chain++;
	below[1].nr_chain--;
	lbr_tree__init(&tree, &text, &root);
	expect(tree.parent[2] == ARRAY_SIZE(below));
	lbr_text__exit(&text);
}
