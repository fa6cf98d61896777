// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "reason.h"

static const char *const reasons[] = {
	[LBR_REASON_NO_RECORD]	= "The LBR was not running on that CPU, so there are no branches.",
	[LBR_REASON_FOREIGN]	= "Another user of the LBR had changed its filter, so the branches were dropped.",
	[LBR_REASON_FILTER]	= "The branch filter recorded no conditionals.",
	[LBR_REASON_NO_TEXT]	= "The function's code is not in the recording.",
	[LBR_REASON_NO_FIT]	= "No path through the code was found that returns this value.",
	[LBR_REASON_DATA]	= "No check made the error: it was read from memory, or passed in.",
	[LBR_REASON_ALWAYS]	= "No check made the error: this code always returns it.",
	[LBR_REASON_LIMIT]	= "Not explained: the report has reached its limit of time or memory.",
};

static void say_callee(struct lbr_out *out, const struct lbr_explanation *expl)
{
	const struct lbr_func *callee = lbr_expl__callee(expl, expl->verdict.headline.callee);

	if (!lbr_engine__has_branches(expl->input->recording.meta.engine))
		lbr_out__add(out, "By the code alone, the error comes out of a call.");
	else if (callee)
		lbr_out__add(out, "The error came out of %s(), which the record cannot see into.",
			     callee->name);
	else
		lbr_out__add(out, "The error came out of an indirect call, which the record cannot see into.");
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

static void say_replaced(struct lbr_out *out, const struct lbr_explanation *expl)
{
	u64 addr = expl->verdict.headline.callee;
	const struct lbr_func *func = lbr_expl__callee(expl, addr);

	if (!addr)
		func = lbr_text__find(&expl->input->recording.text, expl->example.target->addr);
	if (func && func->replaced_by)
		lbr_out__add(out, "The error came out of %s(), whose result is up to %s.",
			     func->name, func->replaced_by);
	else
		lbr_out__add(out, "The error came out of a function that other code has replaced.");
}

/* How sure it is that the headline decided. NULL if there is nothing to add. */
static const char *doubt_of(const struct lbr_explanation *expl)
{
	const struct lbr_placed *placed = &expl->placed;

	if (expl->verdict.from_code && placed->kind == LBR_EXACT && !lbr_expl__failed(expl))
		return "Inferred from the code: no other check leads here.";
	if (expl->verdict.from_code && placed->kind == LBR_EXACT &&
	    expl->chain.evidence->target->channel == LBR_CHANNEL_LOG)
		return "Inferred from the code: no other check leads to the kernel's message.";
	if (expl->verdict.is_forced && placed->kind == LBR_EXACT)
		return "Inferred from the code: once the call below had failed, nothing else could follow.";
	if (expl->verdict.from_code && placed->kind == LBR_EXACT)
		return "Inferred from the code: no other check can return this error.";
	if (expl->verdict.from_code && placed->kind == LBR_AMBIGUOUS && placed->candidates.nr > 1)
		return expl->verdict.exhaustive ?
			"Inferred from the code, without branches: the first of these is no likelier than the rest." :
			"Inferred from the code, without branches: these are equally likely, and there may be others.";
	if (expl->verdict.from_code)
		return "Inferred from the code, without branches.";
	if (placed->kind != LBR_AMBIGUOUS)
		return NULL;
	if (placed->candidates.nr != 1)
		return "The record cannot tell which of these decided.";
	if (placed->line_is_guessed)
		return "The instruction is known, but the compiler kept no line for it: this is the nearest.";
	if (placed->may_have_twin)
		return "The instruction is known, but the compiler may have merged the next check into it.";
	if (placed->is_blurred)
		return "The instruction is known, but this compiler marks no statements, so the check may be a neighbour of this line.";
	if (placed->may_be_clean_up)
		return "This test led to the error, but it may be clean-up that follows an earlier check.";
	return "This is the likeliest check, but the record leaves room for another.";
}

bool lbr_say__reason(struct lbr_out *out, const struct lbr_explanation *expl)
{
	const struct lbr_verdict *verdict = &expl->verdict;
	enum lbr_kind kind = expl->placed.kind;

	if (verdict->reason == LBR_REASON_BAD_ADDRESS)
		say_bad_address(out, expl);
	else if (verdict->reason == LBR_REASON_REPLACED)
		say_replaced(out, expl);
	else if (verdict->reason < ARRAY_SIZE(reasons) && reasons[verdict->reason])
		lbr_out__add(out, "%s", reasons[verdict->reason]);
	else if (kind == LBR_INTERRUPTED && verdict->cut == LBR_CUT_UNSAVED)
		lbr_out__add(out, "The record leads into %s.", lbr_cut__name(verdict->cut));
	else if (kind == LBR_INTERRUPTED)
		lbr_out__add(out, "The record was overwritten by %s.", lbr_cut__name(verdict->cut));
	else if (kind == LBR_OUT_OF_REACH)
		lbr_out__add(out, "The decision is older than %s.",
			     verdict->cut == LBR_CUT_GAP ? "what the probes saw" : "the record");
	else if (kind == LBR_CALLEE)
		say_callee(out, expl);
	else if (doubt_of(expl))
		lbr_out__add(out, "%s", doubt_of(expl));
	else
		return false;
	return true;
}
