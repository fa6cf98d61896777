// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "lbrsnap/ui/advice.h"
#include "lbrsnap/ui/chain.h"
#include "lbrsnap/ui/place.h"
#include "lbrsnap/ui/reason.h"
#include "lbrsnap/ui/rows.h"
#include "lbrsnap/ui/values.h"
#include "text.h"

#define NEAREST_CALLERS	4
#define WIDTH		80
#define MAX_HOSTS	8

/* A line that begins with @label, unless there is nothing to say. */
static void print_if_any(struct lbr_out *out, const struct lbr_explanation *expl, const char *label,
			 bool (*say)(struct lbr_out *out, const struct lbr_explanation *expl))
{
	lbr_out__add(out, "  %s", label);
	if (say(out, expl))
		lbr_out__end(out);
	else
		lbr_out__take(out);
}

/* Where an error chain follows, that leads up to the program, so the nearest callers do. */
static void print_callers(struct lbr_out *out, const struct lbr_explanation *expl)
{
	const char *via[LBR_MAX_VIA];
	int nr = lbr_expl__via(expl, via);
	int first = expl->chain.links.nr ? max(nr - NEAREST_CALLERS, 0) : 0;

	if (!nr)
		return;
	lbr_out__add(out, "  via %s%s", first ? "... > " : "", via[first]);
	for (int i = first + 1; i < nr; i++)
		lbr_out__add(out, " > %s", via[i]);
	lbr_out__end(out);
}

static void print_verdict(struct lbr_out *out, const struct lbr_explanation *expl,
			  const struct lbr_snapshot *snap, u64 count)
{
	if (expl->placed.headline.symbol) {
		lbr_out__add(out, "  ");
		lbr_print__place(out, expl, &expl->placed.headline, true);
	}
	print_if_any(out, expl, "", lbr_say__reason);
	lbr_print__candidates(out, expl);
	lbr_print__grounds(out, expl, snap, count);
	lbr_print__messages(out, expl);
	if (!(expl->example.flags & LBR_SNAP_NO_CHECK))
		print_callers(out, expl);
	lbr_print__chain(out, expl);
	print_if_any(out, expl, "next: ", lbr_say__next_step);
}

/* With the values of the first snapshot that took this path. */
void lbr_print__verdict(struct lbr_out *out, const struct lbr_explanation *expl)
{
	print_verdict(out, expl, &expl->example, 1);
}

void lbr_print__extras(struct lbr_out *out, const struct lbr_explanation *expl,
		       const struct lbr_snapshot *snap, bool is_brief)
{
	int len;

	if (snap->packet)
		lbr_out__line(out, "  packet: %s", snap->packet);
	lbr_print__arguments(out, expl, snap, is_brief);
	lbr_print__facts(out, snap, "  ");
	lbr_for_each_line(snap->user_stack, frame, len)
		lbr_out__line(out, "  %-5s %.*s", frame == snap->user_stack ? "user:" : "", len,
			      frame);
}

static void print_hosts(struct lbr_out *out, const struct lbr_cause *cause)
{
	const struct lbr_report *report = cause->expl->input->report;
	size_t shown = 0;

	for (size_t i = 0; report->inputs.nr > 1 && i < report->inputs.nr; i++) {
		u64 count = lbr_cause__count_on_host(cause, i);

		if (count && shown++ < MAX_HOSTS)
			lbr_out__add(out, "%s%s (%llu)", shown > 1 ? ", " : "  on ",
				     report->inputs.at[i]->recording.meta.host,
				     (unsigned long long)count);
	}
	if (shown > MAX_HOSTS)
		lbr_out__add(out, " and %zu more hosts", shown - MAX_HOSTS);
	if (shown)
		lbr_out__end(out);
}

void lbr_print__kind(struct lbr_out *out, const struct lbr_cause *cause)
{
	const char *kind = lbr_kind__name(cause->expl->placed.kind);

	if (lbr_expl__has_no_check(cause->expl)) {
		lbr_out__end(out);
		return;
	}
	lbr_out__add(out, " ");
	lbr_out__pad(out, WIDTH - strlen(kind));
	lbr_out__line(out, "%s", kind);
}

/* With a @total of 0 the cause has only just appeared, and has no count yet. */
void lbr_print__cause(struct lbr_out *out, const struct lbr_cause *cause, u64 total)
{
	const struct lbr_explanation *expl = cause->expl;

	lbr_say__event(out, expl);
	if (total) {
		lbr_out__add(out, ", ");
		lbr_say__count(out, cause->count, "time");
	}
	if (total && cause->count != total)
		lbr_out__add(out, " (%.1f%%)", 100.0 * cause->count / total);
	/* Under --drops, a packet counts for whichever task the interrupt has landed on. */
	if (expl->example.target->channel != LBR_CHANNEL_DROP ||
	    expl->input->recording.meta.has_routine) {
		lbr_out__add(out, " in ");
		lbr_say__processes(out, cause);
	}
	lbr_print__kind(out, cause);
	print_verdict(out, expl, lbr_cause__example(cause), total ? cause->count : 1);
	if (cause->narrowed && expl->example.target->channel == LBR_CHANNEL_DROP)
		lbr_out__line(out, "  Some drops from here were probed later on: see the causes above.");
	else if (cause->narrowed)
		lbr_out__line(out, "  That callee was probed later on: see the causes above.");
	print_hosts(out, cause);
	lbr_print__novelty(out, cause);
	lbr_print__extras(out, expl, lbr_cause__example(cause), true);
	if (cause == expl->input->report->main.cause)
		lbr_print__trail(out, expl->input->report, "  ");
	/* Without a verdict, the way here is all there is to show. */
	if (lbr_verdict__has(&expl->verdict, LBR_DOUBT_NO_FAILURE | LBR_DOUBT_NO_CONDITIONALS) &&
	    expl->example.target->channel != LBR_CHANNEL_SIGNAL)
		lbr_print__branches(out, expl->input, &expl->example);
}

void lbr_print__branches(struct lbr_out *out, struct lbr_input *input,
			 const struct lbr_snapshot *snap)
{
	const struct lbr_text *text = &input->recording.text;

	for (u32 i = 0; i < snap->nr_branches; i++) {
		const struct branch_entry *entry = &snap->branches[i];
		const struct lbr_func *from = lbr_text__find(text, entry->from);
		const struct lbr_inlines *lines = lbr_lines__at(&input->lines, from, entry->from);
		bool wasted = i < lbr_snapshot__first_branch(snap);

		lbr_out__add(out, "  %3u%c ", i, wasted ? 'w' : ' ');
		lbr_say__address(out, from, entry->from);
		lbr_out__add(out, " -> ");
		lbr_say__address(out, lbr_text__find(text, entry->to), entry->to);
		if (entry->flags.cycles)
			lbr_out__add(out, " (%u cycles)", (unsigned int)entry->flags.cycles);
		if (entry->flags.mispred)
			lbr_out__add(out, " (mispredicted)");
		if (lines->nr) {
			lbr_out__add(out, "  ");
			lbr_say__inlines(out, lines);
		}
		lbr_out__end(out);
	}
}

int lbr_print__path(struct lbr_out *out, const struct lbr_explanation *expl)
{
	struct lbr_rows rows;
	int err = lbr_rows__init(&rows, expl);

	if (rows.all.nr)
		lbr_out__line(out, "  path, oldest first (" LBR_LEGEND "):");
	else
		lbr_out__line(out, "  No path could be rebuilt.");
	for (size_t i = 0; !err && i < rows.all.nr; i++)
		lbr_rows__print(&rows, i, out);
	lbr_rows__exit(&rows);
	return err;
}

static void say_retval(struct lbr_out *out, const struct lbr_snapshot *snap)
{
	if (!lbr_target__has_retval(snap->target))
		return;
	if (snap->target->returns == LBR_RETURNS_POINTER && !lbr_is_errno(snap->retval))
		lbr_out__add(out, " = %#llx", (unsigned long long)snap->retval);
	else
		lbr_out__add(out, " = %lld", (long long)snap->retval);
}

/* The record that the verdict rests on, if it is not the delivery's own. */
static void print_below(struct lbr_out *out, const struct lbr_explanation *expl)
{
	const struct lbr_snapshot *snap = expl->chain.evidence;

	if (snap == &expl->example)
		return;
	lbr_out__line(out, "  below, at the %s of %s(): %u branches, newest first",
		      snap->target->hook == LBR_HOOK_EXIT ? "exit" : "call", snap->target->name,
		      snap->nr_branches);
	lbr_print__branches(out, expl->input, snap);
}

int lbr_print__snapshot(struct lbr_out *out, const struct lbr_explanation *expl,
			const struct lbr_snapshot *snap, bool path)
{
	const struct lbr_meta *meta = &expl->input->recording.meta;
	int err = 0;

	lbr_say__thread(out, snap);
	lbr_out__add(out, " ");
	lbr_say__time(out, snap);
	lbr_out__add(out, ": ");
	lbr_say__event(out, expl);
	say_retval(out, snap);
	lbr_say__duration(out, snap);
	lbr_out__line(out, ": %s", lbr_kind__name(expl->placed.kind));
	print_verdict(out, expl, snap, 1);
	lbr_print__extras(out, expl, snap, false);
	lbr_out__line(out, "  engine %s, %u branches, newest first; %u wasted on the tracer%s",
		      lbr_engine__name(meta->engine), snap->nr_branches, snap->wasted,
		      snap->flags & LBR_SNAP_RAW ? " (w)" : "");
	lbr_print__branches(out, expl->input, snap);
	print_below(out, expl);
	if (path)
		err = lbr_print__path(out, expl);
	lbr_out__end(out);
	return err;
}
