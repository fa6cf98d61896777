// SPDX-License-Identifier: GPL-2.0
/*
 * Prints a path for "script --path" and the TUI. Consecutive instructions of one source line make a
 * row, and the repeats of a loop are folded.
 */
#include <errno.h>
#include <linux/kernel.h>
#include "rows.h"

/* The longest loop that is folded, in rows. Each length up to it is tried at each row. */
#define MAX_PERIOD	48
/* Deeper calls are indented no further, so that the line stays on the screen. */
#define MAX_INDENT	12
#define PLACE_WIDTH	30

static const struct lbr_step *step_of(const struct lbr_explanation *expl, u32 i)
{
	return &expl->verdict.path.steps.at[i];
}

/* Does step @i begin a new row? */
static bool starts_row(const struct lbr_explanation *expl, u32 i)
{
	const struct lbr_step *step = step_of(expl, i), *before = step - 1;
	const struct lbr_inline *a, *b;
	u8 flow = lbr_step__insn(before)->flow;

	if (step->depth != before->depth || step->cfg != before->cfg || step->gap ||
	    step->guessed || step->certain != before->certain || before->branch >= 0 ||
	    before->opaque || (s32)i - 1 == expl->verdict.step)
		return true;
	a = lbr_expl__line_of(expl, before, NULL);
	b = lbr_expl__line_of(expl, step, NULL);
	return a && b ? a->line != b->line || a->file != b->file : flow == LBR_FLOW_JCC;
}

static bool same_rows(const struct lbr_explanation *expl, const struct lbr_row *a,
		      const struct lbr_row *b, size_t nr)
{
	for (; nr; nr--, a++, b++) {
		const struct lbr_step *x = step_of(expl, a->last), *y = step_of(expl, b->last);

		if (a->last - a->first != b->last - b->first || x->cfg != y->cfg ||
		    x->idx != y->idx || x->taken != y->taken || x->depth != y->depth ||
		    x->certain != y->certain || (s32)b->last == expl->verdict.step ||
		    (s32)a->last == expl->verdict.step)
			return false;
	}
	return true;
}

/* Replace each run of identical groups of rows by one group and a count. */
static void fold_loops(struct lbr_rows *rows)
{
	struct lbr_row *all = rows->all.at;
	size_t nr = rows->all.nr, kept = 0;

	for (size_t at = 0; at < nr;) {
		size_t period = 1, times = 1;

		for (size_t tried = 1; times == 1 && tried <= MAX_PERIOD; tried++) {
			while (at + (times + 1) * tried <= nr &&
			       same_rows(rows->expl, all + at, all + at + times * tried, tried))
				times++;
			period = times > 1 ? tried : 1;
		}
		memmove(all + kept, all + at, period * sizeof(*all));
		all[kept].times = times;
		all[kept].period = period;
		kept += period;
		at += period * times;
	}
	rows->all.nr = kept;
}

/* Split the path of @expl into rows. Call lbr_rows__exit() even if this fails. */
int lbr_rows__init(struct lbr_rows *rows, const struct lbr_explanation *expl)
{
	*rows = (struct lbr_rows){ .expl = expl };
	for (u32 i = 0; i < expl->verdict.path.steps.nr; i++) {
		struct lbr_row row = { .first = i };

		if ((!i || starts_row(expl, i)) && lbr_array__push(&rows->all, row))
			return -ENOMEM;
		rows->all.at[rows->all.nr - 1].last = i;
	}
	fold_loops(rows);
	return 0;
}

void lbr_rows__exit(struct lbr_rows *rows)
{
	lbr_array__free(&rows->all);
}

static void indent(struct lbr_out *out, const struct lbr_step *step)
{
	lbr_out__pad(out, 3 + 2 * min_t(int, step->depth, MAX_INDENT));
}

/* The lines that stand above a row: a change of function, a gap, a loop. */
static void print_preface(const struct lbr_rows *rows, const struct lbr_row *row,
			  struct lbr_out *out)
{
	const struct lbr_step *step = step_of(rows->expl, row->first);

	if (!row->first || step->guessed || step->depth > step[-1].depth ||
	    (step->depth == step[-1].depth && step->cfg != step[-1].cfg)) {
		indent(out, step);
		lbr_out__line(out, "%s():%s", step->cfg->func->name,
			      step->guessed ? " (reached through unknown code)" : "");
	}
	if (step->gap) {
		indent(out, step);
		lbr_out__line(out, "  ... earlier steps are missing: the path is known only back to %s",
			      lbr_cut__name(rows->expl->verdict.cut));
	}
	if (row->times > 1) {
		indent(out, step);
		lbr_out__line(out, "  loop: %u times the next %u row%s", row->times, row->period,
			      row->period > 1 ? "s" : "");
	}
}

/* Add a note such as "[taken, 37 cycles]". Returns its offset in the line, or 0 for none. */
static size_t say_note(const struct lbr_explanation *expl, const struct lbr_step *step,
		       struct lbr_out *out)
{
	size_t start = out->line.len + 1;

	if (lbr_step__insn(step)->flow == LBR_FLOW_JCC)
		lbr_out__add(out, "  [%s", step->taken ? "taken" : "not taken");
	else if (step->opaque)
		lbr_out__add(out, "  [callee not followed");
	else if (step->branch >= 0)
		lbr_out__add(out, "  [branch");
	else
		return 0;
	if (step->branch >= 0) {
		const struct branch_flags *flags =
			&expl->chain.evidence->branches[step->branch].flags;

		if (flags->cycles)
			lbr_out__add(out, ", %u cycles", (unsigned int)flags->cycles);
		if (flags->mispred)
			lbr_out__add(out, ", mispredicted");
	}
	lbr_out__add(out, "]");
	return start;
}

/* Print a row, after any lines that introduce it. Returns the offset of its note, or 0. */
size_t lbr_rows__print(const struct lbr_rows *rows, size_t number, struct lbr_out *out)
{
	const struct lbr_explanation *expl = rows->expl;
	const struct lbr_row *row = &rows->all.at[number];
	const struct lbr_step *step = step_of(expl, row->last);
	size_t start, note;
	const char *text;

	print_preface(rows, row, out);
	lbr_out__add(out, "%c%c", (s32)row->last == expl->verdict.step ? '>' : ' ',
		     lbr_step_mark(step->certain, step->branch >= 0));
	indent(out, step);
	start = out->line.len;
	lbr_out__add(out, "  ");
	lbr_say__step(out, expl, step);
	lbr_out__pad(out, start + PLACE_WIDTH);
	lbr_out__add(out, " ");
	lbr_expl__line_of(expl, step, &text);
	if (text)
		lbr_out__code(out, text);
	else
		lbr_say__instruction(out, expl->input, step->cfg, step->idx);
	note = say_note(expl, step, out);
	lbr_out__end(out);
	return note;
}
