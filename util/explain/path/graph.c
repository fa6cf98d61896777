// SPDX-License-Identifier: GPL-2.0
/* Storage for the path search: its frames, their nodes, and the cheapest links between nodes. */
#include <errno.h>
#include <linux/kernel.h>
#include "search.h"

/* What a new frame costs, in the units of LBR_MAX_WORK. */
#define FRAME_WORK	64
/* The first size of the hash table of nodes. Most searches never outgrow it. */
#define MIN_BUCKET_BITS	12

/* Prepare a search over the @nr edges of @seq from number @first on. */
void lbr_search__init(struct lbr_search *s, const struct lbr_query *query,
		      const struct lbr_sequence *seq, u32 first, u32 nr)
{
	*s = (struct lbr_search){
		.query = query, .seq = seq, .nr_edges = nr,
		.edges = nr ? seq->edges.at + first : NULL,
		.open = seq->cut != LBR_CUT_NONE || first + nr < seq->edges.nr,
	};
	s->cache = (struct lbr_prune_cache){
		.query = query, .seq = seq, .edges = s->edges, .nr_edges = nr,
	};
}

void lbr_search__exit(struct lbr_search *s)
{
	lbr_array__free(&s->frames);
	lbr_array__free(&s->nodes);
	lbr_array__free(&s->links);
	lbr_array__free(&s->queue);
	lbr_array__free(&s->deferred);
	lbr_array__free(&s->waiters);
	free(s->buckets);
	lbr_prune_cache__exit(&s->cache);
}

/* What the sequence says about @cfg. NULL if @cfg is NULL, or on an error, which sets s->err. */
struct lbr_reach *lbr_search__reach_of(struct lbr_search *s, struct lbr_cfg *cfg)
{
	struct lbr_reach *reach = cfg ? lbr_prune_cache__reach_of(&s->cache, cfg) : NULL;

	if (cfg && !reach)
		s->err = -ENOMEM;
	return reach;
}

/* Find or add a frame, and return its index. run() in search.c seeds a new one with its exits. */
u32 lbr_search__frame(struct lbr_search *s, const struct lbr_reach *reach, u32 used, int level,
		      int budget)
{
	u64 rest = (u64)used << 32 | budget << 24 | (u8)level << 16;
	u32 hash = lbr_hash__mix((uintptr_t)reach, rest);
	u32 *bucket = &s->frame_buckets[hash % LBR_FRAME_BUCKETS];
	struct lbr_frame *frame;

	if (s->err)
		return 0;
	for (u32 at = *bucket; at; at = frame->in_bucket) {
		frame = &s->frames.at[at - 1];
		if (frame->reach == reach && frame->used == used && frame->level == level &&
		    frame->budget == budget)
			return at - 1;
	}
	frame = lbr_array__add(&s->frames);
	if (!frame) {
		s->err = -ENOMEM;
		return 0;
	}
	*frame = (struct lbr_frame){
		.cfg = reach ? reach->cfg : NULL, .reach = reach, .used = used, .level = level,
		.budget = budget, .first_start = LBR_NO_NODE, .first_waiter = LBR_NO_NODE,
		.in_bucket = *bucket,
	};
	*bucket = s->frames.nr;
	lbr_search__spend(s, FRAME_WORK);
	return s->frames.nr - 1;
}

void lbr_search__add_waiter(struct lbr_search *s, u32 frame, struct lbr_waiter waiter)
{
	struct lbr_frame *callee = &s->frames.at[frame];
	u32 id = s->waiters.nr;

	waiter.next = LBR_NO_NODE;
	if (lbr_array__push(&s->waiters, waiter)) {
		s->err = -ENOMEM;
		return;
	}
	if (callee->first_waiter == LBR_NO_NODE)
		callee->first_waiter = id;
	else
		s->waiters.at[callee->last_waiter].next = id;
	callee->last_waiter = id;
}

static void add_start(struct lbr_search *s, struct lbr_frame *frame, u32 id)
{
	if (frame->first_start == LBR_NO_NODE)
		frame->first_start = id;
	else
		s->nodes.at[frame->last_start].next_start = id;
	frame->last_start = id;
}

static u32 *bucket_of(const struct lbr_search *s, u32 frame, u32 idx, u32 used)
{
	u64 hash = lbr_hash__mix(frame, (u64)used << 48 | (u64)idx << 24);

	return &s->buckets[hash_bits(hash, s->bucket_bits)];
}

/* Each node that a look-up passes is a cache miss, so most buckets are kept empty. */
static bool make_room_for_node(struct lbr_search *s)
{
	if (s->buckets && s->nodes.nr < 1U << (s->bucket_bits - 1))
		return true;
	free(s->buckets);
	s->bucket_bits = max(s->bucket_bits + 2, MIN_BUCKET_BITS);
	s->buckets = calloc(1U << s->bucket_bits, sizeof(*s->buckets));
	if (!s->buckets) {
		s->err = -ENOMEM;
		return false;
	}
	lbr_array__for_each(&s->nodes, node) {
		u32 *bucket = bucket_of(s, node->frame, node->idx, node->used);

		node->in_bucket = *bucket;
		*bucket = node - s->nodes.at + 1;
	}
	return true;
}

static u32 find_node(struct lbr_search *s, u32 id, u32 idx, u32 used)
{
	u32 *bucket = bucket_of(s, id, idx, used);
	struct lbr_frame *frame = &s->frames.at[id];
	bool top = frame->level < 0 || frame->level + 1 == s->nr_callers;
	struct lbr_node *node;

	for (u32 at = *bucket; at; at = node->in_bucket, s->work++) {
		node = &s->nodes.at[at - 1];
		if (node->frame == id && node->idx == idx && node->used == used)
			return at - 1;
	}
	node = lbr_array__add(&s->nodes);
	if (!node) {
		s->err = -ENOMEM;
		return LBR_NO_NODE;
	}
	*node = (struct lbr_node){
		.frame = id, .idx = idx, .used = used, .cost = UINT_MAX,
		.links = LBR_NO_NODE, .in_bucket = *bucket, .next_start = LBR_NO_NODE,
	};
	node->is_start = lbr_search__ran_out(s, node) || idx == (top ? 0 : frame->cfg->nr);
	if (node->is_start)
		add_start(s, frame, s->nodes.nr - 1);
	s->most_used = max(s->most_used, used);
	*bucket = s->nodes.nr;
	return s->nodes.nr - 1;
}

/*
 * Note that instruction @idx may have run in @frame, with @link leading on from it at a total of
 * @cost. A node keeps only its cheapest links, and is queued again when it gets a cheaper one.
 */
void lbr_search__reach(struct lbr_search *s, u32 frame, u32 idx, u32 used, u32 cost,
		       struct lbr_link link)
{
	const struct lbr_frame *in = &s->frames.at[frame];
	struct lbr_node *node;
	u32 id, *end;

	if (!in->budget &&
	    ((s->open && used == s->nr_edges) || (in->cfg && !in->reach->reachable[idx])))
		return;
	if (!lbr_search__spend(s, LBR_NODE_WORK) || !make_room_for_node(s))
		return;
	id = find_node(s, frame, idx, used);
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
