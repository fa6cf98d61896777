// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "reason.h"

/* Room for FUNCTION@MODULE, with any name that the kernel allows. */
#define MAX_TARGET_LEN 1100

static const char *const excuses[] = {
	[LBR_EXCUSE_NO_RECORD]	= "The LBR was not running on that CPU, so there are no branches.",
	[LBR_EXCUSE_FOREIGN]	= "Another user of the LBR had changed its filter, so the branches were dropped.",
	[LBR_EXCUSE_FILTER]	= "The branch filter recorded no conditionals.",
	[LBR_EXCUSE_NO_TEXT]	= "The function's code is not in the recording.",
	[LBR_EXCUSE_NO_FIT]	= "No path through the code was found that returns this value.",
	[LBR_EXCUSE_DATA]	= "No check made the error: it was read from memory, or passed in.",
	[LBR_EXCUSE_ALWAYS]	= "No check made the error: this code always returns it.",
	[LBR_EXCUSE_LIMIT]	= "Not explained: the report has reached its limit of time or memory.",
};

static void say_callee(struct lbr_out *out, const struct lbr_route *route)
{
	const struct lbr_func *callee = lbr_route__callee(route, route->verdict.headline.callee);

	if (route->input->recording.meta.engine == LBR_ENGINE_EXIT)
		lbr_out__add(out, "By the code alone, the error comes out of a call.");
	else if (callee)
		lbr_out__add(out, "The error came out of %s(), which the record cannot see into.",
			     callee->name);
	else
		lbr_out__add(out, "The error came out of an indirect call, which the record cannot see into.");
}

/* How sure it is that the headline decided. NULL if there is nothing to add. */
static const char *doubt_of(const struct lbr_route *route)
{
	const struct lbr_placed *placed = &route->placed;

	if (route->verdict.from_code && placed->kind == LBR_EXACT)
		return "Inferred from the code: no other check can return this error.";
	if (route->verdict.from_code)
		return "Inferred from the code, without branches.";
	if (placed->kind != LBR_AMBIGUOUS)
		return NULL;
	if (placed->candidates.nr != 1)
		return "The record cannot tell which of these decided.";
	if (placed->line_is_guessed)
		return "The instruction is known, but the compiler kept no line for it: this is the nearest.";
	return "This is the likeliest check, but the record leaves room for another.";
}

bool lbr_say__reason(struct lbr_out *out, const struct lbr_route *route)
{
	const struct lbr_verdict *verdict = &route->verdict;
	enum lbr_kind kind = route->placed.kind;

	if (verdict->cut == LBR_CUT_BAD_ADDRESS && route->example.retval == -EFAULT)
		lbr_out__add(out, "A bad user address was the cause: the kernel faulted on it.");
	else if (verdict->excuse < ARRAY_SIZE(excuses) && excuses[verdict->excuse])
		lbr_out__add(out, "%s", excuses[verdict->excuse]);
	else if (kind == LBR_INTERRUPTED)
		lbr_out__add(out, "The record was overwritten by %s.", lbr_cut__name(verdict->cut));
	else if (kind == LBR_OUT_OF_REACH)
		lbr_out__add(out, "The decision is older than %s.",
			     verdict->cut == LBR_CUT_GAP ? "what the probes saw" : "the record");
	else if (kind == LBR_CALLEE)
		say_callee(out, route);
	else if (doubt_of(route))
		lbr_out__add(out, "%s", doubt_of(route));
	else
		return false;
	return true;
}

static void say_function(struct lbr_out *out, const char *name, const char *module)
{
	char word[MAX_TARGET_LEN];

	scnprintf(word, sizeof(word), "%s%s%s", name, module ? "@" : "", module ?: "");
	lbr_out__word(out, word);
}

static void say_target(struct lbr_out *out, const struct lbr_route *route)
{
	const struct lbr_target *target = route->example.target;
	const struct lbr_func *func = lbr_text__find(&route->input->recording.text, target->addr);
	char word[MAX_TARGET_LEN];

	if (target->syscall) {
		scnprintf(word, sizeof(word), "syscall:%s", target->syscall);
		lbr_out__word(out, word);
	} else {
		say_function(out, target->name, func ? func->module : NULL);
	}
}

/* No more branches would settle these, but the call's arguments may. */
static bool depends_on_data(const struct lbr_route *route)
{
	return route->placed.kind == LBR_AMBIGUOUS || route->verdict.excuse == LBR_EXCUSE_DATA ||
	       route->verdict.excuse == LBR_EXCUSE_ALWAYS;
}

/* The options and the target for a run of 'why' that would see more. */
static void say_closer_look(struct lbr_out *out, const struct lbr_route *route)
{
	const struct lbr_func *callee = lbr_route__callee(route, route->verdict.headline.callee);
	const struct lbr_func *unseen = lbr_route__callee(route, route->verdict.unseen);
	const struct lbr_meta *meta = &route->input->recording.meta;
	bool probing = meta->engine == LBR_ENGINE_PROBE;

	if (probing && unseen && !unseen->probed) {
		lbr_out__add(out, "--also ");
		say_function(out, unseen->name, unseen->module);
	} else if (meta->engine != LBR_ENGINE_EXIT && depends_on_data(route)) {
		lbr_out__add(out, "--args");
	} else if (route->verdict.excuse == LBR_EXCUSE_FILTER) {
		lbr_out__add(out, "-j cond");
	} else if (callee && lbr_func__can_be_target(callee) &&
		   (probing || route->placed.kind == LBR_CALLEE)) {
		say_function(out, callee->name, callee->module);
		return;
	} else if (meta->has_kprobes && !strstarts(route->example.target->name, "bpf:")) {
		lbr_out__add(out, "--engine probe");
	} else {
		lbr_out__add(out, "--args");
	}
	lbr_out__add(out, " ");
	say_target(out, route);
}

/* The command to try, for every failure that is not explained exactly. */
bool lbr_say__next_step(struct lbr_out *out, const struct lbr_route *route)
{
	enum lbr_excuse excuse = route->verdict.excuse;
	char buf[LBR_ERROR_NAME_LEN];

	if (route->placed.kind == LBR_EXACT || !lbr_route__failed(route))
		return false;
	if (excuse == LBR_EXCUSE_NO_RECORD || excuse == LBR_EXCUSE_FOREIGN) {
		lbr_out__add(out, "perf lbrsnap check");
	} else if (excuse == LBR_EXCUSE_LIMIT) {
		const char *error = lbr_route__error(route, buf);

		/* --errno cannot select a value that --retval made a failure. */
		if (strcmp(error, "0"))
			lbr_out__add(out, "perf lbrsnap report --errno %s", error);
		else
			lbr_out__add(out, "perf lbrsnap report --time START,STOP");
	} else {
		lbr_out__add(out, "perf lbrsnap why ");
		say_closer_look(out, route);
	}
	return true;
}
