// SPDX-License-Identifier: GPL-2.0
/* Prints an error chain: the kernel's messages, and the functions that returned the error. */
#include "chain.h"

const char *lbr_join__name(enum lbr_join join)
{
	static const char *const names[] = {
		[LBR_JOIN_RECORDED]	= "recorded",
		[LBR_JOIN_INFERRED]	= "inferred",
		[LBR_JOIN_MEMORY]	= "inferred, through memory",
		[LBR_JOIN_TESTED]	= "tested",
	};

	return names[join];
}

/* Print what the kernel logged, except for messages that the summary @said already quotes. */
void lbr_print__messages(struct lbr_out *out, const struct lbr_explanation *expl, const char *said)
{
	const char *label = "  the kernel said: ";

	if (expl->example.target->channel == LBR_CHANNEL_SECCOMP)
		lbr_out__line(out, "  The process's seccomp filter gave this result, and the system call did not run.");
	lbr_array__for_each(&expl->chain.messages, message) {
		lbr_out__add(out, "%s%s", label, *message);
		lbr_out__end_unless_in(out, strlen(label), said);
	}
}

/* The check tested the result of the callee in @snap, and then returned an error of its own. */
static void print_tested(struct lbr_out *out, const struct lbr_snapshot *snap, s64 delivered)
{
	char buf[LBR_ERROR_NAME_LEN];

	if (lbr_is_inner_errno(snap->retval, delivered))
		lbr_out__add(out, "  after %s",
			     lbr_error__name(snap->target->returns, snap->retval, buf));
	else
		lbr_out__add(out, "  after %lld", (long long)snap->retval);
	lbr_out__line(out, " from %s(), whose result this check tested", snap->target->name);
}

/* A recursion can return through the same function dozens of times. */
static bool repeats_last(const struct lbr_chain_link *links, size_t i)
{
	return i && links[i - 1].snap->target == links[i].snap->target &&
	       links[i].join == LBR_JOIN_INFERRED;
}

static bool is_other_error(const struct lbr_explanation *expl, const struct lbr_snapshot *snap)
{
	return snap->flags & LBR_SNAP_FAILED && snap->retval != expl->example.retval &&
	       lbr_is_inner_errno(snap->retval, expl->example.retval);
}

/* Did any of the first @nr links return another errno than the one that the program got? */
static bool has_changed(const struct lbr_explanation *expl, size_t nr)
{
	for (size_t i = 0; i < nr; i++) {
		if (is_other_error(expl, expl->chain.links.at[i].snap))
			return true;
	}
	return false;
}

static void say_return(struct lbr_out *out, const struct lbr_explanation *expl,
		       const struct lbr_snapshot *snap)
{
	char buf[LBR_ERROR_NAME_LEN];

	lbr_say__function(out, snap->target->name);
	if (is_other_error(expl, snap))
		lbr_out__add(out, " (as %s)", lbr_error__name(LBR_RETURNS_INT, snap->retval, buf));
}

/*
 * Print "returned by a, b, c", innermost first. It lists only the functions that were seen to
 * return the error; the "via" line has the frames in between.
 */
static void print_returns(struct lbr_out *out, const struct lbr_explanation *expl, size_t nr)
{
	const struct lbr_chain_link *links = expl->chain.links.at;
	bool inferred = false;

	lbr_out__add(out, "  returned by ");
	say_return(out, expl, links[nr - 1].snap);
	for (size_t i = nr; i--;) {
		if (repeats_last(links, i))
			continue;
		if (links[i].join == LBR_JOIN_MEMORY)
			lbr_out__add(out, ", through memory");
		lbr_out__add(out, ", ");
		if (i)
			say_return(out, expl, links[i - 1].snap);
		else
			lbr_say__target(out, expl->example.target);
		if (links[i].join != LBR_JOIN_RECORDED) {
			lbr_out__add(out, "*");
			inferred = true;
		}
	}
	if (inferred)
		lbr_out__add(out, "  (* inferred)");
	lbr_out__end(out);
}

/*
 * Print who returned the error, under -v or if the errno changed on its way up. For a verdict that
 * is not exact, also say which part of the tracing was missing.
 */
void lbr_print__chain(struct lbr_out *out, const struct lbr_explanation *expl)
{
	const struct lbr_chain_link *links = expl->chain.links.at;
	size_t nr = expl->chain.links.nr;

	if (nr && links[nr - 1].join == LBR_JOIN_TESTED) {
		nr--;
		if (out->is_full)
			print_tested(out, links[nr].snap, expl->example.retval);
	}
	if (nr && (out->is_full || has_changed(expl, nr)))
		print_returns(out, expl, nr);
	if (expl->placed.kind == LBR_EXACT)
		return;
	if (expl->example.flags & LBR_SNAP_CALLS_LOST)
		lbr_out__line(out, "  The earliest of the kernel's function calls were lost, as ftrace's buffer overflowed.");
	else if (expl->verdict.plan.callers.nr)
		return;
	else if (expl->chain.dropped)
		lbr_out__line(out, "  %s() was not traced, as other processes call it too often.",
			      expl->chain.dropped->name);
	else if (expl->example.flags & LBR_SNAP_INCOMPLETE)
		lbr_out__line(out, "  Some of the kernel functions that failed during this call may not have been recorded.");
	else if (expl->input->recording.meta.nr_unhooked)
		lbr_out__line(out, "  Some kernel functions were not traced, and the error may have come from one of them.");
}
