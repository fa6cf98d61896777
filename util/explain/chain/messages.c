// SPDX-License-Identifier: GPL-2.0
/*
 * Picks the kernel's log messages that belong to one failure. A system call logs many things, and a
 * message is kept if:
 *
 * 1. the code that logged it could only go on to this error,
 * 2. the origin logged it while making the error, or
 * 3. a caller logged it as the error came up, and would not have done so otherwise.
 *
 * That is also their order: the deeper a function is, the more it knows of what was wrong.
 */
#include <linux/bitmap.h>
#include <linux/string.h>
#include "lbrsnap/util/code/outcomes.h"
#include "walk.h"
#include "util/strbuf.h"

struct message_list {
	struct lbr_error_chain	*chain;
	struct strbuf		line;		/* the verifier logs a line in pieces */
	int			err;
};

static void end_line(struct message_list *c)
{
	char *text = c->line.len ? strim(c->line.buf) : NULL, *copy;

	c->line.len = 0;
	if (!text || !*text || c->chain->messages.nr == LBR_MAX_MESSAGES)
		return;
	lbr_array__for_each(&c->chain->messages, known) {
		if (!strcmp(*known, text))
			return;
	}
	copy = strdup(text);
	if (!copy || lbr_array__push(&c->chain->messages, copy)) {
		free(copy);
		c->err = -ENOMEM;
	}
}

static void add_text(struct message_list *c, const struct lbr_snapshot *snap)
{
	bool in_pieces = strstr(snap->target->name, "vlog");

	for (const char *at = snap->message; at && *at && !c->err;) {
		size_t len = strcspn(at, "\n");

		c->err = strbuf_add(&c->line, at, len);
		at += len;
		if (*at || !in_pieces)
			end_line(c);
		at += !!*at;
	}
}

/* Coming from the call at @from, could the function have ended without the call at @log? */
static bool is_conditional(const struct lbr_text *text, u64 from, u64 log)
{
	u32 call, log_call;
	const struct lbr_cfg *cfg = lbr_propagation__call_before(text, from, &call);
	unsigned long *reached;
	bool can_end = false;

	if (!cfg || cfg != lbr_propagation__call_before(text, log, &log_call))
		return false;
	reached = lbr_cfg__reach(cfg, call, log_call);
	for (u32 i = 0; reached && i < cfg->nr_exits; i++)
		can_end |= test_bit(cfg->exits[i], reached);
	bitmap_free(reached);
	return can_end;
}

/*
 * Did the message @log depend on the failure of the node @failed? Statistics and traces are logged
 * whatever the callee returned.
 */
static bool logs_the_error(const struct lbr_tree *tree, const struct lbr_text *text, int failed,
			   int log)
{
	const struct lbr_snapshot *a = lbr_tree__node(tree, failed), *b = lbr_tree__node(tree, log);
	u32 i = tree->inner[failed], k = tree->inner[log];

	/* Both may be under the same unhooked callers. The frame in which they part counts. */
	while (i > 1 && k > 1 && a->chain[i - 1] == b->chain[k - 1]) {
		i--;
		k--;
	}
	return i && k && is_conditional(text, a->chain[i - 1], b->chain[k - 1]);
}

/* The earliest of the log calls that lead up to @last without a break. */
static int first_of_run(const struct lbr_tree *tree, int last)
{
	const struct lbr_snapshot *below = tree->root->below;
	int first = last;

	while (first && lbr_snapshot__is_log(&below[first - 1]) &&
	       tree->parent[first - 1] == tree->parent[last]) {
		const char *text = below[first - 1].message;
		bool unfinished = text && strstr(below[last].target->name, "vlog") &&
				  !strchr(text, '\n');

		if (!unfinished && !lbr_tree__same_site(tree, first - 1, last))
			break;
		first--;
	}
	return first;
}

static bool was_tested(const struct lbr_walk *w, int node)
{
	size_t nr = w->chain->links.nr;

	return nr && w->chain->links.at[nr - 1].snap == lbr_walk__node(w, node);
}

/* After @node, a message or a failing call, could its parent only fail as it did? */
static bool forces_parent(struct lbr_walk *w, int node)
{
	const struct lbr_snapshot *snap = lbr_walk__node(w, node);
	bool is_log = snap->target->channel == LBR_CHANNEL_LOG;
	u32 first = is_log ? lbr_walk__author_of(w, node) : 0;

	return lbr_propagation__forces(&w->flow, snap->chain + first, w->tree.inner[node] - first,
				       is_log ? lbr_value__unknown(LBR_DEF_OLDER) :
						lbr_value__constant(snap->retval, LBR_DEF_OLDER),
				       lbr_walk__node(w, w->tree.parent[node])->retval);
}

/* Was @log logged because of a failing call, whose error its function then returned? */
static bool reports_callee(const struct lbr_walk *w, int log)
{
	int parent = w->tree.parent[log];

	for (int i = log - 1; i >= 0; i--) {
		const struct lbr_snapshot *callee = lbr_walk__node(w, i);

		if (w->tree.parent[i] == parent && callee->flags & LBR_SNAP_FAILED)
			return (s32)callee->retval == (s32)lbr_walk__node(w, parent)->retval &&
			       logs_the_error(&w->tree, w->flow.text, i, log);
	}
	return false;
}

/* Is there an unbroken line of failures from the message @log up to the origin? */
static bool led_to_origin(struct lbr_walk *w, int log)
{
	int node = log;

	while (node != LBR_NO_PARENT && node < w->node)
		node = w->tree.parent[node];
	if (node != w->node)
		return false;
	for (node = w->tree.parent[log]; node != w->node; node = w->tree.parent[node]) {
		if (!was_tested(w, node) && !forces_parent(w, node))
			return false;
	}
	return forces_parent(w, log) || (w->tree.parent[log] != w->node && reports_callee(w, log));
}

/* Is @log a printk after which its function can still succeed, or fail by a later check? */
static bool is_notice(struct lbr_walk *w, int log)
{
	const struct lbr_snapshot *snap = lbr_walk__node(w, log);
	u64 frame = snap->chain[lbr_walk__author_of(w, log)];
	u64 ahead = lbr_propagation__results_after(&w->flow, frame);

	if (!strstr(snap->target->name, "printk") || !(ahead & LBR_GIVES_OTHER))
		return false;
	return ahead & LBR_GIVES_FAILURE ||
	       (ahead & LBR_GIVES_GOAL && !(ahead & LBR_GIVES_VARIABLE));
}

static void add_run(struct message_list *c, const struct lbr_tree *tree, int last)
{
	for (int i = first_of_run(tree, last); i <= last; i++)
		add_text(c, lbr_tree__node(tree, i));
	end_line(c);
}

/* Add the messages that forced the error, from the origin and its callees. Oldest first. */
static void add_proven(struct message_list *c, struct lbr_walk *w)
{
	const struct lbr_tree *tree = &w->tree;

	for (int i = 0; i < w->node; i++) {
		const struct lbr_snapshot *snap = lbr_walk__node(w, i);

		if (snap->target->channel != LBR_CHANNEL_LOG || !snap->message ||
		    !led_to_origin(w, i))
			continue;
		/* The rest of a line that comes in pieces. */
		while (strstr(snap->target->name, "vlog") && i + 1 < w->node &&
		       lbr_snapshot__is_log(lbr_walk__node(w, i + 1)) &&
		       first_of_run(tree, i + 1) <= i)
			i++;
		add_run(c, tree, i);
	}
}

/* Add the messages that callers logged about the error as it came up. */
static void add_callers(struct message_list *c, const struct lbr_walk *w)
{
	const struct lbr_tree *tree = &w->tree;
	int root = tree->root->nr_below;

	for (int node = w->node; node != root; node = tree->parent[node]) {
		/* In a netlink or io_uring batch, what follows belongs to the next request. */
		if (tree->parent[node] == root && tree->root->target->channel != LBR_CHANNEL_RETURN)
			break;
		for (int i = node + 1; i < tree->parent[node]; i++) {
			if (tree->parent[i] == tree->parent[node] &&
			    lbr_snapshot__is_log(lbr_tree__node(tree, i)) &&
			    logs_the_error(tree, w->flow.text, node, i))
				add_text(c, lbr_tree__node(tree, i));
		}
		end_line(c);
	}
}

/* Fill in the messages of the error chain, once the walk has come to the origin. */
int lbr_messages__collect(struct lbr_walk *w)
{
	struct message_list c = { .chain = w->chain, .line = STRBUF_INIT };
	const struct lbr_snapshot *origin = lbr_walk__node(w, w->node);

	/* The tree of a netlink or io_uring delivery has the other requests of its batch too. */
	if (origin->flags & LBR_SNAP_FAILED && origin->target->channel == LBR_CHANNEL_RETURN)
		add_proven(&c, w);
	add_text(&c, w->tree.root);
	if (w->own_log != LBR_NO_CALL && !is_notice(w, w->own_log))
		add_run(&c, &w->tree, w->own_log);
	add_callers(&c, w);
	strbuf_release(&c.line);
	return c.err;
}
