// SPDX-License-Identifier: GPL-2.0
/*
 * Goes through a snapshot's branch stack, newest first. It leaves out the branches of tracers and
 * thunks, and stops at the first sign that other code, such as an interrupt, has run.
 */
#include <errno.h>
#include <linux/kernel.h>
#include "sequence.h"

#define CALL_MAX_LEN 7

/* Does this PERF_SAMPLE_BRANCH_* filter record every taken conditional jump, as a path needs? */
bool lbr_filter__gives_paths(u64 filter)
{
	return (filter & (PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_COND)) &&
	       !(filter & PERF_SAMPLE_BRANCH_CALL_STACK);
}

/* The role of the code at @addr. The traced function is always plain, whatever its name. */
static enum lbr_role role_at(const struct lbr_query *q, u64 addr)
{
	const struct lbr_func *func = lbr_text__find(q->text, addr);

	if (!func)
		return LBR_ROLE_UNKNOWN;
	return lbr_func__has(func, q->snap->target->addr) ? LBR_ROLE_PLAIN : func->role;
}

static bool is_skipped(enum lbr_role role)
{
	return lbr_role__is_thunk(role) || lbr_role__is_tracing(role) || role == LBR_ROLE_UNKNOWN;
}

static const struct lbr_insn *insn_at(const struct lbr_text *text, u64 addr)
{
	const struct lbr_cfg *cfg = lbr_cfg__get(text, lbr_text__owner(text, addr));
	u32 idx = cfg ? lbr_cfg__index(cfg, addr) : LBR_NO_INSN;

	return idx == LBR_NO_INSN ? NULL : &cfg->insns[idx];
}

/* What disrupted the branch stack, from entry @first on. The highest enum lbr_cut wins. */
static enum lbr_cut classify_disruption(const struct lbr_query *q, u32 first)
{
	enum lbr_cut cut = q->snap->flags & LBR_SNAP_SHORT ? LBR_CUT_SHORT : LBR_CUT_INTERRUPT;

	for (u32 i = first; i < q->snap->nr_branches; i++) {
		enum lbr_role role = role_at(q, q->snap->branches[i].from);

		if (role == LBR_ROLE_FIXUP)
			return LBR_CUT_BAD_ADDRESS;
		if (role == LBR_ROLE_SWITCH)
			cut = LBR_CUT_SWITCH;
		if (role == LBR_ROLE_FAULT && cut < LBR_CUT_SHORT)
			cut = LBR_CUT_FAULT;
	}
	return cut;
}

/*
 * Keep @edge if it is a conditional jump, or an indirect call that a probe saw, and skip other
 * branches. Returns 0, -ENOMEM, or 1 if the branch does not fit the code, which ends the sequence.
 */
static int add_conditional(struct lbr_sequence *seq, const struct lbr_query *q,
			   struct lbr_edge edge)
{
	const struct lbr_insn *insn = insn_at(q->text, edge.from);
	const struct lbr_func *func;

	if (insn && insn->flow == LBR_FLOW_JCC && insn->target == edge.to)
		return lbr_array__push(&seq->edges, edge);
	if (insn && lbr_engine__uses_probes(q->engine) && !insn->target)
		return lbr_array__push(&seq->calls, edge);
	if (insn && insn->flow != LBR_FLOW_JCC && insn->flow != LBR_FLOW_NEXT)
		return 0;
	func = lbr_text__find(q->text, edge.from);
	seq->cut = func && (func->bytes || func->replaced_by) ? LBR_CUT_BROKEN : LBR_CUT_UNSAVED;
	return 1;
}

/*
 * For a branch stack with all kinds of branch. A detour through thunks or tracers becomes one
 * edge, from where it left the traced code to @back, where it came back. A call that just returns
 * from there gives no edge.
 */
static int add_any(struct lbr_sequence *seq, const struct lbr_query *q, struct lbr_edge edge,
		   u64 back)
{
	const struct lbr_insn *insn = insn_at(q->text, edge.from);

	if (is_skipped(role_at(q, edge.to))) {
		if (insn && insn->flow == LBR_FLOW_CALL && back - edge.from <= CALL_MAX_LEN)
			return 0;
		edge.to = back;
	}
	return lbr_array__push(&seq->edges, edge);
}

/*
 * An earlier snapshot ends by copying its call chain, with memcpy() and the like. Drop the oldest
 * edges if they are in such functions, since they may be the snapshot's and not the traced code's.
 */
static void drop_snapshot_tail(struct lbr_sequence *seq, const struct lbr_query *q)
{
	while (seq->edges.nr) {
		const struct lbr_func *func =
			lbr_text__find(q->text, seq->edges.at[seq->edges.nr - 1].from);

		if (!func || !lbr_role__may_end_snapshot(func->name))
			return;
		seq->edges.nr--;
	}
}

/* What lies before the oldest entry, as far as the recorder knew. */
static enum lbr_cut initial_cut(const struct lbr_snapshot *snap)
{
	if (snap->flags & LBR_SNAP_GAP)
		return LBR_CUT_GAP;
	if (snap->flags & LBR_SNAP_WHOLE)
		return LBR_CUT_NONE;
	if (snap->flags & LBR_SNAP_SHORT)
		return LBR_CUT_SHORT;
	return LBR_CUT_DEPTH;
}

/* Returns 0 or -ENOMEM. Call lbr_sequence__exit() either way. */
int lbr_sequence__init(struct lbr_sequence *seq, const struct lbr_query *q)
{
	const struct lbr_snapshot *snap = q->snap;
	bool traced = false;
	u64 back = 0;
	int err = 0;

	*seq = (struct lbr_sequence){
		.all_kinds = q->filter & PERF_SAMPLE_BRANCH_ANY,
		.cut = initial_cut(snap),
	};
	for (u32 i = lbr_snapshot__first_branch(snap); !err && i < snap->nr_branches; i++) {
		struct lbr_edge edge = { snap->branches[i].from, snap->branches[i].to, i, traced };
		enum lbr_role role = role_at(q, edge.from);

		if (lbr_engine__can_be_overwritten(q->engine) && lbr_role__disrupts(role)) {
			seq->cut = role == LBR_ROLE_SNAPSHOT ? LBR_CUT_TRACER :
							       classify_disruption(q, i);
			break;
		}
		if (is_skipped(role) && (seq->all_kinds || role != LBR_ROLE_UNKNOWN)) {
			traced |= role == LBR_ROLE_BPF || role == LBR_ROLE_TRACER ||
				  role == LBR_ROLE_UNGUARD;
			if (!is_skipped(role_at(q, edge.to)))
				back = edge.to;
			continue;
		}
		err = seq->all_kinds ? add_any(seq, q, edge, back) :
					 add_conditional(seq, q, edge);
		traced = false;
	}
	if (seq->cut == LBR_CUT_TRACER)
		drop_snapshot_tail(seq, q);
	return min(err, 0);
}

void lbr_sequence__exit(struct lbr_sequence *seq)
{
	lbr_array__free(&seq->edges);
	lbr_array__free(&seq->calls);
}

/* The graph of @func, or NULL if it is unseen code: it has no saved text, or lacks probes. */
struct lbr_cfg *lbr_query__visible(const struct lbr_query *query, struct lbr_func *func)
{
	if (!func || (lbr_engine__uses_probes(query->engine) && !func->probed))
		return NULL;
	return lbr_cfg__get(query->text, func);
}

/* Is @func in the snapshot's call chain? */
bool lbr_query__is_caller(const struct lbr_query *query, struct lbr_func *func)
{
	const struct lbr_cfg *cfg = lbr_cfg__get(query->text, func);

	for (u32 i = 0; func && i < query->snap->nr_chain; i++) {
		u64 call = query->snap->chain[i] - 1;

		if (cfg ? !!lbr_cfg__part(cfg, call) : lbr_func__has(func, call))
			return true;
	}
	return false;
}

/* The target of @call. For an indirect call, what probes saw; 0 if they saw none, or several. */
u64 lbr_sequence__target(const struct lbr_sequence *seq, const struct lbr_insn *call)
{
	u64 seen = 0;

	if (call->target)
		return call->target;
	lbr_array__for_each(&seq->calls, edge) {
		if (edge->from == call->addr && seen && seen != edge->to)
			return 0;
		if (edge->from == call->addr)
			seen = edge->to;
	}
	return seen;
}
