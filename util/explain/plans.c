// SPDX-License-Identifier: GPL-2.0
/* Chooses the functions and the checks to probe, from what a verdict leaves open. */
#include <linux/time64.h>
#include "lbrsnap/util/explain/chain/drop.h"
#include "plans.h"

/* Failures closer together than this are one burst, which would be over before a probe is set. */
#define RECURS_AFTER	(100 * NSEC_PER_MSEC)
/* Each probe disturbs other calls for a moment, so a run asks for no more than this many. */
#define MAX_WATCHES	64
#define MAX_PLANS	256
#define MAX_QUESTIONS	16
/* For one failure of a service: a call record, and then probes that go ever deeper. */
#define MAX_ATTEMPTS	4

void lbr_plans__init(struct lbr_plans *plans)
{
	mutex_init(&plans->lock);
}

void lbr_plans__exit(struct lbr_plans *plans)
{
	lbr_array__free(&plans->watches);
	lbr_array__free(&plans->probes);
	lbr_array__free(&plans->questions);
	mutex_destroy(&plans->lock);
}

static void add_function(struct lbr_addresses *all, const struct lbr_func *func)
{
	if (func)
		lbr_addresses__add(all, func->start);
}

/*
 * Adds the function of the path's @step and its callers on the path, innermost first. The inner
 * ones may have no BPF trampoline of their own.
 */
static void add_path_to(struct lbr_plan *plan, const struct lbr_path *path, s32 step)
{
	int depth = step < 0 ? 0 : path->steps.at[step].depth + 1;

	for (size_t i = max(step, 0); depth && i < path->steps.nr; i++) {
		if (path->steps.at[i].depth >= depth)
			continue;
		depth = path->steps.at[i].depth;
		add_function(&plan->callees, path->steps.at[i].cfg->func);
	}
}

/* Plans probes in the helper that an exact check tests, if its branches were not recorded. */
static bool plan_helper(const struct lbr_explanation *expl, struct lbr_plan *plan)
{
	struct lbr_checks checks;

	lbr_expl__checks(expl, &checks);
	if (!checks.unseen)
		return false;
	add_function(&plan->callees, checks.unseen);
	add_path_to(plan, &expl->verdict.path, checks.at[checks.nr - 1].step);
	return true;
}

static void add_all(struct lbr_addresses *to, const struct lbr_addresses *from)
{
	for (int i = 0; i < from->nr; i++)
		lbr_addresses__add(to, from->at[i]);
}

/* Plans probes from where the check may be, up through its callers. False if none would help. */
static bool plan_probes(const struct lbr_explanation *expl, struct lbr_plan *plan)
{
	const struct lbr_snapshot *origin = expl->chain.origin;
	const struct lbr_text *text = &expl->input->recording.text;
	const struct lbr_verdict *verdict = &expl->verdict;

	*plan = (struct lbr_plan){};
	if (expl->placed.kind == LBR_EXACT && !plan_helper(expl, plan))
		return false;
	if (verdict->plan.callers.nr) {
		plan->callers = verdict->plan.callers;
		add_all(&plan->callees, &verdict->plan.callees);
	} else {
		if (expl->placed.kind != LBR_EXACT && verdict->unseen)
			add_function(&plan->callers, lbr_text__callee(text, verdict->unseen));
		if (verdict->headline.cfg)
			add_function(&plan->callers, verdict->headline.cfg->func);
	}
	if (expl->placed.kind != LBR_EXACT)
		plan->breakpoints = verdict->plan.breakpoints;
	if (origin->target->hook == LBR_HOOK_EXIT)
		add_function(&plan->callers, lbr_text__find(text, origin->target->addr));
	for (u32 i = verdict->first_frame; i < origin->nr_chain; i++)
		add_function(&plan->callers, lbr_text__owner(text, origin->chain[i] - 1));
	/* Oldest first: the newest entries are mostly the clean-up after the failure. */
	for (u32 i = origin->nr_branches; i--;) {
		const struct lbr_func *func = lbr_text__owner(text, origin->branches[i].from);

		if (func && func->role == LBR_ROLE_PLAIN)
			add_function(&plan->nearby, func);
	}
	return plan->callers.nr;
}

static int ask_for_values(struct lbr_plans *plans, const struct lbr_explanation *expl,
			  const struct lbr_snapshot *snap)
{
	struct lbr_watch watch;
	int err;

	if (plans->watches.nr == MAX_WATCHES || !lbr_expl__plan_watch(expl, snap, &watch))
		return 0;
	mutex_lock(&plans->lock);
	err = lbr_array__push(&plans->watches, watch);
	mutex_unlock(&plans->lock);
	return err;
}

static int ask(struct lbr_plans *plans, const struct lbr_plan *plan)
{
	int err = 0;

	mutex_lock(&plans->lock);
	if (plans->probes.nr < MAX_PLANS)
		err = lbr_array__push(&plans->probes, *plan);
	mutex_unlock(&plans->lock);
	return err;
}

static int ask_about_drop(struct lbr_plans *plans, const struct lbr_explanation *expl,
			  const struct lbr_snapshot *snap)
{
	struct lbr_plan plan = { .period = snap->time - expl->example.time };
	int err = lbr_drop__plan(&plan, &expl->input->recording.text, &expl->example,
				 &expl->verdict);

	return err || !plan.callers.nr ? err : ask(plans, &plan);
}

static struct lbr_open_question *find_question(struct lbr_plans *plans,
					       const struct lbr_snapshot *snap)
{
	lbr_array__for_each(&plans->questions, question) {
		if (question->target == snap->target && question->retval == snap->retval)
			return question;
	}
	return NULL;
}

/* NULL if there are MAX_QUESTIONS already. */
static struct lbr_open_question *add_question(struct lbr_plans *plans,
					      const struct lbr_snapshot *first)
{
	struct lbr_open_question *question =
		plans->questions.nr < MAX_QUESTIONS ? lbr_array__add(&plans->questions) : NULL;

	if (question)
		*question = (struct lbr_open_question){
			.target = first->target, .retval = first->retval, .seen_at = first->time,
		};
	return question;
}

/* Once no question waits for its probes any more, tell the recorder to remove them all. */
static int settle(struct lbr_plans *plans, struct lbr_open_question *question)
{
	question->is_settled = true;
	lbr_array__for_each(&plans->questions, other) {
		if (other->nr_plans && !other->is_settled)
			return 0;
	}
	return ask(plans, &(struct lbr_plan){ .is_settled = true });
}

/* When a failure that has been shown recurs, ask first for a call record and then for probes. */
static int narrow_down(struct lbr_plans *plans, const struct lbr_cause *cause,
		       struct lbr_path_count *path, const struct lbr_snapshot *snap)
{
	struct lbr_open_question *question = find_question(plans, snap);
	const struct lbr_explanation *expl = path->expl;
	bool has_more = snap->called.nr || lbr_snapshot__has_probed_below(snap);
	struct lbr_plan plan;
	u64 period;

	if (expl->placed.kind == LBR_EXACT)
		return question && has_more && !question->is_settled ? settle(plans, question) : 0;
	if (!question && cause->was_shown)
		question = add_question(plans, &expl->example);
	if (!question || question->is_settled)
		return 0;
	period = snap->time - question->seen_at;
	if (question->nr_plans ? !has_more : period < RECURS_AFTER)
		return 0;
	if (path->was_planned || question->nr_plans == MAX_ATTEMPTS || !plan_probes(expl, &plan))
		return 0;
	path->was_planned = true;
	question->nr_plans++;
	question->period = question->period ?: period;
	plan.period = question->period;
	plan.wants_calls = !has_more;
	return ask(plans, &plan);
}

/* Call it after @snap has been counted for @path of @cause. Asks at most once for each path. */
int lbr_plans__note(struct lbr_plans *plans, struct lbr_cause *cause, struct lbr_path_count *path,
		    const struct lbr_snapshot *snap)
{
	const struct lbr_explanation *expl = path->expl;
	const struct lbr_meta *meta = &expl->input->recording.meta;
	bool is_probed_drop = snap->target->channel == LBR_CHANNEL_DROP &&
		       lbr_engine__uses_probes(meta->engine);
	int err = 0;

	if (meta->has_routine && !meta->has_command && lbr_expl__failed(expl))
		err = narrow_down(plans, cause, path, snap);
	if (err || path->has_recurred || snap->time < expl->example.time + RECURS_AFTER)
		return err;
	path->has_recurred = true;
	if (expl->placed.kind != LBR_EXACT)
		return is_probed_drop ? ask_about_drop(plans, expl, snap) : 0;
	if (meta->has_evidence || cause->was_watched)
		return 0;
	cause->was_watched = true;
	return ask_for_values(plans, expl, snap);
}

bool lbr_plans__take_watch(struct lbr_plans *plans, struct lbr_watch *watch)
{
	bool any;

	mutex_lock(&plans->lock);
	any = plans->nr_watches_taken < plans->watches.nr;
	if (any)
		*watch = plans->watches.at[plans->nr_watches_taken++];
	mutex_unlock(&plans->lock);
	return any;
}

bool lbr_plans__take(struct lbr_plans *plans, struct lbr_plan *plan)
{
	bool any;

	mutex_lock(&plans->lock);
	any = plans->nr_probes_taken < plans->probes.nr;
	if (any)
		*plan = plans->probes.at[plans->nr_probes_taken++];
	mutex_unlock(&plans->lock);
	return any;
}

/* Plans the probes of a rerun, for the main cause. False if none would help. */
bool lbr_report__plan_rerun(const struct lbr_report *report, struct lbr_plan *plan)
{
	const struct lbr_failure *failure = lbr_main_cause__best(report);

	return failure && plan_probes(failure->expl, plan);
}

/* False unless a probe at the main cause's check, or at the likeliest, would find new values. */
bool lbr_report__plan_watch(const struct lbr_report *report, struct lbr_watch *watch)
{
	const struct lbr_failure *failure = lbr_main_cause__best(report);

	return failure && (lbr_expl__plan_watch(failure->expl, &failure->snapshot, watch) ||
			   lbr_expl__guess_watch(failure->expl, &failure->snapshot, watch));
}
