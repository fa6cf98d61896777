// SPDX-License-Identifier: GPL-2.0
#include <linux/time64.h>
#include "lbrsnap/util/explain/chain/drop.h"
#include "plans.h"

/* Failures that are closer together than this are one burst, which a probe would come after. */
#define RECURS_AFTER	(100 * NSEC_PER_MSEC)
/* Each probe disturbs other calls for a moment, so a run asks for no more than this many. */
#define MAX_WATCHES	64
#define MAX_DROP_PLANS	256

void lbr_plans__init(struct lbr_plans *plans)
{
	mutex_init(&plans->lock);
}

void lbr_plans__exit(struct lbr_plans *plans)
{
	lbr_array__free(&plans->watches);
	lbr_array__free(&plans->drops);
	mutex_destroy(&plans->lock);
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

static int ask_for_branches(struct lbr_plans *plans, const struct lbr_explanation *expl,
			    const struct lbr_snapshot *snap)
{
	struct lbr_plan plan = { .period = snap->time - expl->example.time };
	int err;

	if (plans->drops.nr == MAX_DROP_PLANS)
		return 0;
	err = lbr_drop__plan(&plan, &expl->input->recording.text, &expl->example, &expl->verdict);
	if (err || !plan.callers.nr)
		return err;
	mutex_lock(&plans->lock);
	err = lbr_array__push(&plans->drops, plan);
	mutex_unlock(&plans->lock);
	return err;
}

/* @snap has just been counted for that path of that cause. Each path is asked about once. */
int lbr_plans__note(struct lbr_plans *plans, struct lbr_cause *cause, struct lbr_path_count *path,
		    const struct lbr_snapshot *snap)
{
	const struct lbr_explanation *expl = path->expl;
	const struct lbr_meta *meta = &expl->input->recording.meta;
	bool settles = snap->target->channel == LBR_CHANNEL_DROP &&
		       lbr_engine__uses_probes(meta->engine);

	if (path->has_recurred || snap->time < expl->example.time + RECURS_AFTER)
		return 0;
	path->has_recurred = true;
	if (expl->placed.kind != LBR_EXACT)
		return settles ? ask_for_branches(plans, expl, snap) : 0;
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

bool lbr_plans__take_drop(struct lbr_plans *plans, struct lbr_plan *plan)
{
	bool any;

	mutex_lock(&plans->lock);
	any = plans->nr_drops_taken < plans->drops.nr;
	if (any)
		*plan = plans->drops.at[plans->nr_drops_taken++];
	mutex_unlock(&plans->lock);
	return any;
}

static void add_function(struct lbr_addresses *all, const struct lbr_func *func)
{
	if (func)
		lbr_addresses__add(all, func->start);
}

/* The path's own functions, from the check's outwards. An inner one may have no trampoline. */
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

/* An exact check still leaves a helper to look into, if that one's branches are not known. */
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

/* From where the main cause's check may be, up through the calls that led there. */
bool lbr_report__plan_rerun(const struct lbr_report *report, struct lbr_plan *plan)
{
	const struct lbr_failure *failure = lbr_main_cause__best(report);
	const struct lbr_explanation *expl;
	const struct lbr_snapshot *origin;
	const struct lbr_text *text;

	*plan = (struct lbr_plan){};
	if (!failure)
		return false;
	expl = failure->expl;
	origin = expl->chain.origin;
	text = &expl->input->recording.text;
	if (expl->placed.kind == LBR_EXACT && !plan_helper(expl, plan))
		return false;
	if (expl->verdict.plan.callers.nr)
		*plan = expl->verdict.plan;
	else if (expl->placed.kind != LBR_EXACT && expl->verdict.unseen)
		add_function(&plan->callers, lbr_text__callee(text, expl->verdict.unseen));
	if (expl->verdict.headline.cfg && !expl->verdict.plan.callers.nr)
		add_function(&plan->callers, expl->verdict.headline.cfg->func);
	if (origin->target->hook == LBR_HOOK_EXIT)
		add_function(&plan->callers, lbr_text__find(text, origin->target->addr));
	for (u32 i = expl->verdict.first_frame; i < origin->nr_chain; i++)
		add_function(&plan->callers, lbr_text__owner(text, origin->chain[i] - 1));
	/* The newest entries are mostly clean-up. */
	for (u32 i = origin->nr_branches; i--;) {
		const struct lbr_func *func = lbr_text__owner(text, origin->branches[i].from);

		if (func && func->role == LBR_ROLE_PLAIN)
			add_function(&plan->nearby, func);
	}
	return plan->callers.nr;
}

/* False unless a probe at the main cause's check would find values that it lacks. */
bool lbr_report__plan_watch(const struct lbr_report *report, struct lbr_watch *watch)
{
	const struct lbr_failure *failure = lbr_main_cause__best(report);

	return failure && lbr_expl__plan_watch(failure->expl, &failure->snapshot, watch);
}
