// SPDX-License-Identifier: GPL-2.0
/*
 * Prints causes and snapshots as text, for why, report --stdio and script.
 *
 * Where a function takes @said, that is the summary that was printed above, or "". What it already
 * has is not repeated.
 */
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/ui/advice.h"
#include "lbrsnap/ui/chain.h"
#include "lbrsnap/ui/place.h"
#include "lbrsnap/ui/reason.h"
#include "lbrsnap/ui/rows.h"
#include "lbrsnap/ui/values.h"
#include "text.h"
#include "util/color.h"
#include "util/debug.h"

#define NEAREST_CALLERS	4
#define MAX_HOSTS	8

/* Such as __x64_sys_bpf or __do_sys_mremap. The "via" line shows the system call in their place. */
static bool is_syscall_wrapper(const char *name)
{
	return strstarts(name, "__") && strstr(name, "_sys_") && !strstarts(name, "__sys_");
}

static size_t width_of(const char *const *via, int nr)
{
	size_t width = 0;

	while (nr--)
		width += strlen(" > ") + strcspn(via[nr], ".");
	return width;
}

/* As in "via sendto > ... > udp_send_skb > ip_send_skb". Outer callers give way to fit the line. */
static void print_callers(struct lbr_out *out, const struct lbr_explanation *expl)
{
	const char *syscall = expl->example.target->syscall, *via[LBR_MAX_VIA];
	int nr = lbr_expl__via(expl, via), outermost = 0, first;
	const char *arrow = syscall ? " > " : "";

	while (syscall && outermost < nr && is_syscall_wrapper(via[outermost]))
		outermost++;
	if (nr <= 0)
		return;
	lbr_out__add(out, "  via %s", syscall ?: "");
	first = out->is_full ? outermost : max(nr - NEAREST_CALLERS, outermost);
	while (!out->is_full && out->width && first < nr - 1 &&
	       out->line.len + strlen(" > ...") + width_of(via + first, nr - first) > out->width)
		first++;
	if (first > outermost) {
		lbr_out__add(out, "%s...", arrow);
		arrow = " > ";
	}
	for (int i = first; i < nr; i++, arrow = " > ") {
		lbr_out__add(out, "%s", arrow);
		lbr_say__function(out, via[i]);
	}
	lbr_out__end(out);
}

/*
 * Print what follows the check's statement: how sure it is, other candidates, values and callers.
 */
static void print_proof(struct lbr_out *out, const struct lbr_explanation *expl,
			const struct lbr_snapshot *snap, u64 count,
			const struct lbr_summary *summary)
{
	lbr_out__add(out, "  ");
	if (lbr_say__reason(out, expl))
		lbr_out__end(out);
	else
		lbr_out__take(out);
	lbr_print__candidates(out, expl);
	lbr_print__check_values(out, expl, snap, &summary->vals, count, summary->text);
	lbr_print__messages(out, expl, summary->text);
	if (!(expl->example.flags & LBR_SNAP_NO_CHECK))
		print_callers(out, expl);
	lbr_print__chain(out, expl);
}

/* Print the command to try next. Returns false if none would help. */
bool lbr_print__next_step(struct lbr_out *out, const struct lbr_explanation *expl)
{
	lbr_out__add(out, "  next: ");
	if (!lbr_say__next_step(out, expl)) {
		lbr_out__take(out);
		return false;
	}
	out->overflow = LBR_CONTINUE;
	lbr_out__end(out);
	return true;
}

static void print_verdict(struct lbr_out *out, const struct lbr_explanation *expl,
			  const struct lbr_snapshot *snap)
{
	struct lbr_summary unsaid = {};

	lbr_expl__check_values(expl, snap, &unsaid.vals);
	lbr_print__check(out, expl, false);
	print_proof(out, expl, snap, 1, &unsaid);
	lbr_print__next_step(out, expl);
}

/* Print the check and its proof, with the values of the first snapshot that took this path. */
void lbr_print__verdict(struct lbr_out *out, const struct lbr_explanation *expl)
{
	print_verdict(out, expl, &expl->example);
}

/* Print the packet, arguments, facts and user stack of @snap. After a summary, structs are cut. */
void lbr_print__extras(struct lbr_out *out, const struct lbr_explanation *expl,
		       const struct lbr_snapshot *snap, const char *said)
{
	int len;

	if (snap->packet)
		lbr_out__line(out, "  packet: %s", snap->packet);
	lbr_print__arguments(out, expl, snap, *said);
	lbr_print__facts(out, snap, "  ", said);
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

/*
 * As in "EINVAL from bpf(), 20 times (36.4%) in app", with the kind of the verdict. @total is the
 * number of all snapshots, or 0 to leave the count out while recording goes on.
 */
static void print_event(struct lbr_out *out, const struct lbr_cause *cause, u64 total)
{
	const struct lbr_explanation *expl = cause->expl;

	lbr_say__event(out, expl);
	if (total) {
		lbr_out__add(out, ", ");
		lbr_say__count(out, cause->count, "time");
	}
	if (total && cause->count != total)
		lbr_out__add(out, " (%.1f%%)", 100.0 * cause->count / total);
	if (lbr_expl__knows_task(expl)) {
		lbr_out__add(out, " in ");
		lbr_say__processes(out, cause);
	}
	lbr_print__kind(out, expl);
}

void lbr_print__summary(struct lbr_out *out, const struct lbr_cause *cause,
			struct lbr_summary *summary)
{
	lbr_cause__summarize(cause, summary);
	lbr_out__color(out, PERF_COLOR_BOLD);
	out->overflow = LBR_WRAP_FLUSH;
	lbr_out__line(out, "%s", summary->text);
}

static void print_branch(struct lbr_out *out, struct lbr_input *input,
			 const struct branch_entry *entry, u32 number, bool is_wasted)
{
	const struct lbr_text *text = &input->recording.text;
	const struct lbr_func *from = lbr_text__find(text, entry->from);
	const struct lbr_inlines *lines = lbr_lines__at(&input->lines, from, entry->from);

	lbr_out__add(out, "  %3u%c ", number, is_wasted ? 'w' : ' ');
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

static void print_branches(struct lbr_out *out, struct lbr_input *input,
			   const struct lbr_snapshot *snap)
{
	for (u32 i = 0; i < snap->nr_branches; i++)
		print_branch(out, input, &snap->branches[i], i,
			     i < lbr_snapshot__first_branch(snap));
	if (snap->called.nr)
		lbr_out__line(out, "  %u of the kernel's function calls, newest first",
			      snap->called.nr);
	for (u32 i = 0; i < snap->called.nr; i++) {
		const struct branch_entry entry =
			lbr_call__as_branch(&snap->called.at[snap->called.nr - 1 - i]);

		print_branch(out, input, &entry, i, false);
	}
}

/* Print all that comes between the check and the next step. The example is one of @count. */
static void print_details(struct lbr_out *out, const struct lbr_cause *cause, u64 count,
			  const struct lbr_summary *summary)
{
	const struct lbr_explanation *expl = cause->expl;
	const char *said = summary->text;

	print_proof(out, expl, lbr_cause__example(cause), count, summary);
	if (cause->narrowed && expl->example.target->channel == LBR_CHANNEL_DROP)
		lbr_out__line(out, "  Later drops from here were traced more closely: see the causes above.");
	else if (cause->narrowed)
		lbr_out__line(out, "  A repeat of this failure was traced more closely: see the causes above.");
	print_hosts(out, cause);
	lbr_print__novelty(out, cause);
	lbr_print__extras(out, expl, lbr_cause__example(cause), said);
	if (cause == expl->input->report->main.cause)
		lbr_print__trail(out, expl->input->report, "  ", said);
	/* No check can be looked for, so show the branches themselves. */
	if (lbr_verdict__has(&expl->verdict, LBR_DOUBT_NO_FAILURE | LBR_DOUBT_NO_CONDITIONALS) &&
	    expl->example.target->channel != LBR_CHANNEL_SIGNAL)
		print_branches(out, expl->input, &expl->example);
}

/* Print a cause as one of a list, without its next step. For @total, see print_event(). */
void lbr_print__cause(struct lbr_out *out, const struct lbr_cause *cause, u64 total)
{
	struct lbr_summary summary;

	lbr_print__summary(out, cause, &summary);
	print_event(out, cause, total);
	lbr_print__check(out, cause->expl, false);
	print_details(out, cause, total ? cause->count : 1, &summary);
}

/* Print a cause as the answer to why a command failed. */
void lbr_print__main_cause(struct lbr_out *out, const struct lbr_cause *cause)
{
	struct lbr_summary summary;

	lbr_print__summary(out, cause, &summary);
	lbr_out__end(out);
	lbr_print__check(out, cause->expl, true);
	print_details(out, cause, 1, &summary);
	lbr_print__next_step(out, cause->expl);
}

/* Set up @out for a report: fit it to the terminal, and show all details under -v. */
void lbr_out__prepare(struct lbr_out *out)
{
	lbr_out__fit(out);
	out->is_full = verbose > 0;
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

/* If the verdict rests on a snapshot from deeper in the call, print the branches of that too. */
static void print_inner_snapshot(struct lbr_out *out, const struct lbr_explanation *expl)
{
	const struct lbr_snapshot *snap = expl->chain.evidence;

	if (snap == &expl->example)
		return;
	lbr_out__line(out, "  earlier, at the %s of %s(): %u branches, newest first",
		      snap->target->hook == LBR_HOOK_EXIT ? "exit" : "call", snap->target->name,
		      snap->nr_branches);
	print_branches(out, expl->input, snap);
}

/* Print one snapshot for script. With @path, also print the rebuilt path. */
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
	out->is_full = true;
	print_verdict(out, expl, snap);
	lbr_print__extras(out, expl, snap, "");
	lbr_out__line(out, "  engine %s, %u branches, newest first; %u wasted on the tracer%s",
		      lbr_engine__name(meta->engine), snap->nr_branches, snap->wasted,
		      snap->flags & LBR_SNAP_RAW ? " (w)" : "");
	print_branches(out, expl->input, snap);
	print_inner_snapshot(out, expl);
	if (path)
		err = lbr_print__path(out, expl);
	lbr_out__end(out);
	return err;
}
