// SPDX-License-Identifier: GPL-2.0
/*
 * Follows the returned value back along one path, by a dynamic backward slice, to its def. If the
 * def made a constant, decider.c finds the conditional that led to it. If not, the error came out
 * of a call or out of memory.
 *
 * The branch stack does not show the outcome of a select (cmov, setcc, sbb and their like), so each
 * one that the result depends on is tried with both. Each try gives findings, with a penalty for
 * whatever in the path contradicts it. Selects then count as conditionals.
 */
#include <errno.h>
#include <linux/kernel.h>
#include "lbrsnap/util/code/rematerialized.h"
#include "lbrsnap/util/errnos.h"
#include "tracker.h"

/* How often follow_tested() may move on to an older def. This only ends loops. */
#define MAX_FOLLOWED		32

#define PENALTY_UNLIKELY	1
#define PENALTY_CONTRADICTION	2
#define PENALTY_WRONG_RESULT	(1 << 20)

/* The innermost opaque call under which @step ran, or LBR_NO_STEP. Such steps are guesses. */
static s32 guessed_under(const struct lbr_tracker *t, s32 step)
{
	s32 call = t->r.log[t->r.log[step].frame].call;

	while (call != LBR_NO_STEP && !lbr_tracker__step(t, call)->opaque)
		call = t->r.log[t->r.log[call].frame].call;
	return call;
}

/* Add a finding without a check. @step is as far as the error was followed, or LBR_NO_STEP. */
static void report_none(struct lbr_tracker *t, u32 doubts, s32 step, u32 penalty)
{
	lbr_tracker__report(t, (struct lbr_confidence){ .doubts = doubts }, step, penalty);
}

static void report_check(struct lbr_tracker *t, s32 step, bool is_proven, u32 doubts)
{
	const struct lbr_confidence confidence = {
		.route = LBR_ROUTE_BRANCHES, .is_proven = is_proven, .doubts = t->doubts | doubts,
	};

	lbr_tracker__report(t, confidence, step, 0);
}

static void blame_call(struct lbr_tracker *t, s32 call, u32 penalty)
{
	bool is_older = lbr_tracker__step(t, call)->older;

	report_none(t, is_older ? LBR_DOUBT_TOO_OLD : LBR_DOUBT_UNSEEN_CALLEE, call, penalty);
}

/* Report what a scan found. False if the frame has nothing that could have avoided the error. */
static bool report_decision(struct lbr_tracker *t, const struct lbr_decision *found)
{
	bool is_proven = found->check != LBR_NO_STEP || found->nr_suspects;
	u32 doubts = 0;

	/* If the scan ran out of path, a suspect is more likely clean-up than the check. */
	if (found->cut_short && !found->picks_error) {
		report_none(t, LBR_DOUBT_TOO_OLD, LBR_NO_STEP, 0);
		return true;
	}
	if (t->r.loose)
		doubts |= LBR_DOUBT_UNSURE_CHAIN;
	if (found->unproven)
		doubts |= LBR_DOUBT_UNKNOWN_SIDE;
	if (found->has_clean_up && found->check == LBR_NO_STEP)
		doubts |= LBR_DOUBT_PASSED_ON;
	if (found->cut_short)
		doubts |= LBR_DOUBT_TOO_OLD;
	if (found->likeliest != LBR_NO_STEP)
		report_check(t, found->likeliest, is_proven, doubts);
	if (found->check != LBR_NO_STEP)
		report_check(t, found->check, is_proven, doubts);
	for (int i = 0; i < found->nr_suspects; i++)
		report_check(t, found->suspects[i], is_proven, doubts);
	return is_proven;
}

/*
 * Was the error computed from a callee's result, with no conditional? Then that arithmetic is the
 * check:
 *
 *	call   capable		return capable(cap) ? 0 : -EPERM;
 *	movzbl %al,%eax
 *	sub    $1,%eax
 */
static bool is_fused(const struct lbr_tracker *t, const struct lbr_path_slice *slice)
{
	bool foreign = false;

	for (int i = 0; i < slice->nr; i++) {
		if (t->r.log[slice->steps[i]].frame != t->r.log[slice->steps[0]].frame)
			foreign = true;
		else if (t->r.log[slice->steps[i]].in.select)
			return false;
	}
	return foreign;
}

/* Is the value of @def the error, and the result of a frame other than @caller? */
static bool is_callees_error(const struct lbr_tracker *t, s32 def, s32 caller)
{
	s32 frame = t->r.log[def].frame;
	const struct lbr_value *result = &t->r.log[frame].result;

	return frame != caller && result->def == def &&
	       lbr_value__is(result, t->r.retval, t->r.size);
}

static bool is_stored_error(const struct lbr_tracker *t, s32 step)
{
	const struct lbr_op *op = lbr_tracker__op(t, step);

	return lbr_op__moves_constant(op) && op->dst.kind == LBR_OPERAND_MEM &&
	       (u32)op->src.num == (u32)t->r.retval;
}

/*
 * "return err < 0 ? err : 0;" compiles to arithmetic too, but makes no new error. If @slice holds
 * the same error from a callee or a store, make that the result's def and return true.
 */
static bool passes_through(struct lbr_tracker *t, const struct lbr_path_slice *slice)
{
	for (int i = 1; i < slice->nr; i++) {
		if (is_callees_error(t, slice->steps[i], t->r.log[slice->steps[0]].frame) ||
		    is_stored_error(t, slice->steps[i])) {
			if (!lbr_tracker__fires(t, LBR_RULE_SAME_BY_ARITHMETIC, slice->steps[0]))
				break;
			t->r.result.def = slice->steps[i];
			return true;
		}
	}
	return false;
}

/* If the jump at step @i found a value equal to the error, the def of that value. */
static s32 def_found_equal(const struct lbr_tracker *t, s32 i)
{
	s32 flags = t->r.log[i].in.flags;

	if (flags < 0 || lbr_tracker__flow(t, i) != LBR_FLOW_JCC || !lbr_tracker__is_match(t, i))
		return LBR_DEF_NONE;
	if (!lbr_op__compares_with(lbr_tracker__op(t, flags), t->r.retval) ||
	    !lbr_is_errno((s32)t->r.retval))
		return LBR_DEF_NONE;
	return t->r.log[flags].in.values[0];
}

/*
 * Once it has compared err with a constant, the compiler may load the constant in place of err, so
 * that the error seems to be made anew:
 *
 *	cmp $-2,%eax		if (err == -ENOENT)
 *	jne out
 *	...
 *	mov $-2,%eax		return err;
 *
 * It cannot do that in another function, such as a fallback that is tried next. Returns the step of
 * the jump, or LBR_NO_STEP.
 */
static s32 find_comparison(const struct lbr_tracker *t, s32 from)
{
	s32 frame = t->r.log[from].frame, made = lbr_replay__step_of(t->r.result.def);

	for (s32 i = from; i >= frame; i--) {
		if (t->r.log[i].frame == frame && def_found_equal(t, i) != LBR_DEF_NONE &&
		    def_found_equal(t, i) != t->r.result.def &&
		    lbr_tracker__step(t, i)->cfg == lbr_tracker__step(t, made)->cfg)
			return i;
	}
	return LBR_NO_STEP;
}

/* The value of the register that @check tests. */
static struct lbr_value tested_value(struct lbr_tracker *t, s32 check)
{
	s32 flags = t->r.log[check].in.flags;
	const struct lbr_operand *tested = &lbr_tracker__op(t, flags)->dst;
	struct lbr_emu state;

	if (tested->kind != LBR_OPERAND_REG)
		return lbr_value__unknown(LBR_DEF_NONE);
	lbr_replay__state(&t->r, flags, &state);
	return state.regs[tested->reg];
}

/* Can a compiler know that @value, which the step @check tests, is the error if the test fails? */
static bool is_known_error(struct lbr_tracker *t, s32 check, s32 def,
			   const struct lbr_value *value)
{
	if (t->r.log[def].frame == t->r.log[check].frame)
		return t->r.retval && lbr_value__is(value, t->r.retval, t->r.size);
	if (!is_callees_error(t, def, t->r.log[check].frame))
		return false;
	/* For -EPERM, it takes no more than knowing that the result is from -1 to 0. */
	return !t->r.retval || (s32)t->r.retval == -EPERM ||
	       lbr_cfg__has_one_error(t->out->text, lbr_tracker__step(t, def)->cfg, t->r.retval);
}

/*
 * The compiler also loads the result anew after "if (!ok)", for NULL and false, and after "if
 * (err)" where the callee has only one error; see rematerialized.c. Returns the def of ok or err if
 * @check is such a test, or else LBR_DEF_NONE.
 */
static s32 def_found_failed(struct lbr_tracker *t, s32 check)
{
	const struct lbr_step *step = lbr_tracker__step(t, check);
	s32 flags = t->r.log[check].in.flags, def;
	struct lbr_value value;

	if (flags < 0 || !lbr_op__tests_register(lbr_tracker__op(t, flags)) ||
	    (lbr_tracker__op(t, flags)->dst.size == 1) != (t->r.size == 1))
		return LBR_DEF_NONE;
	def = t->r.log[flags].in.values[0];
	value = tested_value(t, check);
	if (def >= 0 && is_known_error(t, check, def, &value))
		return def;
	if (value.known >= t->r.size && !lbr_value__is(&value, t->r.retval, t->r.size))
		return LBR_DEF_NONE;
	if (!lbr_cfg__may_test_error(t->out->text, step->cfg, step->idx, step->taken, t->r.retval))
		return LBR_DEF_NONE;
	if (def < 0 || lbr_tracker__step(t, def)->opaque)
		return def;
	/* The path does not show that the value was the error, so the test stays a candidate. */
	t->doubts |= LBR_DOUBT_PASSED_ON;
	return LBR_DEF_NONE;
}

static void blame_def(struct lbr_tracker *t);

/* Is the value with @def known to be the error, or picked by a select that may make it so? */
static bool can_be_error(const struct lbr_tracker *t, s32 def)
{
	struct lbr_path_slice slice = {};

	lbr_path_slice__add(&slice, t, def);
	for (int i = 0; i < slice.nr; i++) {
		if (t->r.log[slice.steps[i]].in.select)
			return true;
	}
	return is_callees_error(t, def, LBR_NO_STEP) || is_stored_error(t, def);
}

/* The error is older than it seemed. Report the findings for its true def, @def. */
static void blame_older(struct lbr_tracker *t, s32 def)
{
	if (def < 0) {
		report_none(t, LBR_DOUBT_TOO_OLD, LBR_NO_STEP, 0);
	} else if (lbr_tracker__step(t, def)->opaque) {
		blame_call(t, def, 0);
	} else if (t->r.log[def].in.load) {
		report_none(t, LBR_DOUBT_FROM_MEMORY, def, 0);
	} else if (guessed_under(t, def) != LBR_NO_STEP && !can_be_error(t, def)) {
		/* The real callee may have called the guessed function, and made its own error. */
		blame_call(t, guessed_under(t, def), 0);
	} else {
		t->r.result.def = def;
		blame_def(t);
	}
}

/*
 * If the frame only passed on an error that it had tested, blame that error's def instead, and
 * return true:
 *
 *	err = f();
 *	if (err == -ENOENT) {
 *		if (optional)		can only override the error, so f() has the check
 *			return 0;
 *		if (can_retry)		would have tried something else: a candidate too
 *			return g();
 *	}
 *	return err;
 */
static bool follow_tested(struct lbr_tracker *t, s32 from, const struct lbr_decision *found)
{
	s32 test = find_comparison(t, from), made = t->r.result.def, def = LBR_DEF_NONE;

	if (test != LBR_NO_STEP)
		def = def_found_equal(t, test);
	else if (found->check != LBR_NO_STEP)
		def = def_found_failed(t, found->check);
	if (def == LBR_DEF_NONE || def == made || ++t->nr_followed > MAX_FOLLOWED)
		return false;
	if (test != LBR_NO_STEP ? !lbr_tracker__fires(t, LBR_RULE_EQUAL_ERROR, test) :
				  !lbr_tracker__fires(t, LBR_RULE_ONLY_ERROR, found->check))
		return false;
	blame_older(t, def);
	t->r.result.def = made;
	/* "if (f()) return -EINVAL;" compiles to the same as passing f()'s only error on. */
	if (test == LBR_NO_STEP ? !!t->r.retval : found->check > test && !found->overrides)
		report_check(t, found->check, true, 0);
	return true;
}

/* Is some code unreachable? A static key leaves the branch that it does not take like that. */
static bool has_dead_code(struct lbr_cfg *cfg)
{
	for (u32 idx = 0; idx < cfg->nr_real; idx++) {
		if (!cfg->insns[idx].reachable && lbr_cfg__is_orphan(cfg, idx))
			return true;
	}
	return false;
}

/* Find where the frame that ends with step @last has stored the error. False if nowhere. */
static bool find_store(struct lbr_tracker *t, s32 last, struct lbr_slot *found)
{
	struct lbr_emu state;

	lbr_replay__state(&t->r, last, &state);
	for (int i = 0; i < LBR_NR_SLOTS; i++) {
		const struct lbr_slot *slot = &state.slots[i];
		bool is_own = slot->base == state.regs[LBR_REG_STACK].base &&
			      slot->offset < (s64)state.regs[LBR_REG_STACK].num;

		if (slot->size && !is_own && slot->value.def == t->r.result.def &&
		    slot->value.known) {
			*found = *slot;
			return true;
		}
	}
	return false;
}

/* Look for the check in the frame that made the result, and then in its callers. */
static void blame_frames(struct lbr_tracker *t, const struct lbr_path_slice *slice)
{
	s32 made = lbr_replay__step_of(t->r.result.def);
	s32 frame = t->r.log[made].frame, call = LBR_NO_STEP;

	for (;;) {
		const struct lbr_logged *head = &t->r.log[frame];
		struct lbr_scan_start start = {
			.from = call == LBR_NO_STEP ? head->last : call,
			.call = call, .slice = slice,
		};
		struct lbr_decision found;

		if (head->result.def != t->r.result.def &&
		    !find_store(t, head->last, &start.result_in)) {
			report_none(t, LBR_DOUBT_FROM_MEMORY, made, 0);
			return;
		}
		lbr_tracker__decide(t, &start, &found);
		/* A function that stores the error may leave a copy in %rax by chance. */
		if (found.check == LBR_NO_STEP && !found.nr_suspects && !start.result_in.size &&
		    head->call != LBR_NO_STEP && find_store(t, head->last, &start.result_in))
			lbr_tracker__decide(t, &start, &found);
		if (follow_tested(t, start.from, &found) || report_decision(t, &found))
			return;
		if (head->call == LBR_NO_STEP) {
			report_none(t, LBR_DOUBT_UNCONDITIONAL, made, 0);
			return;
		}
		/* A function pointer or a static key chose this code, and no caller's check did. */
		if (!lbr_step__insn(lbr_tracker__step(t, head->call))->target ||
		    has_dead_code(lbr_tracker__step(t, start.from)->cfg)) {
			report_none(t, LBR_DOUBT_UNSEEN_CALLEE | LBR_DOUBT_UNCONDITIONAL, made, 0);
			return;
		}
		call = head->call;
		frame = t->r.log[call].frame;
	}
}

/* Report the findings for a result that is the error as a constant, from t->r.result.def. */
static void blame_def(struct lbr_tracker *t)
{
	struct lbr_path_slice slice = {};

	lbr_path_slice__add(&slice, t, t->r.result.def);
	if (passes_through(t, &slice))
		blame_def(t);
	else if (is_fused(t, &slice) && lbr_tracker__fires(t, LBR_RULE_FUSED_CHECK, slice.steps[0]))
		report_check(t, t->r.result.def, true, 0);
	else
		blame_frames(t, &slice);
}

static bool has_gap(const struct lbr_path *path)
{
	lbr_array__for_each(&path->steps, step) {
		if (step->gap)
			return true;
	}
	return false;
}

/* Report each call whose result went into the value. False if there is none. */
static bool blame_calls(struct lbr_tracker *t, const struct lbr_path_slice *slice, u32 penalty)
{
	bool any = false;

	for (int i = 0; i < slice->nr; i++) {
		if (lbr_tracker__step(t, slice->steps[i])->opaque) {
			blame_call(t, slice->steps[i], penalty);
			any = true;
		}
	}
	if (any && slice->older && has_gap(t->r.path))
		report_none(t, LBR_DOUBT_TOO_OLD, LBR_NO_STEP, penalty);
	return any;
}

/* The replay could not compute the result. Blame the call or the load that it came from. */
static void blame_unknown(struct lbr_tracker *t, const struct lbr_path_slice *slice)
{
	u32 unlikely = t->r.nr_forced ? PENALTY_UNLIKELY : 0;
	s32 def = t->r.result.def, call;
	bool older = slice->older;

	if (def >= 0 && lbr_tracker__step(t, def)->opaque) {
		/* Could the path have gone as it did, had this call returned the error? */
		t->r.failing_call = def;
		lbr_replay__run(&t->r);
		t->r.failing_call = LBR_NO_STEP;
		t->penalty = t->r.contradictions * PENALTY_CONTRADICTION;
		blame_call(t, def, 0);
		return;
	}
	if (blame_calls(t, slice, unlikely))
		return;
	for (int i = 0; i < slice->nr; i++)
		older |= t->r.log[slice->steps[i]].from_stack;
	call = guessed_under(t, lbr_replay__step_of(def));
	if (older && has_gap(t->r.path))
		report_none(t, LBR_DOUBT_TOO_OLD, LBR_NO_STEP, unlikely);
	else if (call != LBR_NO_STEP)
		blame_call(t, call, unlikely);
	else
		report_none(t, LBR_DOUBT_FROM_MEMORY, max(def, LBR_NO_STEP), unlikely);
}

static s32 find_unknown_select(const struct lbr_tracker *t, const struct lbr_path_slice *slice)
{
	for (int i = 0; i < slice->nr; i++) {
		const struct lbr_insn_inputs *in = &t->r.log[slice->steps[i]].in;

		if (in->select && in->outcome == LBR_UNKNOWN)
			return slice->steps[i];
	}
	return LBR_NO_STEP;
}

/* Replay the path with the outcomes of selects that are assumed so far, and report its findings. */
static void blame_result(struct lbr_tracker *t)
{
	struct lbr_path_slice slice = {};
	s32 select;

	lbr_replay__run(&t->r);
	t->doubts = 0;
	t->penalty = t->r.contradictions * PENALTY_CONTRADICTION;
	lbr_path_slice__add(&slice, t, t->r.result.def);
	select = find_unknown_select(t, &slice);

	if (lbr_value__is(&t->r.result, t->r.retval, t->r.size)) {
		blame_def(t);
	} else if (t->r.result.known >= t->r.size) {
		report_none(t, LBR_DOUBT_NO_FIT, LBR_NO_STEP, PENALTY_WRONG_RESULT);
	} else if (select != LBR_NO_STEP && t->r.nr_forced < LBR_MAX_FORCED) {
		int n = t->r.nr_forced++;

		for (int outcome = LBR_FALSE; outcome <= LBR_TRUE; outcome++) {
			t->r.forced[n].step = select;
			t->r.forced[n].outcome = outcome;
			blame_result(t);
		}
		t->r.nr_forced--;
	} else {
		blame_unknown(t, &slice);
	}
}

/*
 * PENALTY_UNLIKELY only ranks the findings of one path, which begin at @first. Take it off the best
 * of them, so that the path does not lose to another for it.
 */
static void forgive_least_unlikely(struct lbr_findings *findings, size_t first)
{
	u32 least = UINT32_MAX;

	for (size_t i = first; i < findings->all.nr; i++)
		least = min(least, findings->all.at[i].penalty);
	for (size_t i = first; i < findings->all.nr; i++) {
		if (findings->all.at[i].penalty == least)
			findings->all.at[i].penalty &= ~PENALTY_UNLIKELY;
	}
}

/*
 * Add to @findings the explanations that @path gives for returning @retval, of which @size bytes
 * count. Returns 0 or -ENOMEM.
 */
int lbr_path__blame(const struct lbr_path *path, u64 retval, u8 size,
		    struct lbr_findings *findings)
{
	struct lbr_tracker t = { .out = findings };
	size_t first = findings->all.nr;

	if (lbr_replay__init(&t.r, path, &findings->props, retval, size))
		return -ENOMEM;
	blame_result(&t);
	forgive_least_unlikely(findings, first);
	lbr_replay__exit(&t.r);
	return t.err;
}

/* Of the findings with the least penalty, the surest. NULL if there is none. */
const struct lbr_finding *lbr_findings__best(const struct lbr_findings *findings)
{
	const struct lbr_finding *best = findings->all.nr ? findings->all.at : NULL;

	lbr_array__for_each(&findings->all, found) {
		if (found->penalty < best->penalty ||
		    (found->penalty == best->penalty && lbr_confidence__kind(&found->confidence) >
							lbr_confidence__kind(&best->confidence)))
			best = found;
	}
	return best;
}

void lbr_findings__exit(struct lbr_findings *findings)
{
	lbr_array__free(&findings->all);
	lbr_constprops__exit(&findings->props);
}
