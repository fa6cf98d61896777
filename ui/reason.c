// SPDX-License-Identifier: GPL-2.0
/*
 * The sentence below a verdict that says how sure it is, or why it names no check. JSON has it as
 * "reason". Operators read these without the docs, so they avoid the project's own terms.
 */
#include <errno.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "reason.h"

struct doubt_sentence {
	u32		doubt;
	const char	*text;
};

/* Why no check was found. The first entry that matches a doubt is used. */
static const struct doubt_sentence no_check_sentences[] = {
	{ LBR_DOUBT_NO_LBR, "The check is unknown: the CPU's branch recorder (LBR) was not running." },
	{ LBR_DOUBT_FOREIGN_FILTER, "The check is unknown: another tool had changed the filter of the CPU's branch recorder (LBR)." },
	{ LBR_DOUBT_NO_CONDITIONALS, "The check is unknown: the branch filter (-j) left out conditional jumps." },
	{ LBR_DOUBT_NO_TEXT, "The function's code is not in the recording." },
	{ LBR_DOUBT_NO_FIT, "No path through the code was found that returns this value." },
	{ LBR_DOUBT_FROM_MEMORY, "No check made the error: it was read from memory, or passed in." },
	{ LBR_DOUBT_UNCONDITIONAL, "No check made the error: this code always returns it." },
	{ LBR_DOUBT_LIMIT, "Not explained: the report has reached its limit of time or memory." },
	{}
};

/* Why the only candidate may be wrong. The first entry that matches a doubt is used. */
static const struct doubt_sentence unsure_check_sentences[] = {
	{ LBR_DOUBT_OTHER_VALUES, "This line may be wrong: the values that were read at the check do not fit it." },
	{ LBR_DOUBT_OTHER_VARIABLE, "This line may be wrong: the instruction that decided compares a variable that is not on it." },
	{ LBR_DOUBT_NO_LINE, "This is only the nearest line: the compiler kept none for the instruction that decided." },
	{ LBR_DOUBT_NOT_IN_SOURCE, "This line may be wrong: the source does not show that it leads to the failure." },
	{ LBR_DOUBT_MERGED, "This line may be wrong: the compiler may have merged another check into the same instruction." },
	{ LBR_DOUBT_PASSED_ON, "This test led to the failure, but it may only pass on what an earlier check decided." },
	{ ~0U, "This is the likeliest check, but the recording does not rule out another." },
	{}
};

static const char *sentence_for(const struct doubt_sentence *table, u32 doubts)
{
	while (table->text && !(table->doubt & doubts))
		table++;
	return table->text;
}

static void say_callee(struct lbr_out *out, const struct lbr_explanation *expl)
{
	const struct lbr_func *callee = lbr_expl__callee(expl, expl->verdict.headline.callee);

	if (!lbr_engine__has_branches(expl->input->recording.meta.engine) &&
	    !expl->verdict.plan.callers.nr)
		lbr_out__add(out, "Inferred from the code alone: the error came out of a called function.");
	else if (callee)
		lbr_out__add(out, "The error came out of %s(), and the recording does not show what happened inside.",
			     callee->name);
	else
		lbr_out__add(out, "The error came out of an indirect call, and the recording does not show what happened inside.");
}

static void say_bad_address(struct lbr_out *out, const struct lbr_explanation *expl)
{
	const struct lbr_site *site = &expl->placed.headline.site;
	const struct lbr_func *callee = lbr_expl__callee(expl, site->callee);

	lbr_out__add(out, "A bad user address was the cause: ");
	if (site->is_copy && callee)
		lbr_out__add(out, "%.*s() failed on it.", (int)strcspn(callee->name, "."),
			     callee->name);
	else
		lbr_out__add(out, "the kernel faulted on it.");
}

/* A livepatch or a BPF program gave the result in place of the function's own code. */
static void say_replaced(struct lbr_out *out, const struct lbr_explanation *expl)
{
	u64 addr = expl->verdict.headline.callee;
	const struct lbr_func *func = lbr_expl__callee(expl, addr);

	if (!addr)
		func = lbr_text__find(&expl->input->recording.text, expl->example.target->addr);
	if (func && func->replaced_by)
		lbr_out__add(out, "The error came out of %s(), whose result is decided by %s.",
			     func->name, func->replaced_by);
	else
		lbr_out__add(out, "The error came out of a function that other code has replaced.");
}

/* For a verdict that was inferred from the code, because no recorded branch shows the check. */
static const char *sentence_for_code(const struct lbr_explanation *expl)
{
	const struct lbr_placed *placed = &expl->placed;

	if (placed->kind != LBR_EXACT && placed->candidates.nr < 2)
		return "Inferred from the code alone, which does not rule out another check.";
	if (placed->kind != LBR_EXACT && lbr_confidence__is_exhaustive(&placed->confidence))
		return "Inferred from the code alone: it is one of these, and the first is no likelier than the rest.";
	if (placed->kind != LBR_EXACT)
		return "Inferred from the code alone: these are equally likely, and there may be others.";
	if (!lbr_expl__failed(expl))
		return "Inferred from the code: no other check leads here.";
	if (placed->confidence.route == LBR_ROUTE_LOG_CALL)
		return "Inferred from the code: no other check leads to the kernel's message.";
	if (placed->confidence.route == LBR_ROUTE_CALLEE_RESULT)
		return "Inferred from the code: a called function failed, and that can only lead to this check.";
	return "Inferred from the code: no other check can return this error.";
}

/* For a verdict that was inferred from a call record. */
static const char *sentence_for_calls(const struct lbr_explanation *expl)
{
	const struct lbr_placed *placed = &expl->placed;

	if (placed->kind == LBR_EXACT && lbr_saved__find(&expl->example, LBR_PIECE_BREAKPOINTS))
		return "Inferred from the kernel's function calls, and from breakpoints: no other check fits them.";
	if (placed->kind == LBR_EXACT)
		return "Inferred from the kernel's function calls: no other check fits them.";
	if (placed->candidates.nr < 2)
		return "Inferred from the kernel's function calls, which do not rule out another check.";
	if (lbr_confidence__is_exhaustive(&placed->confidence))
		return "Inferred from the kernel's function calls, which fit each of these equally well.";
	return "Inferred from the kernel's function calls, which fit each of these, and perhaps others.";
}

/* How sure it is that the named check decided. NULL if recorded branches prove it. */
static const char *sentence_for_check(const struct lbr_explanation *expl)
{
	const struct lbr_placed *placed = &expl->placed;

	if (placed->confidence.route == LBR_ROUTE_CALLS)
		return sentence_for_calls(expl);
	if (expl->verdict.from_code)
		return sentence_for_code(expl);
	if (placed->kind != LBR_AMBIGUOUS)
		return NULL;
	if (placed->candidates.nr != 1)
		return "The recording does not show which of these decided.";
	return sentence_for(unsure_check_sentences, lbr_confidence__doubts(&placed->confidence));
}

/* Add the sentence to the current line. Returns false if the verdict needs none. */
bool lbr_say__reason(struct lbr_out *out, const struct lbr_explanation *expl)
{
	const struct lbr_verdict *verdict = &expl->verdict;
	enum lbr_kind kind = expl->placed.kind;
	u32 why_none = verdict->confidence.route ? 0 : verdict->confidence.doubts;

	if (expl->example.target->channel == LBR_CHANNEL_WAIT && verdict->headline.cfg)
		lbr_out__add(out, "This is where it slept.");
	else if (lbr_verdict__has(verdict, LBR_DOUBT_REPEAT) && verdict->confidence.route)
		lbr_out__add(out, "Inferred from an earlier call: the program repeated this failure so often that it was only counted.");
	else if (verdict->is_bad_address)
		say_bad_address(out, expl);
	else if (lbr_verdict__has(verdict, LBR_DOUBT_REPLACED))
		say_replaced(out, expl);
	else if (sentence_for(no_check_sentences, why_none))
		lbr_out__add(out, "%s", sentence_for(no_check_sentences, why_none));
	else if (kind == LBR_INTERRUPTED && verdict->cut == LBR_CUT_UNSAVED)
		lbr_out__add(out, "The check is unknown: the recorded branches lead into %s.",
			     lbr_cut__name(verdict->cut));
	else if (kind == LBR_INTERRUPTED)
		lbr_out__add(out, "The check is unknown: the recorded branches were overwritten by %s.",
			     lbr_cut__name(verdict->cut));
	else if (kind == LBR_OUT_OF_REACH)
		lbr_out__add(out, "The check is unknown: it ran before %s.",
			     verdict->cut == LBR_CUT_GAP ? "the oldest branch that the probes saw" :
							   "the oldest recorded branch");
	else if (kind == LBR_CALLEE)
		say_callee(out, expl);
	else if (sentence_for_check(expl))
		lbr_out__add(out, "%s", sentence_for_check(expl));
	else
		return false;
	return true;
}
