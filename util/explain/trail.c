// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/kernel.h>
#include "trail.h"

#define CALL_MAX_LEN 7

bool lbr_filter__gives_paths(u64 filter)
{
	return (filter & (PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_COND)) &&
	       !(filter & PERF_SAMPLE_BRANCH_CALL_STACK);
}

/* Whatever the traced function is by name, here it is the subject. */
static enum lbr_role role_at(const struct lbr_query *q, u64 addr)
{
	const struct lbr_func *func = lbr_text__find(q->text, addr);

	if (!func)
		return LBR_ROLE_UNKNOWN;
	return lbr_func__has(func, q->snap->target->addr) ? LBR_ROLE_PLAIN : func->role;
}

static bool is_hidden(enum lbr_role role)
{
	return lbr_role__is_thunk(role) || lbr_role__is_tracing(role) || role == LBR_ROLE_UNKNOWN;
}

static const struct lbr_insn *insn_at(const struct lbr_text *text, u64 addr)
{
	const struct lbr_cfg *cfg = lbr_cfg__get(text, lbr_text__owner(text, addr));
	u32 idx = cfg ? lbr_cfg__index(cfg, addr) : LBR_NO_INSN;

	return idx == LBR_NO_INSN ? NULL : &cfg->insns[idx];
}

/* The gravest thing that the entries from @first on show. */
static enum lbr_cut name_disruption(const struct lbr_query *q, u32 first)
{
	enum lbr_cut cut = q->snap->flags & LBR_SNAP_SHORT ? LBR_CUT_SWITCH : LBR_CUT_INTERRUPT;

	for (u32 i = first; i < q->snap->nr_branches; i++) {
		enum lbr_role role = role_at(q, q->snap->branches[i].from);

		if (role == LBR_ROLE_FIXUP)
			return LBR_CUT_BAD_ADDRESS;
		if (role == LBR_ROLE_SWITCH)
			cut = LBR_CUT_SWITCH;
		if (role == LBR_ROLE_FAULT && cut != LBR_CUT_SWITCH)
			cut = LBR_CUT_FAULT;
	}
	return cut;
}

/* Of a mixed record, keep the conditionals; and of a probe's, the indirect calls apart. */
static int add_conditional(struct lbr_trail *trail, const struct lbr_query *q,
			   struct lbr_edge edge)
{
	const struct lbr_insn *insn = insn_at(q->text, edge.from);

	if (insn && insn->flow == LBR_FLOW_JCC && insn->target == edge.to)
		return lbr_array__push(&trail->edges, edge);
	if (insn && q->engine == LBR_ENGINE_PROBE && !insn->target)
		return lbr_array__push(&trail->calls, edge);
	if (insn && insn->flow != LBR_FLOW_JCC && insn->flow != LBR_FLOW_NEXT)
		return 0;
	trail->cut = LBR_CUT_BROKEN;
	return 1;
}

/*
 * A way through thunks or tracers becomes one edge, from where it left the
 * traced code to @back, where it came back. A call that only returns is none.
 */
static int add_any(struct lbr_trail *trail, const struct lbr_query *q, struct lbr_edge edge,
		   u64 back)
{
	const struct lbr_insn *insn = insn_at(q->text, edge.from);

	if (is_hidden(role_at(q, edge.to))) {
		if (insn && insn->flow == LBR_FLOW_CALL && back - edge.from <= CALL_MAX_LEN)
			return 0;
		edge.to = back;
	}
	return lbr_array__push(&trail->edges, edge);
}

int lbr_trail__init(struct lbr_trail *trail, const struct lbr_query *q)
{
	const struct lbr_snapshot *snap = q->snap;
	bool traced = false;
	u64 back = 0;
	int err = 0;

	*trail = (struct lbr_trail){
		.all_kinds = q->filter & PERF_SAMPLE_BRANCH_ANY,
		.cut = snap->flags & LBR_SNAP_GAP ? LBR_CUT_GAP :
		       snap->flags & LBR_SNAP_WHOLE ? LBR_CUT_NONE :
		       snap->flags & LBR_SNAP_SHORT ? LBR_CUT_SWITCH : LBR_CUT_DEPTH,
	};
	for (u32 i = snap->flags & LBR_SNAP_RAW ? snap->wasted : 0; !err && i < snap->nr_branches;
	     i++) {
		struct lbr_edge edge = { snap->branches[i].from, snap->branches[i].to, i, traced };
		enum lbr_role role = role_at(q, edge.from);

		if (q->engine == LBR_ENGINE_LBR && lbr_role__disrupts(role)) {
			trail->cut = name_disruption(q, i);
			break;
		}
		if (is_hidden(role) && (trail->all_kinds || role != LBR_ROLE_UNKNOWN)) {
			traced |= role == LBR_ROLE_BPF || role == LBR_ROLE_TRACER ||
				  role == LBR_ROLE_UNGUARD;
			if (!is_hidden(role_at(q, edge.to)))
				back = edge.to;
			continue;
		}
		err = trail->all_kinds ? add_any(trail, q, edge, back) :
					 add_conditional(trail, q, edge);
		traced = false;
	}
	return min(err, 0);
}

void lbr_trail__exit(struct lbr_trail *trail)
{
	lbr_array__free(&trail->edges);
	lbr_array__free(&trail->calls);
}

/* The code of @func, if the record would show its branches. */
struct lbr_cfg *lbr_query__visible(const struct lbr_query *query, struct lbr_func *func)
{
	if (!func || (query->engine == LBR_ENGINE_PROBE && !func->probed))
		return NULL;
	return lbr_cfg__get(query->text, func);
}

bool lbr_query__is_caller(const struct lbr_query *query, const struct lbr_func *func)
{
	for (u32 i = 0; func && i < query->snap->nr_chain; i++) {
		u64 call = query->snap->chain[i] - 1;

		if (func->cfg ? !!lbr_cfg__part(func->cfg, call) : lbr_func__has(func, call))
			return true;
	}
	return false;
}

/* Where a call went, or 0. */
u64 lbr_trail__target(const struct lbr_trail *trail, const struct lbr_insn *call)
{
	u64 seen = 0;

	if (call->target)
		return call->target;
	lbr_array__for_each(&trail->calls, edge) {
		if (edge->from == call->addr && seen && seen != edge->to)
			return 0;
		if (edge->from == call->addr)
			seen = edge->to;
	}
	return seen;
}
