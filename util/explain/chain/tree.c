// SPDX-License-Identifier: GPL-2.0
/*
 * Hooks see only exits, so the nesting of calls must be worked out afterwards. One snapshot ran
 * within another's call if its call chain ends with the other's, and if the same holds for all that
 * came between the two. The errno is no guide: unrelated functions return the same ones all the
 * time.
 */
#include <linux/kernel.h>
#include <linux/string.h>
#include "tree.h"

/* Is this frame no part of the system call's work: an interrupt, BPF, or the inside of printk? */
static bool is_unrelated(const struct lbr_text *text, u64 return_addr)
{
	static const char *const names[] = {
		"handle_softirqs", "__do_softirq", "vprintk_emit", "bpf_verifier_vlog",
	};
	const struct lbr_func *func = lbr_text__find(text, return_addr - 1);

	if (!func)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (strstarts(func->name, names[i]))
			return true;
	}
	return lbr_role__disrupts(func->role) || func->role == LBR_ROLE_BPF;
}

static bool has_unrelated_frame(const struct lbr_text *text, const struct lbr_snapshot *snap,
				u32 nr)
{
	for (u32 i = 0; i < nr; i++) {
		if (is_unrelated(text, snap->chain[i]))
			return true;
	}
	return false;
}

/* How many of @inner's frames come before @outer's, or -1. Either chain may have been cut short. */
static int frames_within(const struct lbr_snapshot *inner, const struct lbr_snapshot *outer)
{
	if (!outer->nr_chain || !inner->nr_chain)
		return inner->nr_chain;
	for (u32 skip = 0; skip < inner->nr_chain; skip++) {
		u32 overlap = min(inner->nr_chain - skip, outer->nr_chain);

		if (!memcmp(inner->chain + skip, outer->chain, overlap * sizeof(u64)))
			return skip;
	}
	return -1;
}

static bool has_tail_jump(const struct lbr_cfg *cfg)
{
	for (u32 idx = 0; idx < cfg->nr; idx++) {
		if (cfg->insns[idx].flow == LBR_FLOW_TAIL)
			return true;
	}
	return false;
}

/* How many of the first @nr frames lead up to the outermost one that is in @func, or 0. */
static u32 frames_up_to(const struct lbr_text *text, const struct lbr_snapshot *snap, u32 nr,
			const struct lbr_func *func)
{
	while (nr && lbr_text__owner(text, snap->chain[nr - 1] - 1) != func)
		nr--;
	return nr;
}

/* As frames_within(), but one call site can call many functions, so @outer's must fit too. */
static int frames_in_call(const struct lbr_text *text, const struct lbr_snapshot *inner,
			  const struct lbr_snapshot *outer)
{
	struct lbr_func *func = lbr_text__find(text, outer->target->addr);
	const struct lbr_cfg *cfg = lbr_cfg__get(text, func);
	int nr = frames_within(inner, outer);

	if (nr < 0 || (!nr && inner->target->addr == outer->target->addr))
		return -1;
	/* The function graph tracer loses the chain of a function that a hooked one jumps to. */
	if (!outer->nr_chain && nr)
		return (int)frames_up_to(text, inner, nr, func) ?: -1;
	if (!cfg || frames_up_to(text, inner, nr, func) || has_tail_jump(cfg))
		return nr;
	return -1;
}

static u32 frames_not_shared(const struct lbr_snapshot *snap, const struct lbr_snapshot *other)
{
	u32 nr = snap->nr_chain, theirs = other->nr_chain;

	while (nr && theirs && snap->chain[nr - 1] == other->chain[theirs - 1]) {
		nr--;
		theirs--;
	}
	return nr;
}

/* How many frames lie within the page fault that @snap ran in, or -1 if it ran in none. */
static int frames_in_fault(const struct lbr_text *text, const struct lbr_snapshot *snap)
{
	for (u32 i = 0; i < snap->nr_chain; i++) {
		const struct lbr_func *func = lbr_text__find(text, snap->chain[i] - 1);

		if (func && func->role == LBR_ROLE_FAULT)
			return i;
	}
	return -1;
}

/*
 * How many frames of @snap lie within the delivery @root, or -1 if it has no part in that. A system
 * call's delivery gets all that the task did since its last system call ended. For netlink and the
 * like, the calls that failed have returned before the delivery, so they only share its outer
 * frames.
 */
static int frames_below_root(const struct lbr_text *text, const struct lbr_snapshot *snap,
			     const struct lbr_snapshot *root)
{
	const struct lbr_func *func = lbr_text__find(text, root->target->addr);
	u32 own = frames_up_to(text, snap, snap->nr_chain, func);

	if (root->target->channel == LBR_CHANNEL_SIGNAL)
		return frames_in_fault(text, snap);
	if (root->target->channel != LBR_CHANNEL_RETURN)
		return frames_not_shared(snap, root);
	if (snap->target->addr == root->target->addr && (snap->flags & LBR_SNAP_PROBED))
		return 0;
	if (own)
		return own;
	return root->target->syscall ? (int)frames_not_shared(snap, root) :
				       frames_in_call(text, snap, root);
}

/*
 * A function that has both probes and a hook gives two snapshots of one return. Is @node the
 * hook's, with the probed one next to it? Only what failed in an interrupt can come between them.
 * @step is 1 to look after @node, or -1 to look before it.
 */
static bool has_probed_duplicate(const struct lbr_text *text, const struct lbr_snapshot *root,
				 int node, int step)
{
	const struct lbr_snapshot *snap = &root->below[node];

	for (int i = node + step; i >= 0 && i < (int)root->nr_below; i += step) {
		const struct lbr_snapshot *other = &root->below[i];

		if (other->target->addr == snap->target->addr)
			return (other->flags & ~snap->flags & LBR_SNAP_PROBED) &&
			       other->retval == snap->retval;
		if (!has_unrelated_frame(text, other, frames_not_shared(other, snap)))
			break;
	}
	return false;
}

/* Make @node the parent of the snapshots just before it that ran within it and have no other. */
static void find_children(struct lbr_tree *tree, const struct lbr_text *text, int node)
{
	const struct lbr_snapshot *below = tree->root->below;

	for (int i = node - 1; i >= 0; i--) {
		int nr;

		if (tree->parent[i] != (int)tree->root->nr_below)
			continue;
		nr = frames_in_call(text, &below[i], &below[node]);
		if (nr < 0)
			return;
		tree->parent[i] = node;
		tree->inner[i] = nr;
	}
}

void lbr_tree__init(struct lbr_tree *tree, const struct lbr_text *text,
		    const struct lbr_snapshot *root)
{
	tree->root = root;
	for (u32 i = 0; i < root->nr_below; i++) {
		const struct lbr_snapshot *snap = &root->below[i];
		int nr = frames_below_root(text, snap, root);

		tree->parent[i] = LBR_NO_PARENT;
		tree->inner[i] = max(nr, 0);
		if (nr < 0 || has_unrelated_frame(text, snap, nr) ||
		    has_probed_duplicate(text, root, i, -1) ||
		    has_probed_duplicate(text, root, i, 1))
			continue;
		tree->parent[i] = root->nr_below;
		if (snap->target->hook == LBR_HOOK_EXIT)
			find_children(tree, text, i);
	}
}

/* The return address in the parent's own frame, or 0. */
static u64 site_of(const struct lbr_tree *tree, int node)
{
	return tree->inner[node] ? lbr_tree__node(tree, node)->chain[tree->inner[node] - 1] : 0;
}

/* Were both nodes taken under the same call instruction of their parent? */
bool lbr_tree__same_site(const struct lbr_tree *tree, int a, int b)
{
	return tree->parent[a] == tree->parent[b] && site_of(tree, a) == site_of(tree, b);
}
