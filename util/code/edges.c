// SPDX-License-Identifier: GPL-2.0
/* The one successor function of a control-flow graph, and reachability on top of it. */
#include <linux/bitmap.h>
#include "cfg.h"

/* Fall-through, taken and fixup. Higher values of an edge's cursor count jump table entries. */
#define NR_PLAIN_EDGES 3

static bool next_case(const struct lbr_cfg *cfg, u32 idx, struct lbr_cfg_edge *edge)
{
	u32 at = edge->cursor - NR_PLAIN_EDGES;

	/* A table that was not saved may lead to any block. */
	if (cfg->insns[idx].is_unread_table) {
		do {
			at++;
		} while (at < cfg->nr_real && !lbr_cfg__starts_block(cfg, at));
		*edge = (struct lbr_cfg_edge){ at, LBR_EDGE_UNREAD_TABLE, at + NR_PLAIN_EDGES };
		return at < cfg->nr_real;
	}
	while (at < cfg->cases.nr && cfg->cases.at[at].from != idx)
		at++;
	if (at >= cfg->cases.nr)
		return false;
	*edge = (struct lbr_cfg_edge){
		cfg->cases.at[at].to, LBR_EDGE_TABLE, at + 1 + NR_PLAIN_EDGES,
	};
	return true;
}

/* Advance @edge, initially all zero, to the next edge out of @idx. False if there is none. */
bool lbr_cfg__next_edge(const struct lbr_cfg *cfg, u32 idx, struct lbr_cfg_edge *edge)
{
	const struct lbr_insn *insn = &cfg->insns[idx];
	const struct lbr_cfg_edge plain[NR_PLAIN_EDGES] = {
		{ lbr_cfg__next(cfg, idx), insn->warns ? LBR_EDGE_WARN : LBR_EDGE_FALL, 1 },
		{ insn->jump, LBR_EDGE_TAKEN, 2 },
		{ insn->fixup, LBR_EDGE_FIXUP, 3 },
	};

	while (edge->cursor < NR_PLAIN_EDGES) {
		*edge = plain[edge->cursor];
		if (edge->to != LBR_NO_INSN)
			return true;
	}
	return insn->flow == LBR_FLOW_TABLE && next_case(cfg, idx, edge);
}

/*
 * A bitmap of the instructions that can run from @from on, without going through @without.
 * Either may be LBR_NO_INSN. Values are not considered. NULL if there is no memory.
 */
unsigned long *lbr_cfg__reach(const struct lbr_cfg *cfg, u32 from, u32 without)
{
	unsigned long *reached = bitmap_zalloc(cfg->nr);
	u32 *stack = calloc(cfg->nr, sizeof(*stack)), depth = 0;

	if (!stack || !reached) {
		free(stack);
		bitmap_free(reached);
		return NULL;
	}
	if (from != LBR_NO_INSN && from != without) {
		__set_bit(from, reached);
		stack[depth++] = from;
	}
	while (depth) {
		u32 idx = stack[--depth];

		lbr_cfg__for_each_edge(cfg, idx, edge) {
			if (edge.to != without && !__test_and_set_bit(edge.to, reached))
				stack[depth++] = edge.to;
		}
	}
	free(stack);
	return reached;
}

/* A bitmap of the instructions from which @to can be reached. NULL if there is no memory. */
unsigned long *lbr_cfg__reach_back(const struct lbr_cfg *cfg, u32 to)
{
	unsigned long *leads = bitmap_zalloc(cfg->nr);

	if (!leads)
		return NULL;
	__set_bit(to, leads);
	/* Most edges lead forwards, so a few sweeps from the end settle it. */
	for (bool changed = true; changed;) {
		changed = false;
		for (u32 idx = cfg->nr; idx--;) {
			if (test_bit(idx, leads))
				continue;
			lbr_cfg__for_each_edge(cfg, idx, edge) {
				if (test_bit(edge.to, leads))
					changed |= !__test_and_set_bit(idx, leads);
			}
		}
	}
	return leads;
}

/* Does any path lead from @from to @to? True also if there is no memory to tell. */
bool lbr_cfg__reaches(const struct lbr_cfg *cfg, u32 from, u32 to)
{
	unsigned long *reached = lbr_cfg__reach(cfg, from, LBR_NO_INSN);
	bool found = !reached || test_bit(to, reached);

	bitmap_free(reached);
	return found;
}

/* Does every path from the entry to @idx go through @by? True also if there is no memory. */
bool lbr_cfg__dominates(const struct lbr_cfg *cfg, u32 by, u32 idx)
{
	unsigned long *reached = lbr_cfg__reach(cfg, 0, by);
	bool dominates = !reached || !test_bit(idx, reached);

	bitmap_free(reached);
	return dominates;
}
