// SPDX-License-Identifier: GPL-2.0
/*
 * Builds a verdict on why a call was reached, and not why a value was returned. Each path that fits
 * the branch stack is replayed, and reach_call.c then adds the sites that may have decided, and its
 * doubts. Where a site only tested a callee's result, blame.c looks for the check in that callee.
 */
#include "lbrsnap/util/errnos.h"
#include "lbrsnap/util/explain/verdict/blame.h"
#include "lbrsnap/util/code/patterns.h"
#include "call_verdict.h"

/* Add a candidate; the first becomes the headline. @step is its step, or LBR_NO_STEP. */
void lbr_call_verdict__add_site(struct lbr_call_verdict *cv, const struct lbr_site *site, s32 step)
{
	struct lbr_verdict *v = cv->verdict;

	if (!v->candidates.nr) {
		v->headline = *site;
		v->step = step;
		v->from_code = step == LBR_NO_STEP;
		cv->headline_path = cv->replay.path;
	}
	if (lbr_verdict__add(v, site))
		cv->err = -ENOMEM;
}

/* Add the select or jump table at step @i as a candidate. */
void lbr_call_verdict__add_jump(struct lbr_call_verdict *cv, s32 i)
{
	const struct lbr_step *step = lbr_call_verdict__step(cv, i);
	struct lbr_site site = { .cfg = step->cfg, .idx = step->idx, .taken = -1 };
	s32 compare = cv->replay.log[i].in.flags;

	for (s32 input = compare; input >= 0 && site.nr_inputs < 2;
	     input = cv->replay.log[input].in.values[0])
		site.inputs[site.nr_inputs++] = lbr_replay__address(&cv->replay, input);
	lbr_call_verdict__add_site(cv, &site, i);
}

/*
 * If @def ran under a call from the frame of @step, the first step of that callee. Else
 * LBR_NO_STEP.
 */
s32 lbr_call_verdict__callee_frame(const struct lbr_call_verdict *cv, s32 step, s32 def)
{
	const struct lbr_logged *log = cv->replay.log;
	s32 frame = def < 0 ? LBR_NO_STEP : log[def].frame;

	while (frame != LBR_NO_STEP && log[frame].call != LBR_NO_STEP) {
		if (log[log[frame].call].frame == log[step].frame)
			return frame;
		frame = log[log[frame].call].frame;
	}
	return LBR_NO_STEP;
}

/* Add the checks that made the callee, whose first step is @first, return @result. */
void lbr_call_verdict__blame_callee(struct lbr_call_verdict *cv, s32 first, s64 result)
{
	const struct lbr_path *path = cv->replay.path;
	struct lbr_findings findings = { .text = cv->query->text };
	int depth = path->steps.at[first].depth;
	const struct lbr_finding *best;
	struct lbr_path part = {};

	for (u32 i = first; !cv->err && i < path->steps.nr; i++) {
		struct lbr_step step = path->steps.at[i];

		if (step.depth < depth)
			break;
		step.depth -= depth;
		cv->err = lbr_array__push(&part.steps, step);
	}
	if (!cv->err)
		cv->err = lbr_path__blame(&part, result, 4, &findings);
	best = lbr_findings__best(&findings);
	lbr_array__for_each(&findings.all, found) {
		if (found->penalty != best->penalty)
			continue;
		lbr_call_verdict__doubt(cv, lbr_confidence__doubts(&found->confidence));
		if (lbr_confidence__kind(&found->confidence) == LBR_NONE)
			lbr_call_verdict__doubt(cv, LBR_DOUBT_UNSEEN_CALLEE);
		if (found->site.cfg)
			lbr_call_verdict__add_site(cv, &found->site, first + found->step);
	}
	lbr_findings__exit(&findings);
	lbr_array__free(&part.steps);
}

static void blame_call(struct lbr_call_verdict *cv, s32 call)
{
	const struct lbr_step *step = lbr_call_verdict__step(cv, call);
	const struct lbr_site site = lbr_site__of_call(step->cfg, step->idx, step->callee);

	lbr_call_verdict__doubt(cv, LBR_DOUBT_UNSEEN_CALLEE);
	lbr_call_verdict__add_site(cv, &site, call);
}

/*
 * If a callee made the value of @def, add the checks in that callee, or else its call, and return
 * true. Unless @is_decision says that this value is what decided, only an errno is followed.
 */
bool lbr_call_verdict__follow_value(struct lbr_call_verdict *cv, s32 step, s32 def,
				    bool is_decision)
{
	s32 frame = lbr_call_verdict__callee_frame(cv, step, def);
	const struct lbr_value *result = frame < 0 ? NULL : &cv->replay.log[frame].result;

	if (result && result->known >= 4 && (is_decision || lbr_is_errno((s32)result->num))) {
		lbr_call_verdict__blame_callee(cv, frame, (s32)result->num);
		return true;
	}
	if (!is_decision || (!result && (def < 0 || !lbr_call_verdict__step(cv, def)->opaque)))
		return false;
	blame_call(cv, result ? cv->replay.log[frame].call : def);
	return true;
}

/* Add the conditional at step @i as a candidate, or the callee's check if it only tested that. */
void lbr_call_verdict__accept_step(struct lbr_call_verdict *cv, s32 i)
{
	const struct lbr_step *step = lbr_call_verdict__step(cv, i);
	struct lbr_site site = { .cfg = step->cfg, .idx = step->idx, .taken = step->taken };
	s32 compare = cv->replay.log[i].in.flags;

	if (compare >= 0 && cv->goal->kind != LBR_GOAL_LOG) {
		s32 def = lbr_replay__tested(&cv->replay, i);
		bool is_argument = cv->checks.reg != LBR_NO_REG && def == cv->argument.def;
		bool is_decision = is_argument || lbr_cfg__tests_sign(step->cfg, step->idx);

		if (lbr_call_verdict__follow_value(cv, i, def, is_decision))
			return;
		if (is_decision && def < 0)
			lbr_call_verdict__doubt(cv, LBR_DOUBT_PASSED_ON);
	}
	if (cv->argument.known && cv->argument.def >= 0)
		site.made_at = lbr_replay__address(&cv->replay, cv->argument.def);
	if (compare >= 0)
		site.inputs[site.nr_inputs++] = lbr_replay__address(&cv->replay, compare);
	lbr_call_verdict__add_site(cv, &site, i);
}

static enum lbr_route route_of(const struct lbr_call_verdict *cv)
{
	if (cv->goal->kind == LBR_GOAL_LOG)
		return LBR_ROUTE_LOG_CALL;
	return cv->verdict->from_code ? LBR_ROUTE_CALL_SITE : lbr_query__route(cv->query);
}

static void conclude(struct lbr_call_verdict *cv, struct lbr_paths *paths)
{
	struct lbr_verdict *v = cv->verdict;
	const struct lbr_path *path = cv->headline_path ?: paths->all.at;

	if (!v->candidates.nr && cv->checks.may_differ)
		lbr_call_verdict__doubt(cv, LBR_DOUBT_TOO_OLD);
	if (!v->candidates.nr && !lbr_verdict__has(v, LBR_DOUBT_TOO_OLD)) {
		v->confidence.doubts = cv->goal->kind == LBR_GOAL_HANDOVER ?
				       LBR_DOUBT_FROM_MEMORY : LBR_DOUBT_NO_FAILURE;
	} else if (!v->candidates.nr) {
		v->confidence.doubts = LBR_DOUBT_TOO_OLD;
	} else if (v->headline.taken < 0 && lbr_verdict__has(v, LBR_DOUBT_UNSEEN_CALLEE)) {
		v->unseen = v->headline.callee;
	} else {
		v->confidence.route = route_of(cv);
		v->confidence.is_proven = true;
	}
	if (lbr_verdict__kind(v) == LBR_EXACT)
		v->candidates.nr = 0;
	v->cut = paths->cut;
	v->nr_paths = paths->all.nr;
	if (paths->all.nr) {
		v->path = *path;
		paths->all.at[path - paths->all.at] = (struct lbr_path){};
	}
}

static bool has_branches(const struct lbr_query *query)
{
	return lbr_engine__has_branches(query->engine) && lbr_filter__gives_paths(query->filter) &&
	       !(query->snap->flags & (LBR_SNAP_NO_LBR | LBR_SNAP_FOREIGN));
}

void lbr_call_verdict__init(struct lbr_call_verdict *cv, struct lbr_verdict *verdict,
			    const struct lbr_query *query, const struct lbr_goal *goal)
{
	struct lbr_query by_code = *query;

	*cv = (struct lbr_call_verdict){
		.query = query, .goal = goal, .verdict = verdict, .has_refused = goal->has_refused,
	};
	*verdict = lbr_verdict__empty(0);
	/* The callers' code is wanted here even where it has no probes. */
	by_code.engine = LBR_ENGINE_LBR;
	lbr_callers__find(&cv->callers, &by_code, goal->frame);
}

/*
 * Call @scan for each path that fits the branch stack, or once with no path if there is none or
 * @scan rules them all out. Then finish the verdict. Returns 0 or a negative errno.
 */
int lbr_call_verdict__run(struct lbr_call_verdict *cv, void (*scan)(struct lbr_call_verdict *cv))
{
	struct lbr_paths paths = {};

	if (!cv->err && has_branches(cv->query))
		cv->err = lbr_paths__find(&paths, cv->query);
	for (size_t i = 0; !cv->err && i < paths.all.nr; i++) {
		cv->err = lbr_replay__init(&cv->replay, &paths.all.at[i], &cv->props,
					   cv->goal->value, sizeof(s32));
		if (cv->err)
			break;
		lbr_replay__run(&cv->replay);
		scan(cv);
		lbr_replay__exit(&cv->replay);
	}
	if (!cv->err && paths.all.nr == cv->nr_unfit)
		scan(cv);
	conclude(cv, &paths);
	lbr_paths__exit(&paths);
	lbr_constprops__exit(&cv->props);
	return cv->err;
}
