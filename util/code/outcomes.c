// SPDX-License-Identifier: GPL-2.0
/*
 * Explores every path through a function with the emulator, and reports how the paths end. Both
 * directions of a conditional are followed, unless known constants decide it. A node is a
 * conditional together with the constants that are known there, so one instruction can be several
 * nodes. That keeps apart the paths through a shared exit:
 *
 *	err = -EINVAL;
 *	if (a)			(if (a), err = -22) --true--> goal
 *		goto out;		| false
 *	err = -EPERM;			v
 *	if (b)			(if (b), err = -1)  --true--> another failure
 *		goto out;		| false
 *	err = 0;			v
 *	out: return err;	      other
 *
 * lbr_outcomes__from() wants only the ends, and stops once it has enough of them.
 * lbr_outcome_graph__init() also keeps the nodes and edges.
 *
 * Callers take an end other than the goal as proof that the goal can be avoided. So whatever the
 * walk cannot follow must be LBR_GIVES_UNKNOWN: a jump table that was not saved, a trap that may
 * be a WARN(), and a result that may be the goal's value itself, returned by a callee that was
 * passed it or loaded from memory that a callee could write. A path that ends in BUG() has no
 * outcome.
 */
#include <linux/kernel.h>
#include "lbrsnap/util/errnos.h"
#include "calls.h"
#include "outcomes.h"
#include "patterns.h"

/* Bounds of one query, about 10 ms and 2 MB. Past either, the answer is LBR_GIVES_UP. */
#define MAX_STEPS	200000
#define MAX_WORKLIST	2048
/*
 * A loop counter would make endless nodes. Past this many at one instruction, all constants but
 * the goal's value are forgotten.
 */
#define MAX_VARIANTS	4
/* Building a whole graph multiplies the three bounds above by this. */
#define GRAPH_FACTOR	10
/* In instructions: how soon after a select such as "sbb" its mask must have become the value. */
#define MAX_LOOKAHEAD	6

/* The def of an unknown value that may be a copy of the goal's value. */
#define DEF_MAYBE_GOAL	(LBR_WALK_STAMP - 2)
/* In holds_goal and holds_errno of struct lbr_outcome_node, the bit after the registers'. */
#define IN_MEMORY	(1U << LBR_NR_REGS)

struct work_item {
	struct lbr_emu	state;
	u32		idx;
	u32		edge;		/* the graph's edge that starts here */
};

struct outcome_walk {
	struct lbr_cfg			*cfg;
	const struct lbr_outcome_query	*q;
	struct lbr_outcome_graph	*graph;		/* or NULL */
	u32				factor;
	LBR_ARRAY(struct work_item)	worklist;
	struct lbr_keymap		seen;		/* the numbers of the nodes */
	struct lbr_key			key;
	u8				*nr_variants;	/* by instruction */
	bool				*is_resumed;	/* by instruction: see resume_after() */
	u32				steps;
	u64				outcomes;
	bool				in_memory;	/* a slot held the goal's value at first */
	/* The node at the end of the current edge, filled in while that edge runs. */
	struct lbr_outcome_node		next;
};

static bool is_goal(const struct outcome_walk *w, const struct lbr_value *value)
{
	return lbr_value__is(value, w->q->value, w->q->size);
}

static bool may_be_goal(const struct outcome_walk *w, const struct lbr_value *value)
{
	return value->def == DEF_MAYBE_GOAL || is_goal(w, value);
}

static bool is_errno(const struct lbr_value *value)
{
	return value->known >= sizeof(s32) && lbr_is_errno((s32)value->num);
}

/* The index of the instruction with this @def, or 0 if the value is older than the walk. */
static u32 insn_of_def(s32 def)
{
	return def > LBR_WALK_STAMP ? def - LBR_WALK_STAMP : 0;
}

/* What a function that ends in @state has left as its result. */
static struct lbr_value result_of(const struct lbr_outcome_query *q, const struct lbr_emu *state)
{
	if (!q->result_in.size)
		return state->regs[LBR_REG_RESULT];
	for (const struct lbr_slot *slot = state->slots; slot < state->slots + LBR_NR_SLOTS;
	     slot++) {
		if (slot->size && slot->base == q->result_in.base &&
		    slot->offset == q->result_in.offset)
			return slot->value;
	}
	return lbr_value__unknown(LBR_DEF_OLDER);
}

static u64 outcome_of_return(const struct outcome_walk *w, const struct lbr_emu *state)
{
	const struct lbr_value result = result_of(w->q, state);
	u64 outcome = result.def == w->q->follow ? LBR_GIVES_FOLLOWED : 0;

	if (w->q->end_at)
		return LBR_GIVES_OTHER;
	if (is_goal(w, &result))
		return outcome | LBR_GIVES_GOAL;
	if (is_errno(&result))
		return outcome | lbr_outcome__failure(-result.num);
	if (result.def == DEF_MAYBE_GOAL)
		return outcome | LBR_GIVES_UNKNOWN;
	if (!result.known)
		outcome |= LBR_GIVES_VARIABLE;
	if (result.def < LBR_WALK_STAMP)
		outcome |= LBR_GIVES_OLDER;
	return outcome | LBR_GIVES_OTHER;
}

/* Was the goal's value put into an argument of the call at @idx, and not just left there? */
static bool is_passed_goal(const struct outcome_walk *w, u32 idx, const struct lbr_emu *state)
{
	while (w->q->made && !lbr_cfg__starts_block(w->cfg, idx) &&
	       w->cfg->insns[--idx].flow == LBR_FLOW_NEXT) {
		const struct lbr_operand *to = &lbr_cfg__op(w->cfg, idx)->dst;

		if (to->kind == LBR_OPERAND_REG && (LBR_ARGUMENTS & 1 << to->reg) &&
		    may_be_goal(w, &state->regs[to->reg]))
			return true;
	}
	return false;
}

static void run_call(struct outcome_walk *w, u32 idx, struct lbr_emu *state)
{
	bool is_passed = is_passed_goal(w, idx, state);
	s32 error = lbr_cfg__sole_error(w->q->text, w->cfg, idx);

	lbr_cfg__run_call(w->cfg, idx, state, LBR_WALK_STAMP + idx);
	if (error)
		state->regs[LBR_REG_RESULT] = lbr_value__constant(error, LBR_WALK_STAMP + idx);
	else if (is_passed)
		state->regs[LBR_REG_RESULT] = lbr_value__unknown(DEF_MAYBE_GOAL);
}

/*
 * After an instruction or call, a slot that held the goal's value in @before may or may not have
 * been overwritten. Keep it as DEF_MAYBE_GOAL, so that returning it does not count as avoiding the
 * goal. If the emulator has reused the slot, the value is lost and the outcome is unknown.
 */
static void mark_clobbered_slots(struct outcome_walk *w, const struct lbr_slot *before,
				 struct lbr_emu *state)
{
	for (struct lbr_slot *slot = state->slots; slot < state->slots + LBR_NR_SLOTS;
	     slot++, before++) {
		if (!before->size || !may_be_goal(w, &before->value))
			continue;
		if (slot->size && !slot->overwritten &&
		    (slot->base != before->base || slot->offset != before->offset))
			w->outcomes |= LBR_GIVES_UNKNOWN;
		if (!slot->size || slot->overwritten) {
			*slot = *before;
			slot->value = lbr_value__unknown(DEF_MAYBE_GOAL);
		}
	}
}

static void note_for_graph(struct outcome_walk *w, u32 idx, const struct lbr_insn_inputs *in)
{
	const struct lbr_op *op = lbr_cfg__op(w->cfg, idx);
	u32 def_insn = insn_of_def(in->values[0]);

	w->next.follows_load |= lbr_op__moves_constant(op) && (u32)op->src.num == (u32)w->q->value;
	if (!lbr_op__only_compares(op))
		return;
	w->next.tests_result = op->dst.size == sizeof(int) && def_insn &&
			       w->cfg->insns[def_insn].flow == LBR_FLOW_CALL;
	w->next.tests_argument = lbr_op__tests_pointer(op) &&
				 lbr_def__register(in->values[0]) != LBR_NO_REG;
}

/* Run a call or a plain instruction. @force is the outcome of a select. */
static void run_insn(struct outcome_walk *w, u32 idx, struct lbr_emu *state, enum lbr_outcome force)
{
	struct lbr_slot before[LBR_NR_SLOTS];
	struct lbr_insn_inputs in;

	if (w->in_memory)
		memcpy(before, state->slots, sizeof(before));
	if (w->cfg->insns[idx].flow != LBR_FLOW_NEXT) {
		run_call(w, idx, state);
	} else {
		lbr_emu__run(state, lbr_cfg__op(w->cfg, idx), LBR_WALK_STAMP + idx, force, &in);
		if (w->graph)
			note_for_graph(w, idx, &in);
	}
	if (w->in_memory)
		mark_clobbered_slots(w, before, state);
}

/* Queue @idx to be run with @state. In a graph, also add an edge out of the newest node. */
static void add_edge(struct outcome_walk *w, u32 idx, s8 taken, const struct lbr_emu *state)
{
	struct lbr_outcome_graph *graph = w->graph;
	struct lbr_outcome_edge edge = { .to = LBR_NO_INSN, .taken = taken };
	struct work_item *next = NULL;

	if (idx == LBR_NO_INSN)
		return;
	if (w->worklist.nr < MAX_WORKLIST * w->factor)
		next = lbr_array__add(&w->worklist);
	if (graph)
		edge.from = graph->nodes.nr - 1;
	if (!next || (graph && lbr_array__push(&graph->edges, edge))) {
		w->outcomes |= LBR_GIVES_UP;
		return;
	}
	next->state = *state;
	next->idx = idx;
	if (graph) {
		next->edge = graph->edges.nr - 1;
		graph->nodes.at[edge.from].nr_edges++;
	}
}

/* The direction of the conditional or select at @idx, if constants or the query's holds fix it. */
static enum lbr_outcome known_direction(struct outcome_walk *w, u32 idx,
					const struct lbr_emu *state)
{
	enum lbr_outcome by_flags = lbr_emu__test(state, lbr_cfg__op(w->cfg, idx)->cc);
	u8 *hold = w->q->holds ? &w->q->holds[idx] : NULL;

	if (!hold || !*hold)
		return by_flags;
	*hold |= LBR_HOLD_REACHED;
	if (by_flags != LBR_UNKNOWN)
		return by_flags;
	return *hold & LBR_HOLD_TRUE ? LBR_TRUE : LBR_FALSE;
}

static void add_cases(struct outcome_walk *w, u32 idx, const struct lbr_emu *state)
{
	lbr_cfg__for_each_edge(w->cfg, idx, edge) {
		/* Of an unread table's possible targets, only an orphan is surely a case. */
		if (edge.kind != LBR_EDGE_UNREAD_TABLE || lbr_cfg__is_orphan(w->cfg, edge.to))
			add_edge(w, edge.to, -1, state);
		if (edge.kind == LBR_EDGE_UNREAD_TABLE)
			w->outcomes |= LBR_GIVES_UNKNOWN;
	}
}

static void add_successors(struct outcome_walk *w, u32 idx, const struct lbr_emu *state)
{
	const struct lbr_insn *insn = &w->cfg->insns[idx];
	enum lbr_outcome direction = known_direction(w, idx, state);
	/* A forward jump tends to lead to an error exit, so queue it last to run it first. */
	bool is_true_last = insn->flow == LBR_FLOW_JCC && insn->jump > idx &&
			    (w->q->enough & LBR_GIVES_FAILURE);

	if (insn->flow == LBR_FLOW_TABLE) {
		add_cases(w, idx, state);
		return;
	}
	for (int i = 0; i < 2; i++) {
		bool is_true = i == is_true_last;
		struct lbr_emu after;

		if (direction != LBR_UNKNOWN && direction != is_true)
			continue;
		if (insn->flow == LBR_FLOW_JCC) {
			add_edge(w, is_true ? insn->jump : lbr_cfg__next(w->cfg, idx), is_true,
				 state);
			continue;
		}
		after = *state;
		run_insn(w, idx, &after, is_true);
		add_edge(w, lbr_cfg__next(w->cfg, idx), -1, &after);
	}
}

/* Note in @node which registers and slots hold an errno, and which hold the goal's value. */
static void note_constants(const struct outcome_walk *w, const struct lbr_emu *state,
			   struct lbr_outcome_node *node)
{
	for (int i = LBR_NR_REGS + LBR_NR_SLOTS - 1; i >= 0; i--) {
		const struct lbr_value *value = lbr_emu__value_at(state, i);
		u32 bit = i < LBR_NR_REGS ? 1U << i : IN_MEMORY;

		if (value && is_errno(value))
			node->holds_errno |= bit;
		if (value && is_goal(w, value)) {
			node->holds_goal |= bit;
			node->goal_loader = insn_of_def(value->def);
		}
	}
}

/* Build w->key for @idx in @state. Returns the number of the node with that key, or -1. */
static long look_up(struct outcome_walk *w, u32 idx, const struct lbr_emu *state)
{
	lbr_emu__make_key(state, idx, w->q->made ? DEF_MAYBE_GOAL : w->q->follow, &w->key);
	/* The same value from another instruction belongs to another check. */
	lbr_key__add(&w->key, w->next.goal_loader);
	return lbr_keymap__number(&w->seen, &w->key);
}

/* Find or add the node for @idx in @state. Returns its number, or LBR_NO_INSN if the path ends. */
static u32 reach_node(struct outcome_walk *w, u32 idx, struct lbr_emu *state)
{
	struct lbr_outcome_graph *graph = w->graph;
	long number = graph ? graph->nodes.nr : 0, known;

	if (w->q->follow != LBR_DEF_NONE && !lbr_emu__holds(state, w->q->follow))
		return LBR_NO_INSN;
	if (graph)
		note_constants(w, state, &w->next);
	known = look_up(w, idx, state);
	if (known < 0 && w->nr_variants[idx] == MAX_VARIANTS * w->factor) {
		lbr_emu__keep_only(state, w->q->value);
		known = look_up(w, idx, state);
	}
	if (known >= 0)
		return known;
	w->nr_variants[idx] += w->nr_variants[idx] < MAX_VARIANTS * w->factor;
	w->next.idx = idx;
	w->next.compare = insn_of_def(state->flags_def) ?: LBR_NO_INSN;
	w->next.first_edge = graph ? graph->edges.nr : 0;
	if (lbr_keymap__set_number(&w->seen, &w->key, number) ||
	    (graph && lbr_array__push(&graph->nodes, w->next))) {
		w->outcomes |= LBR_GIVES_UP;
		return LBR_NO_INSN;
	}
	add_successors(w, idx, state);
	return number;
}

/* Does one outcome of the select at @idx become the value, as in "sbb %eax,%eax; and $-22,%eax"? */
static bool selects_goal(const struct outcome_walk *w, u32 idx, const struct lbr_emu *state)
{
	for (int outcome = LBR_FALSE; outcome <= LBR_TRUE; outcome++) {
		struct lbr_emu after = *state;
		struct lbr_insn_inputs in;

		for (u32 at = idx; at != LBR_NO_INSN && at < idx + MAX_LOOKAHEAD &&
		     w->cfg->insns[at].flow == LBR_FLOW_NEXT; at = lbr_cfg__next(w->cfg, at)) {
			const struct lbr_op *op = lbr_cfg__op(w->cfg, at);

			lbr_emu__run(&after, op, LBR_WALK_STAMP + at,
				     at == idx ? outcome : LBR_UNKNOWN, &in);
			if (at == idx && !in.select)
				return false;
			if (lbr_op__is_arithmetic(op) && lbr_op__writes_dst(op) &&
			    op->dst.kind == LBR_OPERAND_REG && is_goal(w, &after.regs[op->dst.reg]))
				return true;
		}
	}
	return false;
}

static bool is_node(const struct outcome_walk *w, u32 idx, const struct lbr_emu *state)
{
	const struct lbr_op *op = lbr_cfg__op(w->cfg, idx);
	u8 flow = w->cfg->insns[idx].flow;

	if (flow != LBR_FLOW_NEXT)
		return flow == LBR_FLOW_JCC || flow == LBR_FLOW_TABLE;
	return lbr_op__picks_operand(op) ||
	       (w->graph && lbr_op__may_select(op) && selects_goal(w, idx, state));
}

static bool dereferences_followed(const struct outcome_walk *w, const struct lbr_emu *state,
				  const struct lbr_op *op, const struct lbr_operand *operand)
{
	return operand->kind == LBR_OPERAND_MEM && operand->reg != LBR_NO_REG &&
	       !lbr_op__takes_address(op) && !lbr_op__does_nothing(op) &&
	       state->regs[operand->reg].def == w->q->follow;
}

/* Run an instruction that is not a node. Returns the next, or LBR_NO_INSN and any @outcome. */
static u32 advance(struct outcome_walk *w, u32 idx, struct lbr_emu *state, u64 *outcome)
{
	const struct lbr_insn *insn = &w->cfg->insns[idx];
	const struct lbr_op *op = lbr_cfg__op(w->cfg, idx);

	if (insn->flow == LBR_FLOW_JMP)
		return insn->jump;
	/* A value that is dereferenced is a pointer, so on this path it was no error. */
	if (insn->flow == LBR_FLOW_NEXT &&
	    (dereferences_followed(w, state, op, &op->src) ||
	     dereferences_followed(w, state, op, &op->dst)))
		return LBR_NO_INSN;
	if (insn->flow != LBR_FLOW_RET && insn->flow != LBR_FLOW_STOP && !insn->hook)
		run_insn(w, idx, state, LBR_UNKNOWN);
	if (insn->flow == LBR_FLOW_RET || insn->flow == LBR_FLOW_TAIL)
		*outcome = outcome_of_return(w, state);
	else if (insn->may_warn)
		*outcome = LBR_GIVES_UNKNOWN;
	return lbr_cfg__next(w->cfg, idx);
}

static void finish_edge(struct outcome_walk *w, const struct work_item *at, u32 to, u64 outcome)
{
	struct lbr_outcome_edge *edge = &w->graph->edges.at[at->edge];

	edge->to = to;
	edge->outcomes = outcome;
	edge->loads_goal = w->next.follows_load;
	edge->keeps_goal = (outcome & LBR_GIVES_GOAL) && !edge->loads_goal;
	if ((outcome & LBR_GIVES_GOAL) && w->q->reg != LBR_NO_REG)
		edge->loader = insn_of_def(at->state.regs[w->q->reg].def);
	if (to != LBR_NO_INSN) {
		w->graph->nodes.at[to].follows_load |= w->next.follows_load;
		w->graph->nodes.at[to].tests_result |= w->next.tests_result;
		w->graph->nodes.at[to].tests_argument |= w->next.tests_argument;
	}
}

/*
 * A call that ended an edge may be in a loop, and pass the goal's value only on a later round:
 *
 *	while (!(err = walk(s)))
 *		s = next();
 *
 * So go on after such a call, once. The new edge is marked is_resumed.
 */
static void resume_after(struct outcome_walk *w, u32 call, struct lbr_emu *state)
{
	struct lbr_outcome_edge edge = { .to = LBR_NO_INSN, .taken = -1, .is_resumed = true };
	struct work_item next = { .idx = lbr_cfg__next(w->cfg, call), .edge = w->graph->edges.nr };

	if (w->cfg->insns[call].flow != LBR_FLOW_CALL || next.idx == LBR_NO_INSN ||
	    w->is_resumed[call])
		return;
	w->is_resumed[call] = true;
	run_call(w, call, state);
	next.state = *state;
	if (lbr_array__push(&w->graph->edges, edge) || lbr_array__push(&w->worklist, next))
		w->outcomes |= LBR_GIVES_UP;
}

/* Run from @at up to the next node, or to the end of the path. */
static void run_edge(struct outcome_walk *w, struct work_item *at)
{
	u32 idx = at->idx, to = LBR_NO_INSN;
	u64 outcome = 0;

	w->next = (struct lbr_outcome_node){};
	while (idx != LBR_NO_INSN && !outcome) {
		if (idx == w->q->watch && w->graph)
			w->graph->edges.at[at->edge].meets_watch = true;
		else if (idx == w->q->watch)
			w->outcomes |= LBR_GIVES_WATCHED;
		if (++w->steps > MAX_STEPS * w->factor)
			outcome = LBR_GIVES_UP;
		else if (w->q->end_at)
			outcome = w->q->end_at(w->q, idx, &at->state);
		if (outcome)
			break;
		if (is_node(w, idx, &at->state)) {
			to = reach_node(w, idx, &at->state);
			break;
		}
		idx = advance(w, idx, &at->state, &outcome);
	}
	w->outcomes |= outcome;
	if (w->graph)
		finish_edge(w, at, to, outcome);
	if (w->graph && w->q->end_at && idx != LBR_NO_INSN && (outcome & ~LBR_GIVES_NO_ANSWER) &&
	    lbr_cfg__reaches(w->cfg, lbr_cfg__next(w->cfg, idx), idx))
		resume_after(w, idx, &at->state);
}

static u64 walk_from(struct outcome_walk *w, u32 idx, const struct lbr_emu *state)
{
	w->nr_variants = calloc(w->cfg->nr, sizeof(*w->nr_variants));
	w->is_resumed = w->graph ? calloc(w->cfg->nr, sizeof(*w->is_resumed)) : NULL;
	if (!w->nr_variants || (w->graph && !w->is_resumed))
		w->outcomes = LBR_GIVES_UP;
	for (int i = 0; w->q->made && i < LBR_NR_SLOTS; i++)
		w->in_memory |= state->slots[i].size && may_be_goal(w, &state->slots[i].value);
	lbr_keymap__init(&w->seen);
	add_edge(w, idx, -1, state);
	while (w->worklist.nr && !(w->outcomes & (w->q->enough | LBR_GIVES_UP))) {
		struct work_item at = w->worklist.at[--w->worklist.nr];

		run_edge(w, &at);
	}
	lbr_keymap__exit(&w->seen);
	lbr_key__exit(&w->key);
	lbr_array__free(&w->worklist);
	free(w->nr_variants);
	free(w->is_resumed);
	return w->outcomes;
}

/* The LBR_GIVES_* mask of all paths from @idx in @state. 0 if @idx is LBR_NO_INSN. */
u64 lbr_outcomes__from(struct lbr_cfg *cfg, u32 idx, const struct lbr_emu *state,
		       const struct lbr_outcome_query *query)
{
	struct outcome_walk w = { .cfg = cfg, .q = query, .factor = 1 };

	return walk_from(&w, idx, state) & ~LBR_FAILURE_BITS;
}

/*
 * Build the whole graph from the function's entry, and return the outcomes of all its paths. Only
 * the edges that end a path have their outcomes set; check_edges.c propagates them. The graph is
 * incomplete if the result has LBR_GIVES_UP. Call lbr_outcome_graph__exit() either way.
 */
u64 lbr_outcome_graph__init(struct lbr_outcome_graph *graph, struct lbr_cfg *cfg,
			    const struct lbr_outcome_query *query)
{
	struct outcome_walk w = { .cfg = cfg, .q = query, .graph = graph, .factor = GRAPH_FACTOR };
	struct lbr_emu entry;

	*graph = (struct lbr_outcome_graph){};
	lbr_emu__init(&entry);
	return lbr_array__add(&graph->nodes) ? walk_from(&w, 0, &entry) : LBR_GIVES_UP;
}

void lbr_outcome_graph__exit(struct lbr_outcome_graph *graph)
{
	lbr_array__free(&graph->nodes);
	lbr_array__free(&graph->edges);
}
