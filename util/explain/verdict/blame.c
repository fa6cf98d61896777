// SPDX-License-Identifier: GPL-2.0
/*
 * Follows the returned value back along one path, by a dynamic backward slice, to
 * the step that made it. If that made a constant, decider.c finds the conditional.
 * If not, the error came out of a call or out of memory.
 *
 * The record does not show which way a select (cmov, setcc, sbb and their like)
 * went, so each one that the result depends on is tried both ways. Each try gives an
 * account of the failure, with a penalty for whatever it has to overlook. Selects
 * then count as conditionals.
 */
#include <errno.h>
#include <linux/kernel.h>
#include "lbrsnap/util/code/rematerialized.h"
#include "lbrsnap/util/errnos.h"
#include "tracker.h"

/* How often an error may turn out to be an older one that was tested. This only ends loops. */
#define MAX_FOLLOWED		32

#define PENALTY_UNLIKELY	1
#define PENALTY_CONTRADICTION	2
#define PENALTY_WRONG_RESULT	(1 << 20)

/* The opaque call that a frame was only guessed to run under, or LBR_NO_STEP. */
static s32 guessed_under(const struct lbr_tracker *t, s32 step)
{
	s32 call = t->r.log[t->r.log[step].frame].call;

	while (call != LBR_NO_STEP && !lbr_tracker__step(t, call)->opaque)
		call = t->r.log[t->r.log[call].frame].call;
	return call;
}

/* An account without a check. @step is where the trail ends, or LBR_NO_STEP. */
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

	/* With the decider out of reach, a rival is more likely clean-up than the check. */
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

/* Arithmetic that turns a callee's result into the error is itself the check. */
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

/* Did the function in which step @def ran return its value, and is that the error? */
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

/* "err < 0 ? err : 0" is arithmetic too, but makes nothing new. If so, go back to the callee's. */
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

/* If the conditional at step @i found a value equal to the result, the origin of that value. */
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
 * After "if (err == -ENOENT)" the compiler may load that constant in place of err, so
 * that the error seems to be made anew. It cannot do that in another function, such as a
 * fallback that is tried next. Returns the step of that test, or LBR_NO_STEP.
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

/* Can a compiler know that @value, which @check tests, is the error if it is not 0? */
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
 * The same happens after "if (!ok)" for NULL and false, and after "if (err)" where there is
 * only one error; see rematerialized.c. Returns the origin of ok or err, or LBR_DEF_NONE.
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
	/* The path does not show the value, so this test is only one candidate. */
	if (def < 0 || lbr_tracker__step(t, def)->opaque)
		return def;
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

/* The error is older than it seemed: it is the value with @def. */
static void blame_older(struct lbr_tracker *t, s32 def)
{
	if (def < 0) {
		report_none(t, LBR_DOUBT_TOO_OLD, LBR_NO_STEP, 0);
	} else if (lbr_tracker__step(t, def)->opaque) {
		blame_call(t, def, 0);
	} else if (t->r.log[def].in.load) {
		report_none(t, LBR_DOUBT_FROM_MEMORY, def, 0);
	} else if (guessed_under(t, def) != LBR_NO_STEP && !can_be_error(t, def)) {
		/* The function that was guessed may be one that the true callee called. */
		blame_call(t, guessed_under(t, def), 0);
	} else {
		t->r.result.def = def;
		blame_def(t);
	}
}

/*
 * If the frame only passed on an error that it had tested, blame that instead, and return
 * true. A later check that can only override the error with a constant has left it intact.
 * One that would have tried something else has a claim too.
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

/* A static key that is patched one way leaves the code for the other out of reach. */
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
		/* No conditional picks a function behind a pointer, or the side of a static key. */
		if (!lbr_step__insn(lbr_tracker__step(t, head->call))->target ||
		    has_dead_code(lbr_tracker__step(t, start.from)->cfg)) {
			report_none(t, LBR_DOUBT_UNSEEN_CALLEE | LBR_DOUBT_UNCONDITIONAL, made, 0);
			return;
		}
		call = head->call;
		frame = t->r.log[call].frame;
	}
}

/* The result is a constant, with the origin that the replay now gives it. */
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

/* An unlikely account only yields to a better one of its own path: nothing speaks against that. */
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

/* Add the accounts that @path gives of returning @retval, of which @size bytes count. */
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

/* Of the accounts that overlook least, the surest. NULL if there is none. */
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
