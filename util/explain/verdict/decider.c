// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the check in one frame of a path, by asking of each conditional what would have been
 * returned had it taken its other branch. The check is the newest conditional whose other branch is
 * shown to succeed, or to return a result that is made anew. The scan goes from the frame's return
 * to its start, and not from the error's def, because that often stands above the checks:
 *
 *	err = -EINVAL;
 *	if (a)				the check, if a was true
 *		goto out;
 *	err = work();
 * out:
 *	if (delegated)			shared clean-up
 *		err = wait();
 *	if (err)			a test of the error itself
 *		undo();
 *	return err;
 *
 * A test of the error itself is passed over, and so is one whose other branch returns the same.
 *
 * Clean-up can overwrite the error, so its other branch can succeed too. What sets it apart from a
 * check is that it is shared: other results flow through it in the same variable. A shared
 * conditional is held, which means that the analysis of older conditionals lets it take only the
 * branch that it took on this path. It is cleared if the check's other branch runs into it as well.
 *
 * Three more shapes look like clean-up, but cannot be shown to be. They are held and never cleared;
 * see find_shared_copy(), find_errno_branch() and is_retry().
 *
 * What is left are suspects, which keep a verdict from being exact: a held conditional that was not
 * cleared, one that only picks this error over another, and one about whose other branch nothing is
 * known.
 */
#include <linux/kernel.h>
#include "lbrsnap/util/code/patterns.h"
#include "lbrsnap/util/code/outcomes.h"
#include "lbrsnap/util/errnos.h"
#include "tracker.h"

/* Conditionals of one path. Each costs a replay and an analysis; no LBR holds nearly as many. */
#define MAX_ANALYZED	256
/* IS_ERR() and its like put no more instructions than this between a value and its test. */
#define MAX_TEST_DEPTH	2

struct frame_scan {
	struct lbr_tracker *t;
	struct lbr_scan_start start;
	struct lbr_decision *found;
	s32 made;		/* the step of the error's def */
	s32 errno_branch;	/* see find_errno_branch() */

	/* The held conditionals. They are all in @held_in, and @holds is by its instructions. */
	struct held {
		s32 step;
		bool by_shape;	/* it only looks like clean-up, and cannot be cleared */
	} held[LBR_MAX_SUSPECTS];
	int nr_held;
	struct lbr_cfg *held_in;
	u8 *holds;
};

/* Does the compare at step @flags read the value of @def, itself or through a few steps? */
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
 * Had step @i taken its other branch, the callee's error that it tests would have been another
 * value, so forget that in @state. With @all, also forget whatever else callees have returned or
 * may have stored.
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

/*
 * What the function can return if step @i, which begins in @state, takes its other branch. Returns
 * a mask of LBR_GIVES_*. @forgets is the @all of forget_results().
 */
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
	/* Do not stop early: only a whole walk shows which held conditionals it runs into. */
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

	/* A branch that comes to the same call has not avoided what that call returned. */
	if ((answer & LBR_GIVES_WATCHED) && insn->flow != LBR_FLOW_TABLE)
		return 0;
	return answer;
}

/* Fill in the constants that hold on every path to @idx. False if they are not known. */
static bool state_at(struct frame_scan *s, struct lbr_cfg *cfg, u32 idx, struct lbr_emu *always)
{
	const struct lbr_constprop *prop = lbr_constprops__get(&s->t->out->props, cfg);

	return prop && lbr_constprop__state(prop, idx, always);
}

/* Do other results reach step @i too, in the register or slot that has the error in @state? */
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

/* What the function can return if the conditional at @copy goes as @step did on this path. */
static u32 analyze_copy(struct frame_scan *s, const struct lbr_step *step, u32 copy)
{
	bool taken = lbr_cfg__jumps_alike(step->cfg, step->idx, copy) == step->taken;
	struct lbr_outcome_query q = query_for(s, step);
	struct lbr_emu always;

	q.enough = LBR_GIVES_OLDER;
	if (!state_at(s, step->cfg, copy, &always))
		return 0;
	return lbr_outcomes__from(step->cfg, lbr_cfg__successor(step->cfg, copy, taken), &always,
				  &q);
}

/*
 * Jump threading can give an error its own copy of a test in the clean-up, which then looks like a
 * check:
 *
 *	mov  $-22,%ebx			mov  %eax,%ebx
 *	test %r12,%r12	(step @i)	test %r12,%r12	(the copy, for other results)
 *	jne  wait			jne  wait
 *
 * Returns the copy of step @i that other results run into, or LBR_NO_INSN.
 */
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

/*
 * The compiler can send a known error straight into the body of a later test for it:
 *
 *	if (!dentry) {
 *		err = -ESTALE;
 *		goto out;		jumps directly to "if (may_retry)"
 *	}
 *	...
 * out:	if (err == -ESTALE)
 *		if (may_retry)		only follows the check
 *
 * Returns the first step of @frame that lies where such a test would have led, or INT_MAX.
 */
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

/* Does step @i test a local variable, such as a count of tries, and not memory or a result? */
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
	/* A compiler that knows the callee may keep it in a caller-saved register over the call. */
	if (lbr_tracker__step(t, def)->opaque)
		return test->dst.kind == LBR_OPERAND_REG && test->dst.reg != LBR_REG_RESULT &&
		       LBR_CALLER_SAVED & 1 << test->dst.reg;
	return t->r.log[def].frame == t->r.log[i].frame &&
	       lbr_emu__test(state, lbr_tracker__op(t, i)->cc) != LBR_UNKNOWN;
}

/*
 * Is step @i the end of a retry loop? It tests a counter after a call, and its other branch comes
 * round to it again. The real failure was further up.
 *
 *	unlock();
 *	if (!tries++)
 *		goto again;
 *	return -EBUSY;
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
	return lbr_outcomes__from(step->cfg, lbr_cfg__successor(step->cfg, step->idx, !step->taken),
				  state, &q) & LBR_GIVES_WATCHED;
}

static void add_suspect(struct lbr_decision *found, s32 i)
{
	if (found->nr_suspects < LBR_MAX_SUSPECTS)
		found->suspects[found->nr_suspects++] = i;
	else
		found->unproven = true;
}

/* Hold step @i to the branch that it took. @copy is held with it, unless it is LBR_NO_INSN. */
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
	/* In a loop, keep the newest outcome: that is the one which leads out. */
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

/* True if step @i is the check. Otherwise it is passed over, held, or added as a suspect. */
static bool is_the_check(struct frame_scan *s, s32 i)
{
	struct lbr_emu state;
	u32 answer, copy = LBR_NO_INSN;

	lbr_replay__state(&s->t->r, i, &state);
	answer = analyze_other_branch(s, i, false, state);
	/*
	 * The other branch may only fail because a later check would have failed too, on what a
	 * callee gave. That must not hide this one, which came first. So ask again without those
	 * values.
	 */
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
		/* "if (err) return err;" after a call that succeeded did not cause this error. */
		return false;
	} else if (!s->found->picks_error) {
		/* Only the newest of these counts. Older ones are checks that were passed. */
		add_suspect(s->found, i);
		s->found->picks_error = true;
	}
	return false;
}

/* Each held conditional is a suspect, unless the check's other branch runs into it too. */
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

/* Scan one frame backwards from @start, and fill in @found. */
void lbr_tracker__decide(struct lbr_tracker *t, const struct lbr_scan_start *start,
			 struct lbr_decision *found)
{
	scan_frame(t, start, found);
	/*
	 * In a function that always fails, every test that was passed picks one error over another.
	 * If a call came between the test and the error, take it for a test that was passed, and
	 * let the search go on in the callers.
	 */
	if (found->check == LBR_NO_STEP && found->picks_error && found->nr_suspects == 1 &&
	    calls_before_error(t, found->suspects[0]) &&
	    lbr_tracker__fires(t, LBR_RULE_CANNOT_SUCCEED, found->suspects[0])) {
		found->nr_suspects = 0;
		found->picks_error = false;
		t->doubts |= LBR_DOUBT_UNLISTED;
	}
}
