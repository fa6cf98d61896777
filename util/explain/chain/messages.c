// SPDX-License-Identifier: GPL-2.0
/*
 * A system call logs many things on its way. A message belongs to the failure if
 * the function that made the error logged it in doing so, or if a caller logged
 * it on the error's way up and would not have done so anyway.
 */
#include <linux/bitmap.h>
#include <linux/string.h>
#include "error_propagation.h"
#include "messages.h"
#include "util/strbuf.h"

struct collector {
	struct lbr_error_chain	*chain;
	struct strbuf		line;		/* the verifier logs a line in pieces */
	int			err;
};

static void end_line(struct collector *c)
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

static void add_text(struct collector *c, const struct lbr_snapshot *snap)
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

/* Statistics and traces are logged whatever the callee returned. */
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

/*
 * @origin is the node that made the error, and @own_log the log call on its way
 * to that, or -1.
 */
int lbr_messages__collect(struct lbr_error_chain *chain, const struct lbr_tree *tree,
			  const struct lbr_text *text, int origin, int own_log)
{
	struct collector c = { .chain = chain, .line = STRBUF_INIT };
	int root = tree->root->nr_below;

	add_text(&c, tree->root);
	for (int i = own_log < 0 ? root : first_of_run(tree, own_log); i <= own_log; i++)
		add_text(&c, lbr_tree__node(tree, i));
	end_line(&c);

	for (int node = origin; node != root; node = tree->parent[node]) {
		/* After a channel's top function has returned, other requests have their turn. */
		if (tree->parent[node] == root && tree->root->target->channel != LBR_CHANNEL_RETURN)
			break;
		for (int i = node + 1; i < tree->parent[node]; i++) {
			if (tree->parent[i] == tree->parent[node] &&
			    lbr_snapshot__is_log(lbr_tree__node(tree, i)) &&
			    logs_the_error(tree, text, node, i))
				add_text(&c, lbr_tree__node(tree, i));
		}
		end_line(&c);
	}
	strbuf_release(&c.line);
	return c.err;
}
