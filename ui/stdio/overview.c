// SPDX-License-Identifier: GPL-2.0
/*
 * The lists of causes in a text report: which are shown in full, which in one line, and which are
 * only counted.
 */
#include "lbrsnap/ui/advice.h"
#include "lbrsnap/ui/place.h"
#include "text.h"

/* Lines under "Also:". More would push the main cause and the command's message off the screen. */
#define MAX_OTHER_LINES 3

static void print_line(struct lbr_out *out, const struct lbr_cause *cause)
{
	lbr_out__add(out, "%7llu  ", (unsigned long long)cause->count);
	lbr_say__event(out, cause->expl);
	if (cause->expl->input->report->is_ranked) {
		lbr_say__subject(out, lbr_cause__example(cause));
		lbr_out__add(out, " in ");
		lbr_say__processes(out, cause);
	}
	if (cause->expl->placed.headline.symbol)
		lbr_out__add(out, " at ");
	lbr_say__place(out, &cause->expl->placed.headline);
	lbr_print__kind(out, cause->expl);
}

static void print_hidden(struct lbr_out *out, u64 routine, u64 others)
{
	if (!routine && !others)
		return;
	if (routine)
		lbr_say__count(out, routine, "routine failure");
	if (routine && others)
		lbr_out__add(out, " and ");
	if (others)
		lbr_say__count(out, others, routine ? "other" : "other failure");
	lbr_out__line(out, routine + others == 1 ? " is not shown; --all lists it." :
						   " are not shown; --all lists them.");
}

/*
 * For report --stdio: print every cause in full. Unless @all is set, routine causes are only
 * counted where others are known to matter more: there is a main cause, a ranking or a baseline.
 */
void lbr_print__report(struct lbr_out *out, const struct lbr_report *report, bool all)
{
	u64 routine = 0;

	lbr_print__heading(out, report);
	lbr_array__for_each(&report->causes, cause) {
		if ((*cause)->is_routine && !all &&
		    (report->main.cause || report->is_ranked || report->baseline)) {
			routine += (*cause)->count;
			continue;
		}
		lbr_out__end(out);
		lbr_print__cause(out, *cause, report->nr_snapshots);
		lbr_print__next_step(out, (*cause)->expl);
	}
	lbr_print__outcome(out, report);
	print_hidden(out, routine, 0);
}

static void print_if_empty(struct lbr_out *out, const struct lbr_report *report)
{
	if (report->causes.nr)
		return;
	lbr_out__line(out, lbr_report__lost(report) ? "No failure was stored, but some calls were lost." :
						      "No traced call failed.");
	lbr_print__where_else(out, &report->inputs.at[0]->recording);
}

/* For the end of a 'why' that has printed each cause as it appeared: a line for each. */
void lbr_print__tally(struct lbr_out *out, const struct lbr_report *report)
{
	u64 routine = 0;

	lbr_print__heading(out, report);
	lbr_array__for_each(&report->causes, cause) {
		if ((*cause)->is_routine && report->is_ranked && !report->shows_routine)
			routine += (*cause)->count;
		else
			print_line(out, *cause);
	}
	print_if_empty(out, report);
	print_hidden(out, routine, 0);
}

/* With no main cause, print all that may matter, and only the first next step. */
static void print_all_but_routine(struct lbr_out *out, const struct lbr_report *report)
{
	bool has_next = false;

	lbr_array__for_each(&report->causes, cause) {
		if ((*cause)->is_routine)
			continue;
		lbr_print__cause(out, *cause, 0);
		has_next = has_next || lbr_print__next_step(out, (*cause)->expl);
		lbr_out__end(out);
	}
}

/* For the end of 'why' with a command: the main cause in full, and the others briefly. */
void lbr_print__answer(struct lbr_out *out, const struct lbr_report *report)
{
	const struct lbr_cause *main = report->main.cause;
	u64 routine = 0, others = 0;
	int nr_lines = 0;

	if (main)
		lbr_print__main_cause(out, main);
	else
		print_all_but_routine(out, report);
	if (!main || out->is_full || lbr_report__lost(report))
		lbr_print__heading(out, report);
	lbr_array__for_each(&report->causes, at) {
		const struct lbr_cause *cause = *at;

		if (cause == main)
			continue;
		if (cause->is_routine) {
			routine += cause->count;
		} else if (main && (cause->narrowed || nr_lines >= MAX_OTHER_LINES)) {
			others += cause->count;
		} else {
			if (main && !nr_lines++)
				lbr_out__line(out, "Also:");
			print_line(out, cause);
		}
	}
	print_if_empty(out, report);
	lbr_print__outcome(out, report);
	print_hidden(out, routine, others);
}
