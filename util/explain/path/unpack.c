// SPDX-License-Identifier: GPL-2.0
/*
 * Turns the graph that a search has built into paths, by a depth-first walk from one of its
 * starts. A fork is a node with several links. The walk is repeated for each combination of the
 * forks' links, and each combination gives one path.
 */
#include <errno.h>
#include <linux/kernel.h>
#include "lbrsnap/util/code/patterns.h"
#include "unpack.h"

/* Past any of these, the search is run again with fewer edges. Each path costs a replay later. */
#define MAX_PATHS	24
#define MAX_TRIES	256
#define MAX_STEPS	20000
/* How far the only possible path is followed back from the oldest edge. The rest is a gap. */
#define MAX_OLDER	256

struct unpacker {
	struct lbr_search *s;
	enum lbr_cut cut;
	struct lbr_path path;
	LBR_ARRAY(u32) forks;		/* the link taken at each node that has several */
	size_t next_fork;
	int nesting;
	bool guessed;
};

static struct lbr_step *add_step(struct unpacker *u, struct lbr_cfg *cfg, u32 idx, int depth)
{
	struct lbr_step *step = u->path.steps.nr < MAX_STEPS ?
		lbr_array__add(&u->path.steps) : NULL;
	const struct lbr_insn *insn = &cfg->insns[idx];

	if (!step)
		return NULL;
	*step = (struct lbr_step){
		.cfg = cfg, .idx = idx, .branch = -1, .depth = depth, .guessed = u->guessed,
	};
	if (insn->flow == LBR_FLOW_CALL || insn->flow == LBR_FLOW_TAIL) {
		step->callee = lbr_sequence__target(u->s->seq, insn);
		step->opaque = !insn->hook;
	}
	u->guessed = false;
	return step;
}

/* The one instruction that can precede @idx, or LBR_NO_INSN. */
static u32 sole_predecessor(const struct lbr_cfg *cfg, u32 idx, enum lbr_cut cut)
{
	if (!idx || lbr_cfg__may_be_case(cfg, idx))
		return LBR_NO_INSN;
	/* After a fault, an exception fixup may have come to this label with no recorded jump. */
	if ((cut == LBR_CUT_BAD_ADDRESS || cut == LBR_CUT_FAULT) &&
	    cfg->insns[idx].first_jumper != LBR_NO_INSN)
		return LBR_NO_INSN;
	return lbr_cfg__sole_predecessor(cfg, idx);
}

/*
 * The sequence runs out at @idx. Add the instructions that must have run before it, because each
 * has only one predecessor. *@gap says whether the caller must still mark the step at @idx as a
 * gap.
 */
static int add_older(struct unpacker *u, struct lbr_cfg *cfg, u32 idx, int depth, bool *gap)
{
	u32 older[MAX_OLDER + 1] = { idx };
	int nr = 0;

	while (nr < MAX_OLDER) {
		u32 before = sole_predecessor(cfg, older[nr], u->cut);

		if (before == LBR_NO_INSN)
			break;
		older[++nr] = before;
	}
	*gap = older[nr] || cfg->insns[0].first_jumper != LBR_NO_INSN;
	for (; nr; nr--) {
		struct lbr_step *step = add_step(u, cfg, older[nr], depth);

		if (!step)
			return -E2BIG;
		step->older = true;
		step->gap = *gap;
		step->taken = cfg->insns[older[nr]].flow == LBR_FLOW_JCC &&
			      cfg->insns[older[nr]].jump == older[nr - 1];
		*gap = false;
	}
	return 0;
}

static const struct lbr_link *pick_link(struct unpacker *u, const struct lbr_node *node)
{
	const struct lbr_link *links = u->s->links.at;

	if (links[node->links].next == LBR_NO_NODE)
		return &links[node->links];
	if (u->next_fork == u->forks.nr && lbr_array__push(&u->forks, node->links))
		return NULL;
	return &links[u->forks.at[u->next_fork++]];
}

static void describe(const struct lbr_search *s, const struct lbr_node *node,
		     const struct lbr_link *link, struct lbr_step *step)
{
	const struct lbr_insn *insn = lbr_step__insn(step);

	if (link->recorded)
		step->branch = s->edges[node->used - 1].branch;
	if (insn->flow == LBR_FLOW_JCC)
		step->taken = link->recorded || (!link->straight && insn->jump != node->idx + 1);
	if (link->sub != LBR_NO_NODE && s->frames.at[s->nodes.at[link->sub].frame].cfg)
		step->opaque = false;
	else if (link->to == LBR_NO_NODE && s->frames.at[node->frame].level >= 0)
		step->opaque = false;
}

/* The instructions between a node and the next have no nodes of their own. */
static int add_run(struct unpacker *u, struct lbr_cfg *cfg, u32 first, u32 end, int depth)
{
	for (u32 idx = first; idx < end; idx++) {
		if (!add_step(u, cfg, idx, depth))
			return -E2BIG;
	}
	return 0;
}

/* Add the steps of one frame. -ELOOP if this choice of links goes round in a circle. */
static int walk_frame(struct unpacker *u, u32 id, int depth)
{
	struct lbr_search *s = u->s;
	const struct lbr_frame *frame = &s->frames.at[s->nodes.at[id].frame];
	struct lbr_cfg *cfg = frame->cfg;
	u32 mark = ++s->marks;
	bool gap = false;
	int err = 0;

	/* Only recursion that takes no recorded branch gets this deep. */
	if (abs(depth) >= LBR_MAX_PATH_DEPTH / 2 || u->nesting >= LBR_MAX_PATH_DEPTH)
		return -ELOOP;
	if (cfg && lbr_search__ran_out(s, &s->nodes.at[id]) && s->nodes.at[id].idx < cfg->nr)
		err = add_older(u, cfg, s->nodes.at[id].idx, depth, &gap);

	while (!err && id != LBR_NO_NODE) {
		struct lbr_node *node = &s->nodes.at[id];
		const struct lbr_link *link;
		int sub_depth = depth;

		if (node->mark == mark)
			return -ELOOP;
		node->mark = mark;
		link = pick_link(u, node);
		if (!link)
			return -ENOMEM;

		if (!cfg) {
			u->guessed = link->sub != LBR_NO_NODE;
		} else if (node->idx == cfg->nr) {
			sub_depth -= s->callers[frame->level + 1].call != LBR_NO_INSN;
		} else {
			struct lbr_step *step = add_step(u, cfg, node->idx, depth);

			if (!step)
				return -E2BIG;
			describe(s, node, link, step);
			step->gap = gap;
			step->older = !s->nr_edges && s->open;
			gap = false;
			sub_depth += step->opaque || lbr_step__insn(step)->flow == LBR_FLOW_CALL;
		}
		if (link->straight)
			err = add_run(u, cfg, node->idx + 1, s->nodes.at[link->to].idx, depth);
		if (link->sub != LBR_NO_NODE) {
			u->nesting++;
			err = walk_frame(u, link->sub, sub_depth);
			u->nesting--;
		}
		id = link->to;
	}
	return err;
}

/* Move on to the next combination of links, as an odometer does. */
static bool next_combination(struct unpacker *u)
{
	for (; u->forks.nr; u->forks.nr--) {
		u32 *last = &u->forks.at[u->forks.nr - 1];

		*last = u->s->links.at[*last].next;
		if (*last != LBR_NO_NODE)
			return true;
	}
	return false;
}

static void start_depth_at_zero(struct lbr_path *path)
{
	s8 least = 0;

	lbr_array__for_each(&path->steps, step)
		least = min(least, step->depth);
	lbr_array__for_each(&path->steps, step)
		step->depth -= least;
}

/* Add every path from the node @start to @paths. -E2BIG if they are too many or too long. */
int lbr_search__unpack(struct lbr_search *search, u32 start, struct lbr_paths *paths)
{
	struct unpacker u = { .s = search, .cut = paths->cut };
	int err, tries = 0;

	do {
		u.next_fork = 0;
		u.path.steps.nr = 0;
		u.guessed = false;
		err = ++tries > MAX_TRIES ? -E2BIG : walk_frame(&u, start, 0);
		if (!err) {
			start_depth_at_zero(&u.path);
			err = paths->all.nr < MAX_PATHS ?
				lbr_array__push(&paths->all, u.path) : -E2BIG;
		}
		if (!err)
			u.path = (struct lbr_path){};
		if (err == -ELOOP)
			err = 0;
	} while (!err && next_combination(&u));

	lbr_array__free(&u.path.steps);
	lbr_array__free(&u.forks);
	return err;
}

/* If the path from @start begins in unseen code, the number of newer edges; else of all edges. */
u32 lbr_search__before_guess(const struct lbr_search *search, u32 start)
{
	for (int depth = 0; start != LBR_NO_NODE && depth < LBR_MAX_PATH_DEPTH; depth++) {
		const struct lbr_node *node = &search->nodes.at[start];

		if (!lbr_search__ran_out(search, node))
			break;
		if (!search->frames.at[node->frame].cfg)
			return search->frames.at[node->frame].used;
		start = search->links.at[node->links].sub;
	}
	return search->nr_edges;
}
