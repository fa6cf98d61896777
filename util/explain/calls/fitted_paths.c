// SPDX-License-Identifier: GPL-2.0
/*
 * The ways that fit are too many to judge each, but the decider goes back from the return and
 * stops at the check. So all the ways that end alike from there on have one verdict. This takes
 * one way to each return, has it blamed as any recorded path is, and then tries every other way
 * into the part after its check. Where the blame falls on a call, the callee's accounts follow.
 */
#include <linux/bitmap.h>
#include <linux/kernel.h>
#include "lbrsnap/util/explain/verdict/blame.h"
#include "fitted_paths.h"

/* Of one activation. Each takes a replay and a few return analyses. */
#define MAX_WITNESSES	160
/* For one failure, in all witnesses together. That takes up to 0.4 s. */
#define MAX_STEPS	60000

struct leg {
	u32	edge;
	s32	step;	/* of its node */
};

/* One way through the activation. */
struct witness {
	LBR_ARRAY(struct leg) legs;
	struct lbr_path	path;
	u32		oddities;
	s32		oldest;		/* step on which its verdict depends */
};

struct search {
	struct lbr_fitter	*f;
	struct lbr_fit		*fit;
	struct lbr_fitted_paths	*accounts;
	struct lbr_findings	findings;
	unsigned long		*is_tried;	/* by edge */
	int			nr_witnesses;
	int			err;
};

static void add_step(struct search *s, struct lbr_path *path, struct lbr_step step)
{
	s->err = s->err ?: lbr_array__push(&path->steps, step);
}

static void add_leg(struct search *s, struct witness *w, struct leg *leg)
{
	const struct lbr_fit *fit = s->fit;
	const struct lbr_fit_edge *edge = &fit->edges.at[leg->edge];
	struct lbr_cfg *cfg = fit->activation.cfg;
	u32 idx = fit->nodes.at[edge->from].idx;

	leg->step = (s32)w->path.steps.nr - (idx == LBR_NO_INSN);
	w->oddities += edge->oddities;
	if (idx != LBR_NO_INSN)
		add_step(s, &w->path, (struct lbr_step){
			.cfg = cfg, .idx = idx, .branch = -1, .taken = edge->taken,
			.callee = edge->callee,
			.opaque = cfg->insns[idx].flow == LBR_FLOW_CALL ||
				  cfg->insns[idx].flow == LBR_FLOW_TAIL,
		});
	for (idx = edge->start; !s->err && idx != fit->nodes.at[edge->to].idx;) {
		add_step(s, &w->path, (struct lbr_step){ .cfg = cfg, .idx = idx, .branch = -1 });
		idx = cfg->insns[idx].flow == LBR_FLOW_JMP ? cfg->insns[idx].jump :
							     lbr_cfg__next(cfg, idx);
	}
}

/* The likeliest way to @edge, that edge, and then @nr_rest legs of another witness. */
static void build(struct search *s, struct witness *w, u32 edge, const struct leg *rest,
		  size_t nr_rest)
{
	const struct lbr_fit *fit = s->fit;

	for (size_t i = nr_rest; !s->err && i--;)
		s->err = lbr_array__push(&w->legs, rest[i]);
	while (!s->err) {
		s->err = lbr_array__push(&w->legs, (struct leg){ .edge = edge });
		if (fit->edges.at[edge].from == LBR_FIT_ENTRY)
			break;
		edge = fit->nodes.at[fit->edges.at[edge].from].best_in;
	}
	for (size_t i = 0; !s->err && i < w->legs.nr / 2; i++) {
		struct leg first = w->legs.at[i];

		w->legs.at[i] = w->legs.at[w->legs.nr - 1 - i];
		w->legs.at[w->legs.nr - 1 - i] = first;
	}
	lbr_array__for_each(&w->legs, leg)
		add_leg(s, w, leg);
	if (!s->err)
		w->path.steps.at->gap = fit->is_late;
}

static bool is_same_account(const struct lbr_fitted_path *a, const struct lbr_fitted_path *b)
{
	return a->site.cfg == b->site.cfg && a->site.idx == b->site.idx &&
	       a->confidence.route == b->confidence.route;
}

/* One for a site is enough, but it has the doubts of all. NULL unless it needs a path. */
static struct lbr_fitted_path *add_account(struct search *s, const struct lbr_fitted_path *new)
{
	struct lbr_fitted_path *added;

	lbr_array__for_each(&s->accounts->all, known) {
		struct lbr_confidence both = known->confidence;

		if (!is_same_account(known, new))
			continue;
		both.doubts |= new->confidence.doubts;
		both.is_proven &= new->confidence.is_proven;
		known->confidence = both;
		if ((lbr_compare(known->oddities, new->oddities) ?:
		     lbr_compare(known->is_rival, new->is_rival)) <= 0)
			return NULL;
		lbr_array__free(&known->path.steps);
		*known = *new;
		known->confidence = both;
		return known;
	}
	added = lbr_array__add(&s->accounts->all);
	if (added)
		*added = *new;
	else
		s->err = -ENOMEM;
	return added;
}

/* Copy @outer, with @inner in place of the unseen call at step @call if there is one. */
static void splice(struct search *s, struct lbr_path *to, const struct lbr_path *outer, s32 call,
		   const struct lbr_path *inner)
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

static void add_finding(struct search *s, const struct lbr_finding *found, u32 oddities,
			bool is_rival)
{
	const struct lbr_fitted_path account = {
		.confidence = found->confidence, .site = found->site, .step = found->step,
		.oddities = oddities, .is_rival = is_rival,
	};
	struct lbr_fitted_path *added = add_account(s, &account);

	if (added)
		splice(s, &added->path, found->path, LBR_NO_STEP, NULL);
}

/* The step on which a finding depends. That no check was found depends on all. */
static s32 oldest_step(const struct lbr_finding *found)
{
	if (found->confidence.doubts & LBR_DOUBT_NO_FIT)
		return found->made;
	if (found->step < 0 || found->confidence.doubts & LBR_DOUBT_UNCONDITIONAL)
		return LBR_NO_STEP;
	return found->step;
}

/* The findings on @path that are believed. Free them. */
static void blame(struct search *s, const struct lbr_path *path, struct lbr_findings *found)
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
static const struct lbr_fit_edge *blamed_call(const struct search *s, const struct witness *w,
					      const struct lbr_finding *found)
{
	lbr_array__for_each(&w->legs, leg) {
		if (found->site.is_call && !found->confidence.route && leg->step == found->step)
			return &s->fit->edges.at[leg->edge];
	}
	return NULL;
}

static void add_inner(struct search *s, struct witness *w, const struct lbr_finding *found,
		      const struct lbr_fit_edge *edge);

/*
 * The callee always fails, or only hands back what it was given. So its caller has the check, or
 * an earlier callee has, as lookup_last() does here:
 *
 *	while (!(err = link_path_walk(s, nd)) && (s = lookup_last(nd)) != NULL)
 *		;
 */
static void blame_both(struct search *s, struct witness *w, s32 call,
		       const struct lbr_fitted_path *inner, u32 oddities)
{
	s32 len = inner->path.steps.nr;
	struct lbr_findings findings;
	struct lbr_path path = {};

	splice(s, &path, &w->path, call, &inner->path);
	blame(s, &path, &findings);
	lbr_array__for_each(&findings.all, found) {
		/* Up to @call, the steps are those of the witness. */
		const struct lbr_fit_edge *earlier =
			found->step < call ? blamed_call(s, w, found) : NULL;
		s32 step = oldest_step(found);

		w->oldest = min(w->oldest, step > call ? max(call, step - len) : step);
		if (found->confidence.doubts & LBR_DOUBT_NO_FIT)
			continue;
		if (earlier && earlier->may_be_goal && earlier->inner)
			add_inner(s, w, found, earlier);
		else
			add_finding(s, found, oddities, found != findings.all.at);
	}
	lbr_array__free(&findings.all);
	lbr_array__free(&path.steps);
}

static void add_inner(struct search *s, struct witness *w, const struct lbr_finding *found,
		      const struct lbr_fit_edge *edge)
{
	const struct lbr_fitted_paths *inner = lbr_fit__paths(edge->inner, s->f);

	if (!inner) {
		s->err = -ENOMEM;
		return;
	}
	s->accounts->is_cut_short |= inner->is_cut_short;
	lbr_array__for_each(&inner->all, below) {
		struct lbr_fitted_path account = *below, *added;

		/* The edge has the oddities of the callee's likeliest way already. */
		account.oddities = max(w->oddities, w->oddities - edge->oddities + below->oddities);
		if (!below->confidence.route && !below->site.is_call &&
		    below->confidence.doubts & (LBR_DOUBT_UNCONDITIONAL | LBR_DOUBT_FROM_MEMORY)) {
			blame_both(s, w, found->step, below, account.oddities);
			continue;
		}
		if (edge->inner->is_guess)
			account.confidence.doubts |= LBR_DOUBT_UNSURE_CHAIN;
		account.path = (struct lbr_path){};
		account.step += below->step < 0 ? 0 : found->step + 1;
		added = add_account(s, &account);
		if (added)
			splice(s, &added->path, &w->path, found->step, &below->path);
	}
}

/*
 * The callee did not return the error. As in "return capable(cap) - 1;", that may have been
 * computed from the answer, without a jump. Or gcc has kept it in a register that the callee
 * leaves alone.
 */
static void add_computed(struct search *s, const struct witness *w, struct lbr_finding found)
{
	bool is_goal = s->fit->edges.at[w->legs.at[w->legs.nr - 1].edge].is_goal;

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
	add_finding(s, &found, w->oddities, false);
}

static void judge(struct search *s, struct witness *w)
{
	struct lbr_findings findings;
	bool is_passed_on = false;

	blame(s, &w->path, &findings);
	w->oldest = w->path.steps.nr;
	lbr_array__for_each(&findings.all, found) {
		const struct lbr_fit_edge *call = blamed_call(s, w, found);

		w->oldest = min(w->oldest, oldest_step(found));
		if (found->confidence.doubts & LBR_DOUBT_NO_FIT)
			continue;
		/* A test of a callee's error, or an override that did not help, comes second. */
		if (!call)
			add_finding(s, found, w->oddities + is_passed_on, found != findings.all.at);
		else if (!call->may_be_goal)
			add_computed(s, w, *found);
		else if (call->inner)
			add_inner(s, w, found, call);
		else
			add_finding(s, found, w->oddities, false);
		is_passed_on |= call && call->is_goal && call->inner;
	}
	lbr_array__free(&findings.all);
}

static void explore(struct search *s, u32 edge, const struct leg *rest, size_t nr_rest)
{
	const struct lbr_fit *fit = s->fit;
	struct witness w = {};

	if (s->err || __test_and_set_bit(edge, s->is_tried))
		return;
	/* The first way through a callee is always judged, so that the search gets to a check. */
	if (++s->nr_witnesses > (s->f->nr_blamed_steps < MAX_STEPS ? MAX_WITNESSES : 1)) {
		s->accounts->is_cut_short = true;
		return;
	}
	build(s, &w, edge, rest, nr_rest);
	if (!s->err)
		judge(s, &w);
	/* The other ways into each node that comes after the check, but for those of @rest. */
	for (size_t i = w.legs.nr - nr_rest; !s->err && i-- > 1 && w.legs.at[i].step > w.oldest;) {
		u32 node = fit->edges.at[w.legs.at[i].edge].from;

		__set_bit(w.legs.at[i - 1].edge, s->is_tried);
		for (u32 in = fit->nodes.at[node].first_in; in != LBR_NO_EDGE;
		     in = fit->edges.at[in].next_in)
			explore(s, in, w.legs.at + i, w.legs.nr - i);
	}
	lbr_array__free(&w.legs);
	lbr_array__free(&w.path.steps);
}

/* Those that are known to give the error, or else those that only may. */
static void explore_returns(struct search *s, bool is_goal)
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

/* NULL if there is no memory. */
const struct lbr_fitted_paths *lbr_fit__paths(struct lbr_fit *fit, struct lbr_fitter *f)
{
	struct search s = { .f = f, .fit = fit, .findings.text = f->text };

	if (fit->accounts)
		return fit->accounts;
	s.accounts = fit->accounts = zalloc(sizeof(*fit->accounts));
	s.is_tried = bitmap_zalloc(fit->edges.nr);
	s.err = s.accounts && s.is_tried ? 0 : -ENOMEM;
	/* A result that is unknown has many ways to it, which would leave no witness for these. */
	explore_returns(&s, true);
	explore_returns(&s, false);
	bitmap_free(s.is_tried);
	lbr_findings__exit(&s.findings);
	return s.err ? NULL : s.accounts;
}

void lbr_fitter__free_paths(struct lbr_fitter *f)
{
	lbr_array__for_each(&f->fits, fit) {
		struct lbr_fitted_paths *accounts = (*fit)->accounts;

		if (!accounts)
			continue;
		lbr_array__for_each(&accounts->all, account)
			lbr_array__free(&account->path.steps);
		lbr_array__free(&accounts->all);
		zfree(&(*fit)->accounts);
	}
}
