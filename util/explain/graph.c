// SPDX-License-Identifier: GPL-2.0
/* What a search has found so far: its frames, their nodes, and the cheapest links between those. */
#include <errno.h>
#include <linux/kernel.h>
#include "search.h"

#define FRAME_WORK 64

void lbr_search__init(struct lbr_search *s, const struct lbr_query *query,
		      const struct lbr_trail *trail, u32 first, u32 nr)
{
	*s = (struct lbr_search){
		.query = query, .trail = trail, .nr_edges = nr,
		.edges = nr ? trail->edges.at + first : NULL,
		.open = trail->cut != LBR_CUT_NONE || first + nr < trail->edges.nr,
	};
	lbr_hash__init(&s->frame_ids);
	lbr_atlas__init(&s->atlas, query, trail, s->edges, nr);
}

void lbr_search__exit(struct lbr_search *s)
{
	lbr_array__for_each(&s->frames, frame) {
		lbr_array__free(&frame->starts);
		lbr_array__free(&frame->waiters);
	}
	lbr_array__free(&s->frames);
	lbr_array__free(&s->nodes);
	lbr_array__free(&s->links);
	lbr_array__free(&s->queue);
	lbr_array__free(&s->put_off);
	hashmap__clear(&s->frame_ids);
	lbr_atlas__exit(&s->atlas);
}

/* NULL for no @cfg, and on an error. */
struct lbr_bounds *lbr_search__bounds(struct lbr_search *s, struct lbr_cfg *cfg)
{
	struct lbr_bounds *bounds = cfg ? lbr_atlas__bounds(&s->atlas, cfg) : NULL;

	if (cfg && !bounds)
		s->err = -ENOMEM;
	return bounds;
}

/* Find or add a frame. A new one is seeded when the queue gets to it. */
u32 lbr_search__frame(struct lbr_search *s, const struct lbr_bounds *bounds, u32 used, int level,
		      int slack)
{
	long key = ((level >= 0 ? 0 : (uintptr_t)bounds) - level) << 15 | slack << 12 | used, id;
	struct lbr_frame frame = {
		.cfg = bounds ? bounds->cfg : NULL, .bounds = bounds, .used = used, .level = level,
		.slack = slack,
	};

	if (s->err || hashmap__find(&s->frame_ids, key, &id))
		return s->err ? 0 : id;
	id = s->frames.nr;
	if (hashmap__add(&s->frame_ids, key, id) || lbr_array__push(&s->frames, frame)) {
		s->err = -ENOMEM;
		return 0;
	}
	lbr_search__spend(s, FRAME_WORK);
	return id;
}

static u32 find_node(struct lbr_search *s, u32 id, u32 idx, u32 used)
{
	u32 *bucket = &s->buckets[lbr_hash__mix(id, (u64)used << 32 | idx << 16) % LBR_BUCKETS];
	struct lbr_frame *frame = &s->frames.at[id];
	bool top = frame->level < 0 || frame->level + 1 == s->nr_callers;
	struct lbr_node *node;

	for (u32 at = *bucket; at; at = node->in_bucket, s->work++) {
		node = &s->nodes.at[at - 1];
		if (node->frame == id && node->idx == idx && node->used == used)
			return at - 1;
	}
	node = lbr_array__add(&s->nodes);
	if (node) {
		*node = (struct lbr_node){
			.frame = id, .idx = idx, .used = used, .cost = UINT_MAX,
			.links = LBR_NO_NODE, .in_bucket = *bucket,
		};
		node->is_start = lbr_search__ran_out(s, node) || idx == (top ? 0 : frame->cfg->nr);
	}
	if (!node || (node->is_start && lbr_array__push(&frame->starts, s->nodes.nr - 1))) {
		s->err = -ENOMEM;
		return LBR_NO_NODE;
	}
	s->most_used = max(s->most_used, used);
	*bucket = s->nodes.nr;
	return s->nodes.nr - 1;
}

/* Note that instruction @idx may have run, followed by @link. */
void lbr_search__reach(struct lbr_search *s, u32 frame, u32 idx, u32 used, u32 cost,
		       struct lbr_link link)
{
	const struct lbr_frame *in = &s->frames.at[frame];
	struct lbr_node *node;
	u32 id, *end;

	if (!in->slack &&
	    ((s->open && used == s->nr_edges) || (in->cfg && !in->bounds->reachable[idx])))
		return;
	id = lbr_search__spend(s, LBR_NODE_WORK) ? find_node(s, frame, idx, used) : LBR_NO_NODE;
	if (id == LBR_NO_NODE || cost > s->nodes.at[id].cost)
		return;
	node = &s->nodes.at[id];
	if (cost < node->cost) {
		node->cost = cost;
		node->links = LBR_NO_NODE;
		if (!node->queued && lbr_array__push(&s->queue, id))
			s->err = -ENOMEM;
		node->queued = true;
	}

	link.next = LBR_NO_NODE;
	if (lbr_array__push(&s->links, link)) {
		s->err = -ENOMEM;
		return;
	}
	for (end = &node->links; *end != LBR_NO_NODE; end = &s->links.at[*end].next) {
		if (s->links.at[*end].to == link.to && s->links.at[*end].sub == link.sub &&
		    s->links.at[*end].recorded == link.recorded &&
		    s->links.at[*end].straight == link.straight) {
			s->links.nr--;
			return;
		}
		s->work++;
	}
	*end = s->links.nr - 1;
}
