// SPDX-License-Identifier: GPL-2.0
/*
 * Builds the summary of a cause. The first sentence is the attempt and the reason:
 *
 *	cat could not open /run/app.conf: there is no "/run/app.conf" (ENOENT).
 *
 * Others follow, the most useful first, as far as they fit. They depend on the kind of event, the
 * errno and the recorded facts, and never on which kernel function has the check.
 */
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/ui/place.h"
#include "refusal.h"
#include "summary.h"

struct summary_writer {
	struct lbr_out		out;		/* each line is a sentence */
	struct lbr_summary	*summary;
};

/* The sink. A sentence that repeats or does not fit is dropped, except that the first is cut. */
static void add_sentence(struct lbr_out *out, const char *sentence)
{
	char *text = container_of(out, struct summary_writer, out)->summary->text;
	size_t len = strlen(text), room = LBR_MAX_SUMMARY - strlen("...");

	if (len + !!len + strlen(sentence) <= LBR_MAX_SUMMARY) {
		if (!strstr(text, sentence))
			scnprintf(text + len, LBR_MAX_SUMMARY + 1 - len, "%s%s", len ? " " : "",
				  sentence);
	} else if (!len) {
		room = lbr_utf8__fit(sentence, room);
		scnprintf(text, LBR_MAX_SUMMARY + 1, "%.*s...", (int)room, sentence);
	}
}

/*
 * Add the facts of @snap. Indented lines, which are the stack frames of a fault, are left out, and
 * so is a final "(file)" after a function's name.
 */
static void add_facts(struct lbr_out *out, const struct lbr_snapshot *snap)
{
	int len;

	lbr_for_each_line(lbr_saved__text(snap, LBR_PIECE_FACTS), fact, len) {
		const char *file = memrchr(fact, '(', len);

		if (*fact == ' ' || strstarts(fact, LBR_CONNECTION))
			continue;
		if (len && fact[len - 1] == ')' && file > fact)
			lbr_out__line(out, "%.*s.", (int)(file - fact - 1), fact);
		else
			lbr_out__line(out, "%.*s", len, fact);
	}
}

/* Add the dropped packet behind a failure, unless the summary quotes the kernel's own message. */
static void add_drop(struct lbr_out *out, const struct lbr_summary_input *refusal,
		     const struct lbr_failure *drop)
{
	const char *own = lbr_saved__text(refusal->snap, LBR_PIECE_FACTS) ?: "";

	if (refusal->has_message)
		return;
	/* Describe the packet if the drop has no facts, or if nothing else gives the addresses. */
	if (!lbr_saved__text(&drop->snapshot, LBR_PIECE_FACTS) ||
	    (!refusal->snap->args && !strstr(own, LBR_CONNECTION))) {
		lbr_say__attempt(out, drop->expl, &drop->snapshot);
		lbr_out__line(out, ".");
	}
	add_facts(out, &drop->snapshot);
}

/* Add what came with the main cause: a drop, earlier waits, a signal, or a request to a daemon. */
static void add_trail(struct lbr_out *out, const struct lbr_summary_input *refusal,
		      const struct lbr_trail *trail)
{
	const struct lbr_failure *signal = trail->signal;

	if (trail->drop && trail->drop != trail->reason)
		add_drop(out, refusal, trail->drop);
	if (lbr_say__whole_wait(out, trail))
		lbr_out__end(out);
	if (signal && signal != trail->reason && signal->ties.sender == signal->snapshot.pid)
		lbr_out__line(out, "%s then sent itself %s.", signal->snapshot.comm,
			      signal->snapshot.target->request ?: "a signal");
	for (int i = trail->nr_steps - 1; i > 0; i--) {
		if (trail->steps[i].kind < LBR_TRAIL_ASKED || !trail->steps[i - 1].comm)
			continue;
		lbr_out__line(out, "That followed a request from %s to %s.",
			      trail->steps[i - 1].comm, trail->steps[i].comm ?: "a daemon");
		break;
	}
}

/* If no reason is known, quote the check's condition and its source comment instead. */
static void add_check(struct lbr_out *out, const struct lbr_summary_input *refusal)
{
	const struct lbr_placed *placed = &refusal->expl->placed;
	bool is_exact = placed->kind == LBR_EXACT;

	if (placed->headline.outcome >= 0 &&
	    (is_exact || (placed->kind == LBR_AMBIGUOUS && !refusal->expl->verdict.from_code))) {
		lbr_out__add(out, "The kernel refused%s because its test \"",
			     is_exact ? "" : ", most likely");
		if (lbr_say__condition(out, &placed->headline))
			lbr_out__line(out, "\" was %s.",
				      placed->headline.outcome ? "true" : "false");
		else
			lbr_out__take(out);
	}
	if (*refusal->vals.comment)
		lbr_out__line(out, "A comment on that check says: \"%s\"", refusal->vals.comment);
}

void lbr_cause__summarize(const struct lbr_cause *cause, struct lbr_summary *summary)
{
	const struct lbr_report *report = cause->expl->input->report;
	struct summary_writer w = { .out.sink = add_sentence, .summary = summary };
	struct lbr_summary_input refusal = { .expl = cause->expl,
					     .snap = lbr_cause__example(cause) };
	bool is_main = cause == report->main.cause;

	*summary->text = '\0';
	lbr_expl__check_values(refusal.expl, refusal.snap, &summary->vals);
	refusal.vals = summary->vals;
	if (is_main && refusal.expl->input->recording.meta.has_evidence &&
	    !lbr_report__is_sure(report))
		lbr_out__add(&w.out, "Likeliest reason: ");
	lbr_say__attempt(&w.out, refusal.expl, refusal.snap);
	lbr_say__refusal(&w.out, &refusal);
	lbr_out__line(&w.out, ".");
	lbr_print__more_reasons(&w.out, &refusal);
	add_facts(&w.out, refusal.snap);
	if (is_main)
		add_trail(&w.out, &refusal, &report->main.trail);
	if (!refusal.has_reason && lbr_expl__failed(refusal.expl) &&
	    refusal.snap->target->channel != LBR_CHANNEL_SOCKET &&
	    refusal.snap->target->channel != LBR_CHANNEL_SIGNAL)
		add_check(&w.out, &refusal);
	lbr_out__exit(&w.out);
}
