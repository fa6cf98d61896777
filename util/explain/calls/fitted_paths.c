// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the checks in the graph of a fit. Its paths are too many to judge each. But decider.c goes
 * back from the return and stops at the check, so all the paths that are the same from there on
 * have one verdict.
 *
 * So this takes one path to each return as a trial, and has blame.c judge it like a path from a
 * branch stack. It then makes a new trial for every other edge that joins the trial after its
 * check. Where the error came out of a call, the callee's fitted paths are spliced in.
 */
#include <linux/bitmap.h>
#include <linux/kernel.h>
#include "lbrsnap/util/explain/verdict/blame.h"
#include "fitted_paths.h"

/* Trials of one activation. Each takes a replay and a few analyses of outcomes. */
#define MAX_TRIALS	160
/* Steps of all the trials for one failure. They take up to 0.4 s. */
#define MAX_STEPS	60000

struct trial_edge {
	u32	edge;
	s32	step;	/* of the node that it leaves */
};

/* One path from the entry of the activation to a return. */
struct trial {
	LBR_ARRAY(struct trial_edge) edges;
	struct lbr_path	path;
	u32		penalty;
	s32		oldest;		/* the oldest step on which its findings depend */
};

struct trial_search {
	struct lbr_fitter	*f;
	struct lbr_fit		*fit;
	struct lbr_fitted_paths	*paths;
	struct lbr_findings	findings;
	unsigned long		*is_tried;	/* by edge */
	int			nr_trials;
	int			err;
};

static void add_step(struct trial_search *s, struct lbr_path *path, struct lbr_step step)
{
	s->err = s->err ?: lbr_array__push(&path->steps, step);
}

static void add_steps(struct trial_search *s, struct trial *t, struct trial_edge *at)
{
	const struct lbr_fit *fit = s->fit;
	const struct lbr_fit_edge *edge = &fit->edges.at[at->edge];
	struct lbr_cfg *cfg = fit->activation.cfg;
	u32 idx = fit->nodes.at[edge->from].idx;

	at->step = (s32)t->path.steps.nr - (idx == LBR_NO_INSN);
	t->penalty += edge->penalty;
	if (idx != LBR_NO_INSN)
		add_step(s, &t->path, (struct lbr_step){
			.cfg = cfg, .idx = idx, .branch = -1, .taken = edge->taken,
			.callee = edge->callee,
			.opaque = cfg->insns[idx].flow == LBR_FLOW_CALL ||
				  cfg->insns[idx].flow == LBR_FLOW_TAIL,
		});
	for (idx = edge->start; !s->err && idx != fit->nodes.at[edge->to].idx;) {
		add_step(s, &t->path, (struct lbr_step){ .cfg = cfg, .idx = idx, .branch = -1 });
		idx = cfg->insns[idx].flow == LBR_FLOW_JMP ? cfg->insns[idx].jump :
							     lbr_cfg__next(cfg, idx);
	}
}

/* Make @t of the likeliest path to @edge, that edge, and then @nr_rest edges of another trial. */
static void build(struct trial_search *s, struct trial *t, u32 edge, const struct trial_edge *rest,
		  size_t nr_rest)
{
	const struct lbr_fit *fit = s->fit;

	for (size_t i = nr_rest; !s->err && i--;)
		s->err = lbr_array__push(&t->edges, rest[i]);
	while (!s->err) {
		s->err = lbr_array__push(&t->edges, (struct trial_edge){ .edge = edge });
		if (fit->edges.at[edge].from == LBR_FIT_ENTRY)
			break;
		edge = fit->nodes.at[fit->edges.at[edge].from].best_in;
	}
	for (size_t i = 0; !s->err && i < t->edges.nr / 2; i++) {
		struct trial_edge first = t->edges.at[i];

		t->edges.at[i] = t->edges.at[t->edges.nr - 1 - i];
		t->edges.at[t->edges.nr - 1 - i] = first;
	}
	lbr_array__for_each(&t->edges, at)
		add_steps(s, t, at);
	if (!s->err)
		t->path.steps.at->gap = fit->is_partial;
}

static bool is_same_site(const struct lbr_fitted_path *a, const struct lbr_fitted_path *b)
{
	return a->site.cfg == b->site.cfg && a->site.idx == b->site.idx &&
	       a->confidence.route == b->confidence.route;
}

/*
 * Each site keeps only its best path, with the doubts of all. Returns the element whose steps the
 * caller must fill in, or NULL if a path that is as good is there already.
 */
static struct lbr_fitted_path *add_fitted(struct trial_search *s, const struct lbr_fitted_path *new)
{
	struct lbr_fitted_path *added;

	lbr_array__for_each(&s->paths->all, known) {
		struct lbr_confidence both = known->confidence;

		if (!is_same_site(known, new))
			continue;
		both.doubts |= new->confidence.doubts;
		both.is_proven &= new->confidence.is_proven;
		known->confidence = both;
		if ((lbr_compare(known->penalty, new->penalty) ?:
		     lbr_compare(known->is_suspect, new->is_suspect)) <= 0)
			return NULL;
		lbr_array__free(&known->path.steps);
		*known = *new;
		known->confidence = both;
		return known;
	}
	added = lbr_array__add(&s->paths->all);
	if (added)
		*added = *new;
	else
		s->err = -ENOMEM;
	return added;
}

/* Copy @outer. Unless @call is LBR_NO_STEP, insert @inner after the opaque call there. */
static void splice_path(struct trial_search *s, struct lbr_path *to, const struct lbr_path *outer,
			s32 call, const struct lbr_path *inner)
{
	for (s32 i = 0; i < (s32)outer->steps.nr; i++) {
		struct lbr_step step = outer->steps.at[i];
		bool is_call = lbr_step__insn(&step)->flow == LBR_FLOW_CALL;

		step.opaque &= i != call;
		add_step(s, to, step);
		for (size_t k = 0; i == call && k < inner->steps.nr; k++) {
			step = inner->steps.at[k];
			step.depth += is_call;
			add_step(s, to, step);
		}
	}
}

static void add_finding(struct trial_search *s, const struct lbr_finding *found, u32 penalty,
			bool is_suspect)
{
	const struct lbr_fitted_path fitted = {
		.confidence = found->confidence, .site = found->site, .step = found->step,
		.penalty = penalty, .is_suspect = is_suspect,
	};
	struct lbr_fitted_path *added = add_fitted(s, &fitted);

	if (added)
		splice_path(s, &added->path, found->path, LBR_NO_STEP, NULL);
}

/* The oldest step on which @found depends. If it has no check, it depends on all. */
static s32 oldest_step(const struct lbr_finding *found)
{
	if (found->confidence.doubts & LBR_DOUBT_NO_FIT)
		return found->made;
	if (found->step < 0 || found->confidence.doubts & LBR_DOUBT_UNCONDITIONAL)
		return LBR_NO_STEP;
	return found->step;
}

/* Fill in the findings on @path that have the least penalty. The caller frees @found->all. */
static void blame(struct trial_search *s, const struct lbr_path *path, struct lbr_findings *found)
{
	const struct lbr_finding *best;
	size_t nr = 0;
	u32 least;

	s->f->nr_blamed_steps += path->steps.nr;
	*found = s->findings;
	s->err = s->err ?: lbr_path__blame(path, s->f->error, sizeof(s32), found);
	s->findings.props = found->props;
	best = lbr_findings__best(found);
	least = best ? best->penalty : 0;
	lbr_array__for_each(&found->all, one) {
		if (one->penalty == least)
			found->all.at[nr++] = *one;
	}
	found->all.nr = nr;
}

/* The edge that leaves the call which @found blames, or NULL if it blames none. */
static const struct lbr_fit_edge *blamed_call(const struct trial_search *s, const struct trial *t,
					      const struct lbr_finding *found)
{
	lbr_array__for_each(&t->edges, at) {
		if (found->site.is_call && !found->confidence.route && at->step == found->step)
			return &s->fit->edges.at[at->edge];
	}
	return NULL;
}

static void add_inner(struct trial_search *s, struct trial *t, const struct lbr_finding *found,
		      const struct lbr_fit_edge *edge);

/*
 * The callee always fails, or only hands back what it was given. So blame the caller's path with
 * the callee's spliced in. The check is in the caller, or in an earlier callee, as in lookup_last()
 * here:
 *
 *	while (!(err = link_path_walk(s, nd)) && (s = lookup_last(nd)) != NULL)
 *		;
 */
static void blame_both(struct trial_search *s, struct trial *t, s32 call,
		       const struct lbr_fitted_path *inner, u32 penalty)
{
	s32 len = inner->path.steps.nr;
	struct lbr_findings findings;
	struct lbr_path path = {};

	splice_path(s, &path, &t->path, call, &inner->path);
	blame(s, &path, &findings);
	lbr_array__for_each(&findings.all, found) {
		/* Up to @call, the steps are those of the trial. */
		const struct lbr_fit_edge *earlier =
			found->step < call ? blamed_call(s, t, found) : NULL;
		s32 step = oldest_step(found);

		t->oldest = min(t->oldest, step > call ? max(call, step - len) : step);
		if (found->confidence.doubts & LBR_DOUBT_NO_FIT)
			continue;
		if (earlier && earlier->may_be_goal && earlier->inner)
			add_inner(s, t, found, earlier);
		else
			add_finding(s, found, penalty, found != findings.all.at);
	}
	lbr_array__free(&findings.all);
	lbr_array__free(&path.steps);
}

static void add_inner(struct trial_search *s, struct trial *t, const struct lbr_finding *found,
		      const struct lbr_fit_edge *edge)
{
	const struct lbr_fitted_paths *inner = lbr_fit__paths(edge->inner, s->f);

	if (!inner) {
		s->err = -ENOMEM;
		return;
	}
	s->paths->is_cut_short |= inner->is_cut_short;
	lbr_array__for_each(&inner->all, deeper) {
		struct lbr_fitted_path fitted = *deeper, *added;

		/* The edge already has the penalty of the callee's likeliest path. */
		fitted.penalty = max(t->penalty, t->penalty - edge->penalty + deeper->penalty);
		if (!deeper->confidence.route && !deeper->site.is_call &&
		    deeper->confidence.doubts & (LBR_DOUBT_UNCONDITIONAL | LBR_DOUBT_FROM_MEMORY)) {
			blame_both(s, t, found->step, deeper, fitted.penalty);
			continue;
		}
		if (edge->inner->is_guess)
			fitted.confidence.doubts |= LBR_DOUBT_UNSURE_CHAIN;
		fitted.path = (struct lbr_path){};
		fitted.step += deeper->step < 0 ? 0 : found->step + 1;
		added = add_fitted(s, &fitted);
		if (added)
			splice_path(s, &added->path, &t->path, found->step, &deeper->path);
	}
}

/*
 * @found blames a call that did not return the error. Either the error was computed from its result
 * without a jump, as in "return capable(cap) - 1;", or gcc has kept the error in a register that
 * the callee leaves alone.
 */
static void add_computed(struct trial_search *s, const struct trial *t, struct lbr_finding found)
{
	bool is_goal = s->fit->edges.at[t->edges.at[t->edges.nr - 1].edge].is_goal;

	if (is_goal && found.is_constant)
		return;
	if (is_goal) {
		found.confidence = (struct lbr_confidence){
			.route = LBR_ROUTE_CALLS,
			.is_proven = true,
		};
	} else {
		found.confidence = (struct lbr_confidence){ .doubts = LBR_DOUBT_UNLISTED };
		found.site = (struct lbr_site){};
	}
	add_finding(s, &found, t->penalty, false);
}

static void judge(struct trial_search *s, struct trial *t)
{
	struct lbr_findings findings;
	bool is_passed_on = false;

	blame(s, &t->path, &findings);
	t->oldest = t->path.steps.nr;
	lbr_array__for_each(&findings.all, found) {
		const struct lbr_fit_edge *call = blamed_call(s, t, found);

		t->oldest = min(t->oldest, oldest_step(found));
		if (found->confidence.doubts & LBR_DOUBT_NO_FIT)
			continue;
		/* A check that only follows a callee's error ranks behind the callee's own. */
		if (!call)
			add_finding(s, found, t->penalty + is_passed_on, found != findings.all.at);
		else if (!call->may_be_goal)
			add_computed(s, t, *found);
		else if (call->inner)
			add_inner(s, t, found, call);
		else
			add_finding(s, found, t->penalty, false);
		is_passed_on |= call && call->is_goal && call->inner;
	}
	lbr_array__free(&findings.all);
}

static void explore(struct trial_search *s, u32 edge, const struct trial_edge *rest, size_t nr_rest)
{
	const struct lbr_fit *fit = s->fit;
	struct trial t = {};

	if (s->err || __test_and_set_bit(edge, s->is_tried))
		return;
	/* The first trial of a callee is always judged, so that the search gets to a check. */
	if (++s->nr_trials > (s->f->nr_blamed_steps < MAX_STEPS ? MAX_TRIALS : 1)) {
		s->paths->is_cut_short = true;
		return;
	}
	build(s, &t, edge, rest, nr_rest);
	if (!s->err)
		judge(s, &t);
	/* Try the other edges into each node after the check. Those of @rest have been tried. */
	for (size_t i = t.edges.nr - nr_rest; !s->err && i-- > 1 &&
	     t.edges.at[i].step > t.oldest;) {
		u32 node = fit->edges.at[t.edges.at[i].edge].from;

		__set_bit(t.edges.at[i - 1].edge, s->is_tried);
		for (u32 in = fit->nodes.at[node].first_in; in != LBR_NO_EDGE;
		     in = fit->edges.at[in].next_in)
			explore(s, in, t.edges.at + i, t.edges.nr - i);
	}
	lbr_array__free(&t.edges);
	lbr_array__free(&t.path.steps);
}

/* Explore the returns that are known to give the error if @is_goal, else those that only may. */
static void explore_returns(struct trial_search *s, bool is_goal)
{
	const struct lbr_fit *fit = s->fit;

	for (u32 in = fit->nodes.at[LBR_FIT_EXIT].first_in; !s->err && in != LBR_NO_EDGE;
	     in = fit->edges.at[in].next_in) {
		if (!fit->edges.at[in].may_be_goal || fit->edges.at[in].is_goal != is_goal)
			continue;
		/* Another return may give back another variable. */
		bitmap_zero(s->is_tried, fit->edges.nr);
		explore(s, in, NULL, 0);
	}
}

/* The fitted paths of @fit, which keeps them for later calls. NULL if there is no memory. */
const struct lbr_fitted_paths *lbr_fit__paths(struct lbr_fit *fit, struct lbr_fitter *f)
{
	struct trial_search s = { .f = f, .fit = fit, .findings.text = f->text };

	if (fit->paths)
		return fit->paths;
	s.paths = fit->paths = zalloc(sizeof(*fit->paths));
	s.is_tried = bitmap_zalloc(fit->edges.nr);
	s.err = s.paths && s.is_tried ? 0 : -ENOMEM;
	/* Known results first: an unknown one has many paths, which would use up the trials. */
	explore_returns(&s, true);
	explore_returns(&s, false);
	bitmap_free(s.is_tried);
	lbr_findings__exit(&s.findings);
	return s.err ? NULL : s.paths;
}

void lbr_fitter__free_paths(struct lbr_fitter *f)
{
	lbr_array__for_each(&f->fits, fit) {
		struct lbr_fitted_paths *paths = (*fit)->paths;

		if (!paths)
			continue;
		lbr_array__for_each(&paths->all, fitted)
			lbr_array__free(&fitted->path.steps);
		lbr_array__free(&paths->all);
		zfree(&(*fit)->paths);
	}
}
