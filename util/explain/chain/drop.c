// SPDX-License-Identifier: GPL-2.0
/*
 * The code says which checks can lead to this drop, with this reason; see ways.c.
 * The record then says which of them it was. Often it cannot, since the kernel answers
 * the sender before it drops, and that overwrites the record. But the call site and the
 * reason seldom leave more than one or two.
 *
 * A function that drops all it is given, or with whatever reason it is told, is a
 * wrapper, and the question goes to its caller.
 */
#include "lbrsnap/util/arch/x86/messengers.h"
#include "lbrsnap/util/explain/verdict/candidates.h"
#include "drop.h"
#include "judge.h"
#include "ways.h"

/* With a second tracer on the tracepoint, the loop that calls both has a frame too. */
#define MAX_TRACER_FRAMES 2
/* No code loads this. */
#define NO_REASON INT32_MAX

struct drop {
	struct lbr_judge	judge;
	struct lbr_ways		ways;		/* of the function that decided */
	bool			is_from_list;	/* that function only frees what another refused */
	u64			unseen;		/* a callee whose result went into the decision */
};

static struct lbr_site site_of(const struct drop *d, const struct lbr_way_check *check)
{
	struct lbr_cfg *cfg = d->ways.caller->cfg;
	struct lbr_site site = { .cfg = cfg, .idx = check->idx, .taken = check->taken };

	if (check->loader && check->loader < cfg->nr)
		site.made_at = cfg->insns[check->loader].addr;
	if (check->compare >= 0)
		site.inputs[site.nr_inputs++] = cfg->insns[check->compare].addr;
	return site;
}

/* List the checks by which the function at @addr can return the reason. */
static void read_source(struct drop *d, u64 addr)
{
	struct lbr_judge *j = &d->judge;
	const struct lbr_text *text = j->query->text;
	struct lbr_func *callee = lbr_text__callee(text, addr);
	struct lbr_candidates found = {};

	if (callee && callee->bytes && !j->err)
		j->err = lbr_candidates__find(&found, text, callee, d->ways.reason, sizeof(u32));
	lbr_array__for_each(&found.checks, site)
		lbr_judge__add_site(j, site, LBR_NO_STEP);
	lbr_candidates__exit(&found);
}

static void scan_code(struct drop *d)
{
	const struct lbr_ways *ways = &d->ways;
	bool has_reason = ways->checks.nr && ways->checks.at->has_reason;
	struct lbr_judge *j = &d->judge;

	for (size_t i = 0; !has_reason && i < ways->sources.nr; i++)
		read_source(d, ways->caller->cfg->insns[ways->sources.at[i]].target);
	if (ways->may_differ || ways->is_unchecked || d->is_from_list)
		lbr_judge__doubt(j, LBR_DOUBT_UNSURE_GOAL);
	for (u32 idx = 0; idx < ways->caller->cfg->nr; idx++) {
		if (lbr_caller__has_detour(ways->caller, ways->text, idx))
			lbr_judge__doubt(j, LBR_DOUBT_UNSURE_CHAIN);
	}
	lbr_array__for_each(&ways->checks, check) {
		struct lbr_site site = site_of(d, check);

		/* A reason is seldom made in two places, so ways that hide theirs are left out. */
		if (has_reason && !check->has_reason)
			break;
		if (check->tests_result || check->is_rival)
			lbr_judge__doubt(j, LBR_DOUBT_PASSED_ON);
		lbr_judge__add_site(j, &site, LBR_NO_STEP);
	}
}

/* The last function that was seen to run behind the indirect call at @call, or LBR_NO_STEP. */
static s32 frame_behind(const struct lbr_judge *j, s32 call)
{
	int depth = lbr_judge__step(j, call)->depth;
	s32 frame = LBR_NO_STEP;

	for (s32 i = call + 1;
	     i < (s32)j->replay.path->steps.nr && lbr_judge__step(j, i)->depth > depth; i++) {
		if (lbr_judge__step(j, i)->depth == depth + 1)
			frame = j->replay.log[i].frame;
	}
	return frame;
}

static void note_unseen(struct lbr_judge *j, s32 origin)
{
	struct drop *d = container_of(j, struct drop, judge);

	if (origin >= 0 && lbr_judge__step(j, origin)->opaque && !d->unseen)
		d->unseen = lbr_judge__step(j, origin)->callee;
}

/* If a callee made the value of @origin, by its result or through a pointer, go on there. */
static bool follow_callee(struct lbr_judge *j, s32 step, s32 origin)
{
	s32 frame = origin >= 0 && lbr_judge__step(j, origin)->opaque ? frame_behind(j, origin) :
									LBR_NO_STEP;
	const struct lbr_value *result = frame < 0 ? NULL : &j->replay.log[frame].result;

	if (!result || result->known < sizeof(u32) || !(u32)result->num)
		return lbr_judge__follow_value(j, step, origin, true);
	lbr_judge__doubt(j, LBR_DOUBT_UNSURE_CHAIN);
	lbr_judge__blame_callee(j, frame, (s32)result->num);
	return true;
}

/* The origin of what the conditional at step @i tested. */
static s32 tested_by(const struct lbr_judge *j, s32 i)
{
	s32 compare = j->replay.log[i].in.flags;

	return compare < 0 ? LBR_ORIGIN_OLDER : j->replay.log[compare].in.values[0];
}

/* "if (!skb) break;" in a loop that empties a queue is seldom why the queue is emptied. */
static bool tests_what_is_freed(struct lbr_judge *j, s32 i, s32 call)
{
	s32 compare = j->replay.log[i].in.flags;
	const struct lbr_step *step = lbr_judge__step(j, max(compare, 0));
	struct lbr_emu state;

	if (compare < 0 || !lbr_op__tests_pointer(lbr_cfg__op(step->cfg, step->idx)))
		return false;
	lbr_replay__state(&j->replay, call, &state);
	for (int reg = 0; reg < LBR_NR_REGS; reg++) {
		if ((LBR_ARGUMENTS & 1 << reg) && !state.regs[reg].known &&
		    state.regs[reg].origin >= 0 && state.regs[reg].origin == tested_by(j, i))
			return true;
	}
	return false;
}

static void accept_check(struct drop *d, s32 i, const struct lbr_way_check *check)
{
	struct lbr_judge *j = &d->judge;
	s32 origin = tested_by(j, i);

	note_unseen(j, origin);
	if (check->taken < 0) {
		lbr_judge__add_jump(j, i);
		return;
	}
	/* A queue hands back what it refuses, with the reason stored in the packet. */
	if (!check->has_reason || d->is_from_list) {
		lbr_judge__doubt(j, LBR_DOUBT_UNSURE_GOAL);
		if (follow_callee(j, i, origin))
			return;
	}
	if (check->tests_result && (origin < 0 || lbr_judge__step(j, origin)->opaque))
		lbr_judge__doubt(j, LBR_DOUBT_PASSED_ON);
	lbr_judge__accept_step(j, i);
}

/* The check at step @i, unless constants of this very function had already settled it. */
static const struct lbr_way_check *check_at(struct drop *d, s32 i, s32 call)
{
	struct lbr_judge *j = &d->judge;
	const struct lbr_step *step = lbr_judge__step(j, i);
	const struct lbr_way_check *check = lbr_ways__check(&d->ways, step->idx, step->taken);
	struct lbr_emu state;

	if (!check || check->taken < 0 || check->compare < 0 ||
	    lbr_op__tests_pointer(lbr_cfg__op(step->cfg, check->compare)) ||
	    lbr_judge__callee_frame(j, call, tested_by(j, i)) >= 0)
		return check;
	lbr_replay__state(&j->replay, i, &state);
	if (lbr_emu__test(&state, lbr_cfg__op(step->cfg, step->idx)->cc) != LBR_UNKNOWN)
		return NULL;
	return check;
}

static bool is_own_step(const struct drop *d, s32 i, s32 call)
{
	const struct lbr_judge *j = &d->judge;

	return j->replay.log[i].frame == j->replay.log[call].frame &&
	       lbr_judge__step(j, i)->cfg == d->ways.caller->cfg;
}

/* Go back from the step of the call to the newest check. Rivals on the way come after it. */
static void scan_path(struct drop *d, s32 call)
{
	struct lbr_judge *j = &d->judge;
	const struct lbr_way_check *check = NULL;
	s32 i = call;

	for (; i >= j->replay.log[call].frame; i--) {
		if (!is_own_step(d, i, call))
			continue;
		check = check_at(d, i, call);
		if ((check && !check->is_rival) || lbr_judge__step(j, i)->gap)
			break;
	}
	if (i < j->replay.log[call].frame || (check && tests_what_is_freed(j, i, call)))
		lbr_judge__doubt(j, LBR_DOUBT_UNLISTED);
	if (check && !check->is_rival)
		accept_check(d, i, check);
	else
		scan_code(d);
	for (s32 later = call; later > i; later--) {
		if (is_own_step(d, later, call) && check_at(d, later, call))
			accept_check(d, later, check_at(d, later, call));
	}
}

/* True if a callee gave the reason, which is then explained as an error would be. */
static bool follow_reason(struct drop *d, s32 call)
{
	struct lbr_judge *j = &d->judge;
	const struct lbr_logged *log = j->replay.log;
	s32 origin = j->argument.origin, frame;

	if (origin < 0)
		return false;
	note_unseen(j, origin);
	/* A function that has other results too returns a reason with a minus sign. */
	if (lbr_cfg__op(lbr_judge__step(j, origin)->cfg, lbr_judge__step(j, origin)->idx)->code ==
	    LBR_OP_NEG && log[origin].in.values[0] >= 0) {
		frame = lbr_judge__callee_frame(j, origin, log[origin].in.values[0]);
		if (frame != LBR_NO_STEP && lbr_value__is(&log[frame].result, -j->goal->value, 4)) {
			lbr_judge__blame_callee(j, frame, -j->goal->value);
			return true;
		}
	}
	if (!j->argument.known) {
		size_t before = j->verdict->candidates.nr;

		frame = lbr_judge__callee_frame(j, call, origin);
		if (frame != LBR_NO_STEP)
			read_source(d, lbr_judge__step(j, frame)->cfg->func->start);
		else if (lbr_judge__step(j, origin)->opaque)
			read_source(d, lbr_judge__step(j, origin)->callee);
		if (j->verdict->candidates.nr > before)
			lbr_judge__doubt(j, LBR_DOUBT_UNLISTED);
	}
	return follow_callee(j, call, origin);
}

static void scan(struct lbr_judge *j)
{
	struct drop *d = container_of(j, struct drop, judge);
	s32 call = lbr_judge__find_call(j, d->ways.caller);
	struct lbr_emu state;

	if (call == LBR_NO_STEP) {
		scan_code(d);
		return;
	}
	j->argument = lbr_value__unknown(LBR_ORIGIN_NONE);
	if (d->ways.reg != LBR_NO_REG) {
		lbr_replay__state(&j->replay, call, &state);
		j->argument = state.regs[d->ways.reg];
	}
	if (j->argument.known >= sizeof(u32) && (u32)j->argument.num != d->ways.reason)
		j->nr_unfit++;
	else if (!follow_reason(d, call))
		scan_path(d, call);
}

/* Is "while (skb)" its only check? */
static bool walks_list(const struct lbr_ways *ways)
{
	lbr_array__for_each(&ways->checks, check) {
		if (!check->tests_argument)
			return false;
	}
	return ways->checks.nr;
}

/* Go outwards past the wrappers. False if the code that decided is not known. */
static bool find_decider(struct drop *d, u8 reg)
{
	struct lbr_judge *j = &d->judge;

	for (int level = 0; level < j->callers.nr; level++) {
		const struct lbr_caller *outer = &j->callers.at[level + 1];

		lbr_ways__exit(&d->ways);
		d->ways = (struct lbr_ways){
			.text = j->query->text, .caller = &j->callers.at[level],
			.reason = j->goal->value, .reg = reg,
		};
		j->err = lbr_ways__find(&d->ways);
		if (j->err || !d->ways.is_complete)
			return false;
		if (j->callers.hides[level])
			lbr_judge__doubt(j, LBR_DOUBT_UNSURE_CHAIN);
		reg = d->ways.passed_in;
		if (walks_list(&d->ways))
			d->is_from_list = true;
		else if (reg == LBR_NO_REG && (!d->ways.is_unchecked || d->ways.checks.nr))
			return true;
		/* No conditional picks a function behind a pointer. */
		if (level + 1 == j->callers.nr ||
		    (outer->call != LBR_NO_INSN && !outer->cfg->insns[outer->call].target))
			return true;
	}
	return false;
}

/* Name the call that drops, where nothing better is known. */
static void name_call(struct lbr_judge *j, const struct lbr_caller *caller)
{
	struct lbr_verdict *v = j->verdict;

	v->confidence = (struct lbr_confidence){ .doubts = LBR_DOUBT_TOO_OLD };
	for (u32 idx = 0; !v->headline.cfg && idx < caller->cfg->nr; idx++) {
		if (lbr_caller__is_at(caller, caller->cfg, idx))
			v->headline = (struct lbr_site){
				.cfg = caller->cfg, .idx = idx, .taken = -1, .is_call = true,
			};
	}
}

/* Set the goal to the call of the function that frees the packet. False if there is none. */
static bool find_freer(const struct lbr_query *query, struct lbr_goal *goal)
{
	const struct lbr_snapshot *snap = query->snap;

	if (snap->target->hook == LBR_HOOK_ENTRY)
		return lbr_x86__frees_packet(snap->target->name, &goal->reg);
	for (u32 i = 0; i < min_t(u32, snap->nr_chain, MAX_TRACER_FRAMES + 1); i++) {
		const struct lbr_func *func = lbr_text__owner(query->text, snap->chain[i] - 1);

		if (func && lbr_x86__frees_packet(func->name, &goal->reg)) {
			goal->frame = i + 1;
			return true;
		}
	}
	return false;
}

/* Without --drops, a drop can be traced as an event, whose reason is then not known. */
bool lbr_drop__is_event(const struct lbr_target *target)
{
	u8 reg;

	return !strcmp(target->name, "tp:skb:kfree_skb") ||
	       (target->hook == LBR_HOOK_ENTRY && lbr_x86__frees_packet(target->name, &reg));
}

/* Call lbr_verdict__exit() in any case. */
int lbr_drop__judge(struct lbr_verdict *verdict, const struct lbr_query *query)
{
	struct lbr_goal goal = { .kind = LBR_GOAL_ARGUMENT, .value = query->snap->retval };
	/* What a driver frees in an interrupt comes to the tracepoint later, from a list. */
	bool is_freer = find_freer(query, &goal);
	struct drop d = {};

	if (query->snap->target->channel != LBR_CHANNEL_DROP) {
		goal.reg = LBR_NO_REG;
		goal.value = NO_REASON;
	}
	lbr_judge__init(&d.judge, verdict, query, &goal);
	if (is_freer && find_decider(&d, goal.reg))
		lbr_judge__run(&d.judge, scan);
	else
		verdict->confidence.doubts = LBR_DOUBT_TOO_OLD;
	if (lbr_verdict__kind(verdict) != LBR_EXACT && lbr_engine__uses_probes(query->engine) &&
	    d.unseen)
		verdict->unseen = d.unseen;
	if (d.ways.caller && d.ways.caller->call != LBR_NO_INSN)
		verdict->goal_call = (struct lbr_site){
			.cfg = d.ways.caller->cfg, .idx = d.ways.caller->call, .is_call = true,
		};
	if (!verdict->headline.cfg && d.judge.callers.nr)
		name_call(&d.judge, d.ways.caller ?: d.judge.callers.at);
	lbr_ways__exit(&d.ways);
	return d.judge.err;
}

static void plan_functions(struct lbr_plan *plan, const struct drop *d)
{
	const struct lbr_judge *j = &d->judge;
	const struct lbr_query *query = j->query;

	for (u32 i = 0; i < j->goal->frame; i++) {
		const struct lbr_func *freer =
			lbr_text__owner(query->text, query->snap->chain[i] - 1);

		lbr_addresses__add(&plan->callees, freer ? freer->start : 0);
	}
	for (const struct lbr_caller *at = j->callers.at; at < j->callers.at + j->callers.nr; at++)
		lbr_addresses__add(at < d->ways.caller ? &plan->callees : &plan->callers,
				   at->cfg->func->start);
}

/* Where probes would tell more than @verdict does. @plan stays empty if the code is not known. */
int lbr_drop__plan(struct lbr_plan *plan, const struct lbr_text *text,
		   const struct lbr_snapshot *snap, const struct lbr_verdict *verdict)
{
	const struct lbr_query query = { text, snap, LBR_ENGINE_EXIT, 0 };
	struct lbr_goal goal = { .kind = LBR_GOAL_ARGUMENT, .value = snap->retval };
	const struct lbr_func *unseen = lbr_text__callee(text, verdict->unseen);
	struct lbr_verdict unused;
	struct drop d = {};

	if (!find_freer(&query, &goal))
		return 0;
	lbr_judge__init(&d.judge, &unused, &query, &goal);
	if (find_decider(&d, goal.reg)) {
		plan_functions(plan, &d);
		lbr_addresses__add(&plan->callees, unseen ? unseen->start : 0);
	}
	lbr_ways__exit(&d.ways);
	return d.judge.err;
}
