// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the conditional that decided, in one frame, by asking what would have been
 * returned had it gone the other way. The scan goes from the frame's return to its
 * start, and not from where the error was made, because "err = -EINVAL" often stands
 * above the checks. The decider is the newest conditional whose other side is shown
 * to succeed, or to return a result that is made anew.
 *
 * On the way to it, a conditional can be one of three other things:
 *
 * A test of the error itself, or one whose other side returns the same, is passed over.
 *
 * Clean-up can overwrite the error too, as in "if (delegated) err = wait();". What
 * sets it apart from a check below "err = -EINVAL" is that it is shared: other results
 * flow through it in the same variable. A shared conditional is held to the way that
 * it went while older ones are tried. It is cleared if the decider's other side runs
 * into it as well. Three shapes make a conditional only suspected of that, so that it is
 * held but never cleared: it is the error's own copy of a shared one, it lies where
 * "if (err == -ESTALE)" would have led, or it is the end of a retry loop.
 *
 * The rest are rivals, which keep a verdict from being exact: a shared conditional that
 * was not cleared, one that only picks this error over another, and one about whose
 * other side nothing is known.
 */
#include <linux/kernel.h>
#include "lbrsnap/util/code/patterns.h"
#include "lbrsnap/util/code/outcomes.h"
#include "lbrsnap/util/errnos.h"
#include "tracker.h"

/* Each takes a replay and a return analysis. No hardware record holds nearly as many. */
#define MAX_ANALYZED	256
/* IS_ERR() and its like put no more instructions than this between a value and its test. */
#define MAX_TEST_DEPTH	2

struct frame_scan {
	struct lbr_tracker *t;
	struct lbr_scan_start start;
	struct lbr_decision *found;
	s32 made;
	s32 errno_branch;		/* from this step on, the code expects the error to be made */

	/* Shared conditionals, and the holds of the one function that they are in. */
	struct held {
		s32 step;
		bool by_shape;	/* only its shape says so, and it cannot be cleared */
	} held[LBR_MAX_SUSPECTS];
	int nr_held;
	struct lbr_cfg *held_in;
	u8 *holds;
};

static bool tests_value(const struct lbr_tracker *t, s32 flags, s32 def, int depth)
{
	const struct lbr_insn_inputs *in;

	if (flags < 0 || flags < def || depth > MAX_TEST_DEPTH)
		return false;
	in = &t->r.log[flags].in;
	for (int i = 0; i < 2; i++) {
		if (in->values[i] == def || tests_value(t, in->values[i], def, depth + 1))
			return true;
	}
	return false;
}

/* Is step @i a conditional, or a select, that can have changed the result? */
static bool affects_result(const struct frame_scan *s, s32 i)
{
	const struct lbr_insn_inputs *in = &s->t->r.log[i].in;
	u8 flow = lbr_tracker__flow(s->t, i);
	s32 def = s->t->r.result.def;

	if (flow == LBR_FLOW_TABLE || (in->select && lbr_path_slice__has(s->start.slice, i)))
		return true;
	if (flow != LBR_FLOW_JCC &&
	    (!lbr_op__picks_operand(lbr_tracker__op(s->t, i)) || in->outcome == LBR_UNKNOWN ||
	     (in->values[in->outcome] != def &&
	      !lbr_path_slice__has(s->start.slice, in->values[in->outcome]))))
		return false;
	return def < 0 || !tests_value(s->t, in->flags, def, 0);
}

static struct lbr_outcome_query query_for(const struct frame_scan *s, const struct lbr_step *step)
{
	struct lbr_outcome_query query =
		lbr_outcome_query__returns(s->t->out->text, s->t->r.retval, s->t->r.size);

	query.enough = LBR_GIVES_VARIABLE;
	query.result_in = s->start.result_in;
	query.holds = step->cfg == s->held_in ? s->holds : NULL;
	return query;
}

/* The step that made what step @i tests, if that is the result of a call. Else LBR_NO_STEP. */
static s32 tested_result(const struct lbr_tracker *t, s32 i)
{
	const struct lbr_logged *log = t->r.log;
	s32 def = lbr_replay__tested(&t->r, i);

	if (def < 0 || (log[def].frame <= log[i].frame && !lbr_tracker__step(t, def)->opaque))
		return LBR_NO_STEP;
	return def;
}

/* Did the conditional at step @i find that a call had succeeded: with 0, or with true? */
static bool found_success(const struct lbr_tracker *t, s32 i)
{
	const struct lbr_op *test;

	if (lbr_tracker__flow(t, i) != LBR_FLOW_JCC || tested_result(t, i) == LBR_NO_STEP)
		return false;
	test = lbr_tracker__op(t, t->r.log[i].in.flags);
	return lbr_op__tests_register(test) && test->dst.size != 8 &&
	       lbr_tracker__is_match(t, i) == (test->dst.size == 4);
}

/*
 * Had step @i gone the other way, the error that a callee gave it to test would have been
 * another. With @all, whatever callees have given or may have stored is forgotten too.
 */
static void forget_results(const struct frame_scan *s, s32 i, bool all, struct lbr_emu *state)
{
	const struct lbr_logged *log = s->t->r.log;

	for (struct lbr_value *reg = state->regs; reg < state->regs + LBR_NR_REGS; reg++) {
		if (!reg->known || reg->def < 0 || reg->def == s->t->r.result.def ||
		    log[reg->def].frame <= log[i].frame)
			continue;
		if (all || (reg->def == tested_result(s->t, i) && lbr_is_errno((s32)reg->num)))
			*reg = lbr_value__unknown(reg->def);
	}
	for (int n = 0; all && n < LBR_NR_SLOTS; n++) {
		struct lbr_value *stored = &state->slots[n].value;

		if (state->slots[n].size && stored->known && stored->def >= 0 &&
		    stored->def != s->t->r.result.def &&
		    (log[stored->def].frame != log[i].frame ||
		     state->slots[n].offset >= state->exposed))
			*stored = lbr_value__unknown(stored->def);
	}
}

/* What is returned if step @i, which begins in @state, goes the other way. */
static u32 analyze_other_branch(struct frame_scan *s, s32 i, bool forgets, struct lbr_emu state)
{
	const struct lbr_step *step = lbr_tracker__step(s->t, i);
	const struct lbr_insn *insn = lbr_step__insn(step);
	struct lbr_outcome_query q = query_for(s, step);
	u32 next = lbr_cfg__next(step->cfg, step->idx), answer;
	struct lbr_insn_inputs in;

	q.made = i > s->made;
	if (s->start.call != LBR_NO_STEP &&
	    lbr_tracker__step(s->t, s->start.call)->cfg == step->cfg) {
		q.watch = lbr_tracker__step(s->t, s->start.call)->idx;
		q.enough = LBR_GIVES_WATCHED;
	}
	/* Only a whole walk shows which of the shared conditionals it runs into. */
	if (q.holds)
		q.enough &= LBR_GIVES_WATCHED;
	for (u32 idx = 0; q.holds && idx < step->cfg->nr; idx++)
		q.holds[idx] &= ~LBR_HOLD_REACHED;

	forget_results(s, i, forgets, &state);
	if (insn->flow == LBR_FLOW_TABLE)
		next = step->idx;
	else if (insn->flow != LBR_FLOW_JCC)
		lbr_emu__run(&state, lbr_tracker__op(s->t, i), i, !s->t->r.log[i].in.outcome, &in);
	else if (!step->taken)
		next = insn->jump;
	answer = lbr_outcomes__from(step->cfg, next, &state, &q);

	/* A side that comes to the same call has not avoided what that call returned. */
	if ((answer & LBR_GIVES_WATCHED) && insn->flow != LBR_FLOW_TABLE)
		return 0;
	return answer;
}

static bool state_at(struct frame_scan *s, struct lbr_cfg *cfg, u32 idx, struct lbr_emu *always)
{
	const struct lbr_constprop *prop = lbr_constprops__get(&s->t->out->props, cfg);

	return prop && lbr_constprop__state(prop, idx, always);
}

/* Do other results reach step @i in the place where the error is in @state? */
static bool is_shared(struct frame_scan *s, s32 i, const struct lbr_emu *state)
{
	const struct lbr_step *step = lbr_tracker__step(s->t, i);
	const struct lbr_replay *r = &s->t->r;
	struct lbr_emu always;

	/* Clean-up comes after the error. In "test; mov $-22,%eax; cmov", the test came first. */
	if (r->log[i].in.flags >= 0 && r->log[i].in.flags < s->made)
		return false;
	if (!state_at(s, step->cfg, step->idx, &always))
		return true;
	for (int reg = 0; reg < LBR_NR_REGS; reg++) {
		if (state->regs[reg].def == r->result.def &&
		    lbr_value__is(&always.regs[reg], r->retval, r->size))
			return false;
	}
	for (int n = 0; n < LBR_NR_SLOTS; n++) {
		if (always.slots[n].size &&
		    lbr_value__is(&always.slots[n].value, r->retval, r->size))
			return false;
	}
	return true;
}

/* What calls return that go at @copy as this one went at @step. */
static u32 analyze_copy(struct frame_scan *s, const struct lbr_step *step, u32 copy)
{
	bool taken = lbr_cfg__jumps_alike(step->cfg, step->idx, copy) == step->taken;
	struct lbr_outcome_query q = query_for(s, step);
	struct lbr_emu always;

	q.enough = LBR_GIVES_OLDER;
	if (!state_at(s, step->cfg, copy, &always))
		return 0;
	return lbr_outcomes__from(step->cfg, lbr_cfg__side(step->cfg, copy, taken), &always, &q);
}

/* A copy of the conditional at step @i that other results run into, or LBR_NO_INSN. */
static u32 find_shared_copy(struct frame_scan *s, s32 i)
{
	const struct lbr_step *step = lbr_tracker__step(s->t, i);
	u32 copy = LBR_NO_INSN, answer = 0;

	while (lbr_tracker__flow(s->t, i) == LBR_FLOW_JCC && !(answer & LBR_GIVES_OTHER)) {
		copy = lbr_cfg__next_copy(step->cfg, step->idx, !step->taken, copy);
		if (copy == LBR_NO_INSN)
			return LBR_NO_INSN;
		answer = analyze_copy(s, step, copy);
	}
	/* A copy that does more work after it may just be another check on the same thing. */
	if ((answer & LBR_GIVES_VARIABLE) && !(answer & LBR_GIVES_OLDER) &&
	    s->found->likeliest == LBR_NO_STEP)
		s->found->likeliest = i;
	return copy;
}

/* The first step of the frame that a test for the error would have led to, or INT_MAX. */
static s32 find_errno_branch(const struct frame_scan *s, s32 frame)
{
	struct lbr_cfg *cfg = lbr_tracker__step(s->t, s->start.from)->cfg;
	s32 found = INT_MAX;

	for (u32 idx = 0; lbr_is_errno((s32)s->t->r.retval) && idx < cfg->nr_real; idx++) {
		u32 to = lbr_cfg__if_equal(cfg, idx, s->t->r.retval);

		for (s32 i = frame; to != LBR_NO_INSN && i <= min(s->start.from, s->made); i++) {
			const struct lbr_step *step = lbr_tracker__step(s->t, i);

			if (s->t->r.log[i].frame != frame || step->cfg != cfg)
				continue;
			/* If the path took that test itself, blame.c follows what it tested. */
			if (step->idx == idx)
				break;
			if (step->idx == to)
				found = min(found, i);
		}
	}
	return found;
}

/* Was there a call between step @i and the conditional before it? */
static bool follows_call(const struct lbr_tracker *t, s32 i)
{
	s32 frame = t->r.log[i].frame;

	while (--i >= frame && t->r.log[i].frame == frame) {
		if (lbr_tracker__flow(t, i) == LBR_FLOW_JCC)
			return false;
		if (lbr_tracker__flow(t, i) == LBR_FLOW_CALL || lbr_tracker__step(t, i)->gap)
			return !lbr_step__insn(lbr_tracker__step(t, i))->hook;
	}
	return i >= frame;
}

/* Does step @i test a variable that the function keeps for itself, and no data or result? */
static bool tests_counter(const struct lbr_tracker *t, s32 i, const struct lbr_emu *state)
{
	s32 flags = t->r.log[i].in.flags, def;
	const struct lbr_op *test;

	if (flags < 0 || t->r.log[flags].in.load)
		return false;
	test = lbr_tracker__op(t, flags);
	def = t->r.log[flags].in.values[0];
	if (def < 0)
		return lbr_replay__is_before_gap(def);
	/* A compiler that knows the callee may keep it where calls usually spoil it. */
	if (lbr_tracker__step(t, def)->opaque)
		return test->dst.kind == LBR_OPERAND_REG && test->dst.reg != LBR_REG_RESULT &&
		       LBR_CALLER_SAVED & 1 << test->dst.reg;
	return t->r.log[def].frame == t->r.log[i].frame &&
	       lbr_emu__test(state, lbr_tracker__op(t, i)->cc) != LBR_UNKNOWN;
}

/*
 * Is step @i like the end of "unlock(); if (!tries++) goto again;"? It tests a counter, and
 * its other side comes round to it again. What fails there has failed further up.
 */
static bool is_retry(struct frame_scan *s, s32 i, const struct lbr_emu *state)
{
	const struct lbr_step *step = lbr_tracker__step(s->t, i);
	struct lbr_outcome_query q = query_for(s, step);

	if (lbr_tracker__flow(s->t, i) != LBR_FLOW_JCC || !follows_call(s->t, i) ||
	    !tests_counter(s->t, i, state))
		return false;
	q.watch = step->idx;
	q.enough = LBR_GIVES_WATCHED;
	return lbr_outcomes__from(step->cfg, lbr_cfg__side(step->cfg, step->idx, !step->taken),
				  state, &q) & LBR_GIVES_WATCHED;
}

static void add_suspect(struct lbr_decision *found, s32 i)
{
	if (found->nr_suspects < LBR_MAX_SUSPECTS)
		found->suspects[found->nr_suspects++] = i;
	else
		found->unproven = true;
}

/* @copy is an instruction that is held likewise, or LBR_NO_INSN. */
static void hold(struct frame_scan *s, s32 i, bool by_shape, u32 copy)
{
	const struct lbr_step *step = lbr_tracker__step(s->t, i);
	bool jumps = lbr_tracker__flow(s->t, i) == LBR_FLOW_JCC;

	if (!s->holds) {
		s->holds = calloc(step->cfg->nr, sizeof(*s->holds));
		s->held_in = step->cfg;
	}
	if (!s->holds || s->held_in != step->cfg || s->nr_held == LBR_MAX_SUSPECTS) {
		add_suspect(s->found, i);
		return;
	}
	/* In a loop, the way that it went last is the one that leads out. */
	if (s->holds[step->idx])
		return;
	if (jumps ? step->taken : s->t->r.log[i].in.outcome == LBR_TRUE)
		s->holds[step->idx] = LBR_HOLD_TRUE;
	else
		s->holds[step->idx] = LBR_HOLD_FALSE;
	for (u32 idx = 0; !jumps && idx < step->cfg->nr_real; idx++) {
		if (lbr_cfg__selects_alike(step->cfg, step->idx, idx))
			s->holds[idx] = s->holds[step->idx];
	}
	if (copy != LBR_NO_INSN && lbr_cfg__jumps_alike(step->cfg, step->idx, copy) == step->taken)
		s->holds[copy] = LBR_HOLD_TRUE;
	else if (copy != LBR_NO_INSN)
		s->holds[copy] = LBR_HOLD_FALSE;
	s->held[s->nr_held++] = (struct held){ i, by_shape };
}

/* Weigh step @i. True if it is the decider. */
static bool is_the_check(struct frame_scan *s, s32 i)
{
	struct lbr_emu state;
	u32 answer, copy = LBR_NO_INSN;

	lbr_replay__state(&s->t->r, i, &state);
	answer = analyze_other_branch(s, i, false, state);
	/* Two checks that would both have failed must not hide each other. The first decided. */
	if (answer == LBR_GIVES_GOAL && i < s->made) {
		answer = analyze_other_branch(s, i, true, state);
		if (answer != LBR_GIVES_GOAL &&
		    !lbr_tracker__fires(s->t, LBR_RULE_HIDDEN_BY_NEXT, i))
			return false;
	}
	if (!(answer & (LBR_GIVES_DIFFERENT | LBR_GIVES_NO_ANSWER)))
		return false;
	if (i > s->made && lbr_tracker__flow(s->t, i) != LBR_FLOW_TABLE &&
	    is_shared(s, i, &state) && lbr_tracker__fires(s->t, LBR_RULE_SHARED_CLEAN_UP, i)) {
		hold(s, i, false, LBR_NO_INSN);
		return false;
	}
	if (answer & LBR_GIVES_OTHER)
		copy = find_shared_copy(s, i);
	if ((i >= s->errno_branch && lbr_tracker__fires(s->t, LBR_RULE_AFTER_EQUAL_ERROR, i)) ||
	    (copy != LBR_NO_INSN && lbr_tracker__fires(s->t, LBR_RULE_COPIED_CLEAN_UP, i)) ||
	    (is_retry(s, i, &state) && lbr_tracker__fires(s->t, LBR_RULE_RETRY_LOOP, i))) {
		hold(s, i, true, copy);
	} else if (answer & LBR_GIVES_OTHER) {
		s->found->overrides = !(answer & (LBR_GIVES_VARIABLE | LBR_GIVES_NO_ANSWER));
		return true;
	} else if (answer & LBR_GIVES_NO_ANSWER) {
		add_suspect(s->found, i);
		s->found->unproven = true;
	} else if (found_success(s->t, i) && lbr_tracker__fires(s->t, LBR_RULE_CALL_SUCCEEDED, i)) {
		/* A call that could have failed with another error, and did not, has no part. */
		return false;
	} else if (!s->found->picks_error) {
		/* Older ones are only checks that the call passed on its way here. */
		add_suspect(s->found, i);
		s->found->picks_error = true;
	}
	return false;
}

static void add_held_suspects(struct frame_scan *s)
{
	struct lbr_decision *found = s->found;
	bool may_clear = found->check != LBR_NO_STEP &&
			 lbr_tracker__step(s->t, found->check)->cfg == s->held_in;

	for (int n = 0; n < s->nr_held; n++) {
		const struct held *held = &s->held[n];
		u8 hold = s->holds[lbr_tracker__step(s->t, held->step)->idx];

		if (!may_clear || !(hold & LBR_HOLD_REACHED) || held->by_shape) {
			add_suspect(found, held->step);
			found->has_clean_up = true;
		}
	}
}

static void scan_frame(struct lbr_tracker *t, const struct lbr_scan_start *start,
		       struct lbr_decision *found)
{
	struct frame_scan s = {
		.t = t, .start = *start, .found = found, .made = t->r.result.def,
	};
	s32 frame = t->r.log[start->from].frame;

	/* What was made before a gap is older than the step after it. */
	if (s.made < 0)
		s.made = lbr_replay__step_of(s.made) - 1;
	s.errno_branch = find_errno_branch(&s, frame);
	*found = (struct lbr_decision){ .check = LBR_NO_STEP, .likeliest = LBR_NO_STEP };
	for (s32 i = start->from; i >= frame && !found->cut_short; i--) {
		if (t->r.log[i].frame != frame)
			continue;
		if (lbr_tracker__flow(t, i) == LBR_FLOW_TAIL && i <= s.made)
			s.start.call = i;
		if (affects_result(&s, i) && ++t->nr_analyzed <= MAX_ANALYZED &&
		    is_the_check(&s, i)) {
			found->check = i;
			break;
		}
		found->cut_short = lbr_tracker__step(t, i)->gap || t->nr_analyzed > MAX_ANALYZED;
	}
	add_held_suspects(&s);
	free(s.holds);
}

/* Was there a call between step @i and the making of the error? */
static bool calls_before_error(const struct lbr_tracker *t, s32 i)
{
	while (++i < t->r.result.def) {
		if (lbr_tracker__flow(t, i) == LBR_FLOW_CALL)
			return true;
	}
	return false;
}

void lbr_tracker__decide(struct lbr_tracker *t, const struct lbr_scan_start *start,
			 struct lbr_decision *found)
{
	scan_frame(t, start, found);
	/*
	 * In a function that cannot succeed, every check that was passed picks the error too.
	 * One that work went on after is such a check, and the callers may know better.
	 */
	if (found->check == LBR_NO_STEP && found->picks_error && found->nr_suspects == 1 &&
	    calls_before_error(t, found->suspects[0]) &&
	    lbr_tracker__fires(t, LBR_RULE_CANNOT_SUCCEED, found->suspects[0])) {
		found->nr_suspects = 0;
		found->picks_error = false;
		t->doubts |= LBR_DOUBT_UNLISTED;
	}
}
