// SPDX-License-Identifier: GPL-2.0
/*
 * Runs a function down both branches of every conditional, as code/outcomes.c does, and gives up a
 * path as soon as it disagrees with the call record:
 *
 *	if (flags & ~VALID)		ruled out: lock_mount() was called after it
 *		return -EINVAL;
 *	mp = lock_mount(path);
 *	if (IS_ERR(mp))			ruled out if lock_mount()'s own calls only fit success
 *		return PTR_ERR(mp);
 *	if (!check_mnt(old))		possible
 *		goto out;
 *	if (!is_mounted(old))		ruled out: is_mounted() is traced, and was not called
 *		goto out;
 *
 * Where a call's result is used, the callee is fitted in turn, with the arguments that are known.
 * Whatever the call record leaves open is tried, so the true path is always among those found.
 */
#include <linux/kernel.h>
#include "lbrsnap/util/arch/x86/effects.h"
#include "lbrsnap/util/code/calls.h"
#include "lbrsnap/util/code/constprop.h"
#include "lbrsnap/util/errnos.h"
#include "lbrsnap/util/plan.h"
#include "own_calls.h"
#include "fit_state.h"
#include "util/debug.h"

/* Instructions, for one failure and for one activation. The first is about 0.2 s. */
#define MAX_STEPS	3000000
#define MAX_OWN_STEPS	400000
#define MAX_PENDING	8192
#define MAX_DEPTH	40
/* A loop's counter makes endless nodes. Past this many at one place, only the error is kept. */
#define MAX_VARIANTS	24
/* Above the stamps of a constant propagation. */
#define FIRST_STAMP	(1 << 26)

struct fit_walk {
	struct lbr_fitter	*f;
	struct lbr_fit		*fit;
	struct lbr_cfg		*cfg;
	struct lbr_own_calls	own;
	LBR_ARRAY(struct lbr_fit_state)	pending;
	LBR_ARRAY(struct { struct lbr_value value; u32 edge; }) returns;
	struct lbr_keymap	seen;		/* the numbers of the nodes */
	struct hashmap		nr_variants;	/* by instruction and number of calls made */
	struct lbr_key		key;
	u32			nr_steps;
	bool			gave_up;
};

static struct lbr_fit *fit_activation(struct lbr_fitter *f, const struct lbr_own_calls *own,
				      const struct lbr_emu *caller);

static bool may_be_goal(const struct lbr_fitter *f, const struct lbr_value *result)
{
	if (result->known)
		return lbr_value__is(result, f->error, min_t(u8, result->known, sizeof(s32)));
	return lbr_value__fact(result) != LBR_FACT_NO_ERROR;
}

static bool is_node(struct lbr_cfg *cfg, u32 idx)
{
	const struct lbr_insn *insn = &cfg->insns[idx];

	if (insn->flow == LBR_FLOW_NEXT)
		return lbr_op__is_select(lbr_cfg__op(cfg, idx));
	return insn->flow != LBR_FLOW_JMP && insn->flow != LBR_FLOW_STOP && !insn->hook;
}

/* Add @edge to the graph, and queue a copy of @state to run along it. */
static void add_edge(struct fit_walk *w, struct lbr_fit_edge edge,
		     const struct lbr_fit_state *state)
{
	struct lbr_fit_state *next =
		w->pending.nr < MAX_PENDING ? lbr_array__add(&w->pending) : NULL;

	edge.to = LBR_NO_INSN;
	if (!next || lbr_array__push(&w->fit->edges, edge)) {
		w->gave_up = true;
		return;
	}
	*next = *state;
	next->idx = edge.start;
	next->edge = w->fit->edges.nr - 1;
}

static void connect(struct lbr_fit *fit, u32 edge, u32 to)
{
	fit->edges.at[edge].to = to;
	fit->edges.at[edge].next_in = fit->nodes.at[to].first_in;
	fit->nodes.at[to].first_in = edge;
}

static void add_return(struct fit_walk *w, struct lbr_fit_edge edge,
		       const struct lbr_fit_state *state)
{
	struct lbr_value value = state->emu.regs[LBR_REG_RESULT];
	typeof(w->returns.at) added;

	if (!w->fit->is_partial && !lbr_fit_state__has_passed_breakpoints(state))
		return;
	added = lbr_array__add(&w->returns);
	edge.start = LBR_NO_INSN;
	edge.may_be_goal = may_be_goal(w->f, &value);
	edge.is_goal = edge.may_be_goal && value.known;
	if (!added || lbr_array__push(&w->fit->edges, edge)) {
		w->gave_up = true;
		return;
	}
	added->value = value;
	added->edge = w->fit->edges.nr - 1;
	connect(w->fit, added->edge, LBR_FIT_EXIT);
}

/* The snapshot in which an exit hook saw the entry @call fail, or NULL. */
static const struct lbr_snapshot *find_exit(const struct lbr_fitter *f, long call)
{
	for (u32 i = 0; i < f->delivery->nr_below; i++) {
		const struct lbr_snapshot *snap = &f->delivery->below[i];

		if (snap->span.end && snap->span.call == call && snap->flags & LBR_SNAP_FAILED)
			return snap;
	}
	return NULL;
}

/* Fill in what the call can have returned, and return how many results that is. */
static int find_results(struct fit_walk *w, u32 idx, const struct lbr_call_match *match,
			const struct lbr_fit *inner, struct lbr_result *results)
{
	const struct lbr_fitter *f = w->f;
	const struct lbr_snapshot *exit = find_exit(f, match->call);
	bool has_succeeded = match->callee && f->has_succeeded &&
			     f->has_succeeded(match->callee, f->arg);
	s32 error = exit ? exit->retval : lbr_cfg__sole_error(f->text, w->cfg, idx);
	const struct lbr_result unknown = { .value = lbr_value__unknown(0) };
	int nr = 0;

	if (exit || (error && !inner)) {
		*results = (struct lbr_result){ .value = lbr_value__constant(error, 0) };
		return 1;
	}
	for (int i = 0; i < (inner ? inner->nr_results : 1); i++) {
		struct lbr_result result = inner ? inner->results[i] : unknown;
		struct lbr_value *value = &result.value;
		bool is_errno = value->known >= sizeof(s32) && lbr_is_errno((s32)value->num);

		if (has_succeeded && (is_errno || lbr_value__fact(value) == LBR_FACT_ERROR))
			continue;
		if (has_succeeded && !value->known)
			lbr_value__set_fact(value, LBR_FACT_NO_ERROR);
		results[nr++] = result;
	}
	return nr;
}

/* Add an edge for each result of the call or tail jump of @node, if it stands for @match. */
static void follow_call(struct fit_walk *w, u32 node, const struct lbr_fit_state *state,
			const struct lbr_call_match *match, struct lbr_fit *inner, u32 penalty)
{
	struct lbr_fit_edge edge = {
		.from = node, .start = lbr_cfg__next(w->cfg, state->idx),
		.is_recorded = match->call >= 0, .inner = inner,
		.callee = match->callee ? match->callee->start : w->cfg->insns[state->idx].target,
	};
	bool is_used = lbr_cfg__uses_result(w->cfg, state->idx);
	struct lbr_result results[LBR_MAX_RESULTS] = {};
	struct lbr_fit_state after = *state;
	s32 stamp = ++w->f->stamp;
	int nr = 1;

	if (is_used)
		nr = find_results(w, state->idx, match, edge.inner, results);
	/* Helpers in assembly have results in other registers too, as __get_user_4() has. */
	if (edge.is_recorded)
		lbr_cfg__run_call(w->cfg, state->idx, &after.emu, stamp);
	else
		lbr_emu__call(&after.emu, stamp);
	lbr_fit_state__split_unknowns(&after, stamp);
	after.nr_made = match->nr_made;
	after.compare = LBR_NO_INSN;
	/* gcc may keep a value of its own in %rax across a callee that leaves it alone. */
	is_used &= !after.emu.regs[LBR_REG_RESULT].known;

	for (int i = 0; i < nr; i++) {
		struct lbr_value *result = &after.emu.regs[LBR_REG_RESULT];

		if (is_used) {
			*result = results[i].value;
			result->base = ++w->f->stamp;
			result->def = lbr_value__fact(result) ? result->def : result->base;
		}
		edge.penalty = penalty + match->is_unlikely + results[i].penalty;
		edge.may_be_goal = may_be_goal(w->f, result);
		edge.is_goal = edge.may_be_goal && result->known;
		if (w->cfg->insns[state->idx].flow == LBR_FLOW_TAIL)
			add_return(w, edge, &after);
		else
			add_edge(w, edge, &after);
	}
}

static struct lbr_fit *fit_callee(struct fit_walk *w, const struct lbr_fit_state *state,
				  const struct lbr_call_match *match,
				  const struct lbr_emu *args)
{
	if (!match->inner.activation.cfg || !lbr_cfg__uses_result(w->cfg, state->idx))
		return NULL;
	return fit_activation(w->f, &match->inner, args);
}

/* Does the callee of @match fit its calls in another match, or with other arguments? */
static bool fits_otherwise(struct fit_walk *w, const struct lbr_fit_state *state,
			   const struct lbr_call_matches *matches,
			   const struct lbr_call_match *match)
{
	struct lbr_emu blank;

	lbr_emu__init(&blank);
	lbr_array__for_each(&matches->all, other) {
		const struct lbr_fit *fit = fit_callee(w, state, other, &blank);

		if (other->call == match->call && fit && fit->nr_results)
			return true;
	}
	return false;
}

/*
 * Add the edges that leave a call. If no path through the callee fits, that rules out this path
 * too. But a callee that fits in no match and with no arguments has been misunderstood, and may
 * have returned anything, at a penalty. So may one whose calls are a guess.
 */
static void add_calls(struct fit_walk *w, u32 node, const struct lbr_fit_state *state)
{
	struct lbr_call_matches matches;

	w->gave_up |= lbr_own_calls__match(&w->own, state->idx, state->nr_made, &matches);
	lbr_array__for_each(&matches.all, match) {
		struct lbr_fit *inner = fit_callee(w, state, match, &state->emu);
		bool is_unknown = !inner || inner->gave_up;

		if (is_unknown || inner->nr_results)
			follow_call(w, node, state, match, is_unknown ? NULL : inner, 0);
		if (!is_unknown &&
		    (inner->is_guess ||
		     (!inner->nr_results && !fits_otherwise(w, state, &matches, match))))
			follow_call(w, node, state, match, NULL, 1);
	}
	lbr_array__free(&matches.all);
}

static void add_branches(struct fit_walk *w, u32 node, const struct lbr_fit_state *state)
{
	const struct lbr_insn *insn = &w->cfg->insns[state->idx];
	const struct lbr_op *op = lbr_cfg__op(w->cfg, state->idx);
	enum lbr_outcome settled = lbr_emu__test(&state->emu, op->cc);
	u32 next = lbr_cfg__next(w->cfg, state->idx);

	for (int is_true = 0; is_true < 2; is_true++) {
		struct lbr_fit_edge edge = { .from = node, .start = next };
		struct lbr_insn_inputs in;
		struct lbr_fit_state next_state;

		if (settled != LBR_UNKNOWN && settled != is_true)
			continue;
		next_state = *state;
		if (settled == LBR_UNKNOWN && state->compare != LBR_NO_INSN &&
		    op->cc != LBR_NO_CC &&
		    !lbr_emu__assume(&next_state.emu, lbr_cfg__op(w->cfg, state->compare), op->cc,
				     is_true))
			continue;
		if (!lbr_fit_state__pass_breakpoint(&next_state, is_true))
			continue;
		if (insn->flow == LBR_FLOW_JCC) {
			edge.taken = is_true;
			edge.start = is_true ? insn->jump : edge.start;
		} else {
			lbr_emu__run(&next_state.emu, op, ++w->f->stamp, is_true, &in);
			next_state.compare = LBR_NO_INSN;
		}
		add_edge(w, edge, &next_state);
	}
}

static void add_successors(struct fit_walk *w, u32 node, const struct lbr_fit_state *state)
{
	const struct lbr_insn *insn = &w->cfg->insns[state->idx];

	if (insn->flow == LBR_FLOW_JCC || insn->flow == LBR_FLOW_NEXT) {
		add_branches(w, node, state);
	} else if (insn->flow == LBR_FLOW_TABLE) {
		w->gave_up |= insn->is_unread_table;
		lbr_cfg__for_each_edge(w->cfg, state->idx, edge)
			add_edge(w, (struct lbr_fit_edge){ .from = node, .start = edge.to }, state);
	} else if (insn->flow == LBR_FLOW_RET) {
		if (lbr_own_calls__allow_return(&w->own, state->nr_made))
			add_return(w, (struct lbr_fit_edge){ .from = node }, state);
	} else {
		add_calls(w, node, state);
	}
}

static long look_up(struct fit_walk *w, const struct lbr_fit_state *state)
{
	lbr_fit_state__make_key(state, &w->key);
	return lbr_keymap__number(&w->seen, &w->key);
}

static void reach_node(struct fit_walk *w, struct lbr_fit_state *state)
{
	const struct lbr_fit_node node = { .idx = state->idx, .first_in = LBR_NO_EDGE };
	long place = (long)state->nr_made << 32 | state->idx, nr_variants = 0, number;

	lbr_fit_state__forget_dead(state);
	number = look_up(w, state);
	hashmap__find(&w->nr_variants, place, &nr_variants);
	if (number < 0 && nr_variants >= MAX_VARIANTS) {
		lbr_fit_state__widen(state);
		number = look_up(w, state);
	}
	if (number >= 0) {
		connect(w->fit, state->edge, number);
		return;
	}
	number = w->fit->nodes.nr;
	if (hashmap__set(&w->nr_variants, place, nr_variants + 1, NULL, NULL) ||
	    lbr_keymap__set_number(&w->seen, &w->key, number) ||
	    lbr_array__push(&w->fit->nodes, node)) {
		w->gave_up = true;
		return;
	}
	connect(w->fit, state->edge, number);
	add_successors(w, number, state);
}

static void run_edge(struct fit_walk *w, struct lbr_fit_state *state)
{
	while (state->idx != LBR_NO_INSN && !w->gave_up) {
		const struct lbr_insn *insn = &w->cfg->insns[state->idx];

		w->gave_up = ++w->nr_steps > MAX_OWN_STEPS || ++w->f->nr_steps > MAX_STEPS ||
			     insn->may_warn ||
			     (insn->fixup != LBR_NO_INSN && w->f->error == -EFAULT);
		if (is_node(w->cfg, state->idx)) {
			reach_node(w, state);
			return;
		}
		w->fit->edges.at[state->edge].penalty += insn->warns;
		if (insn->flow == LBR_FLOW_NEXT)
			lbr_fit_state__run_insn(state);
		if (insn->flow == LBR_FLOW_JMP)
			state->idx = insn->jump;
		else
			state->idx = lbr_cfg__next(w->cfg, state->idx);
	}
}

/* Give each node the path to it that has the least penalty. */
static void find_best_paths(struct lbr_fit *fit)
{
	for (size_t i = LBR_FIT_EXIT; i < fit->nodes.nr; i++)
		fit->nodes.at[i].penalty = UINT32_MAX;
	for (bool changed = true; changed;) {
		changed = false;
		lbr_array__for_each(&fit->edges, edge) {
			u32 before = fit->nodes.at[edge->from].penalty;

			if (edge->to == LBR_NO_INSN || before == UINT32_MAX ||
			    before + edge->penalty >= fit->nodes.at[edge->to].penalty)
				continue;
			fit->nodes.at[edge->to].penalty = before + edge->penalty;
			fit->nodes.at[edge->to].best_in = edge - fit->edges.at;
			changed = true;
		}
	}
}

static void add_result(struct lbr_fit *fit, struct lbr_value value, u32 penalty)
{
	struct lbr_result *result = fit->results;

	if (!value.known)
		value = (struct lbr_value){ .def = lbr_value__fact(&value) ? value.def : 0 };
	else
		value.base = value.def = 0;
	/* The last element is an unknown value, which stands for all that have no room. */
	while (result < fit->results + min(fit->nr_results, LBR_MAX_RESULTS - 1) &&
	       (result->value.known != value.known || result->value.num != value.num ||
		result->value.def != value.def))
		result++;
	if (result == fit->results + LBR_MAX_RESULTS - 1)
		value = (struct lbr_value){};
	if (result == fit->results + fit->nr_results)
		fit->results[fit->nr_results++] = (struct lbr_result){ value, penalty };
	result->penalty = min(result->penalty, penalty);
}

/*
 * Set up @state for the function's start, with the constants among the arguments in @caller. The
 * outermost function also gets the memory that they point to. A partial activation starts at its
 * oldest known call.
 */
static void enter(struct fit_walk *w, const struct lbr_emu *caller, struct lbr_fit_state *state)
{
	struct lbr_constprop prop = {};

	lbr_emu__init(&state->emu);
	if (w->fit->is_partial) {
		state->idx = lbr_own_calls__first_site(&w->own);
		if (state->idx != LBR_NO_INSN && !lbr_constprop__init(&prop, w->cfg) &&
		    lbr_constprop__state(&prop, state->idx, &state->emu))
			lbr_fit_state__widen(state);
		lbr_constprop__exit(&prop);
		return;
	}
	if (!w->f->depth) {
		state->emu = *caller;
		return;
	}
	for (int reg = 0; reg < LBR_NR_REGS; reg++) {
		if (LBR_ARGUMENTS & 1 << reg && caller->regs[reg].known)
			state->emu.regs[reg] = caller->regs[reg];
	}
}

static void walk_activation(struct fit_walk *w, const struct lbr_emu *caller)
{
	const struct lbr_fit_node end = { .idx = LBR_NO_INSN, .first_in = LBR_NO_EDGE };
	struct lbr_fit_state state = { .f = w->f, .cfg = w->cfg, .compare = LBR_NO_INSN };
	struct lbr_fit *fit = w->fit;

	enter(w, caller, &state);
	w->gave_up = lbr_array__push(&fit->nodes, end) || lbr_array__push(&fit->nodes, end);
	for (; state.nr_made <= lbr_own_calls__max_skipped(&w->own); state.nr_made++)
		add_edge(w, (struct lbr_fit_edge){ .from = LBR_FIT_ENTRY, .start = state.idx },
			 &state);
	w->f->depth++;
	while (w->pending.nr && !w->gave_up) {
		state = w->pending.at[--w->pending.nr];
		run_edge(w, &state);
	}
	w->f->depth--;
	if (w->gave_up)
		return;
	find_best_paths(fit);
	lbr_array__for_each(&w->returns, at) {
		const struct lbr_fit_edge *edge = &fit->edges.at[at->edge];

		add_result(fit, at->value, fit->nodes.at[edge->from].penalty + edge->penalty);
	}
}

static void make_key(const struct lbr_own_calls *own, const struct lbr_emu *caller,
		     struct lbr_key *key)
{
	const struct lbr_activation *a = &own->activation;

	lbr_key__add(key, (uintptr_t)a->cfg);
	lbr_key__add(key, (u64)a->first << 32 | a->end);
	lbr_key__add(key, a->untraced_depth << 2 | own->may_lack_jump << 1 | own->is_guess);
	lbr_key__add(key, a->returns_to);
	for (int reg = 0; reg < LBR_NR_REGS; reg++) {
		if (LBR_ARGUMENTS & 1 << reg && caller->regs[reg].known) {
			lbr_key__add(key, reg << 8 | caller->regs[reg].known);
			lbr_key__add(key, caller->regs[reg].num);
		}
	}
}

static struct lbr_fit *fit_anew(struct lbr_fitter *f, const struct lbr_own_calls *own,
				const struct lbr_emu *caller)
{
	struct fit_walk w = { .f = f, .cfg = own->activation.cfg, .own = *own };

	w.fit = zalloc(sizeof(*w.fit));
	if (!w.fit || lbr_array__push(&f->fits, w.fit)) {
		free(w.fit);
		return NULL;
	}
	w.fit->activation = own->activation;
	w.fit->is_partial = own->is_partial;
	lbr_keymap__init(&w.seen);
	lbr_hash__init(&w.nr_variants);
	w.gave_up = lbr_own_calls__init(&w.own);
	if (!w.gave_up)
		walk_activation(&w, caller);
	w.fit->is_guess = w.own.is_guess;
	w.fit->gave_up = w.gave_up;
	pr_debug3("%*s%s: %zu calls, %zu nodes, %d results%s\n", 2 * f->depth, "",
		  w.cfg->func->name, w.own.made.nr, w.fit->nodes.nr, w.fit->nr_results,
		  w.gave_up ? ", gave up" : "");
	lbr_own_calls__exit(&w.own);
	hashmap__clear(&w.nr_variants);
	lbr_keymap__exit(&w.seen);
	lbr_key__exit(&w.key);
	lbr_array__free(&w.pending);
	lbr_array__free(&w.returns);
	return w.fit;
}

/* The fit of an activation, from the cache if it is there. NULL if it is nested too deep. */
static struct lbr_fit *fit_activation(struct lbr_fitter *f, const struct lbr_own_calls *own,
				      const struct lbr_emu *caller)
{
	struct lbr_key key = {};
	struct lbr_fit *fit;

	if (f->depth == MAX_DEPTH)
		return NULL;
	make_key(own, caller, &key);
	fit = lbr_keymap__find(&f->known, &key);
	if (!fit) {
		fit = fit_anew(f, own, caller);
		if (!fit || lbr_keymap__set(&f->known, &key, fit))
			f->err = -ENOMEM;
	}
	lbr_key__exit(&key);
	return fit;
}

/*
 * Fit the activation @span, which began in the state @entry. NULL if no path fits. @f owns the
 * result.
 */
struct lbr_fit *lbr_fitter__fit(struct lbr_fitter *f, struct lbr_call_span span,
				const struct lbr_emu *entry)
{
	struct lbr_own_calls own;
	struct lbr_fit *fit;

	if (!lbr_own_calls__of_call(&own, f->text, &f->delivery->called, span))
		return NULL;
	fit = fit_activation(f, &own, entry);
	return fit && fit->nr_results ? fit : NULL;
}

void lbr_fitter__init(struct lbr_fitter *f)
{
	const struct lbr_piece *seen = lbr_saved__find(f->delivery, LBR_PIECE_BREAKPOINTS);

	if (seen) {
		f->breakpoints = (const void *)seen->data;
		f->nr_breakpoints = seen->size / sizeof(*f->breakpoints);
		f->nr_breakpoints = min_t(u32, f->nr_breakpoints, LBR_MAX_BREAKPOINTS);
	}
	f->stamp = FIRST_STAMP;
	lbr_keymap__init(&f->known);
}

/* Call lbr_fitter__free_paths() first. */
void lbr_fitter__exit(struct lbr_fitter *f)
{
	lbr_array__for_each(&f->fits, fit) {
		lbr_array__free(&(*fit)->nodes);
		lbr_array__free(&(*fit)->edges);
		free(*fit);
	}
	lbr_array__free(&f->fits);
	lbr_keymap__exit(&f->known);
}
