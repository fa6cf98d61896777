// SPDX-License-Identifier: GPL-2.0
/*
 * Prints the place of a check, with its statement and the operand that decided:
 *
 *	fs/namei.c:1477 in traverse_mounts()
 *	1477 >  if (unlikely(d_flags_negative(flags)))
 *	                     ^~~~~~~~~~~~~~~~~~~~~~~ was true
 *	1478            return -ENOENT;
 */
#include <linux/ctype.h>
#include <linux/kernel.h>
#include "lbrsnap/util/explain/values/check.h"
#include "place.h"
#include "util/color.h"

/* The most candidates that are listed, with and without -v. JSON has all. */
#define MAX_CANDIDATES 12
#define MAX_BRIEF_CANDIDATES 3
/* In lines, with and without -v. A longer statement is shown from the line that decided. */
#define MAX_STATEMENT 24
#define MAX_BRIEF_STATEMENT 6
/* The kind of a verdict ends in this column, as far as the terminal allows. */
#define KIND_COLUMN 80
#define MAX_CONDITION 2048
/* The width of the line number and the ">" before a line of source. */
#define MARGIN_WIDTH 10

/* The columns that the first @len bytes of @line take on the screen. */
static size_t width_of(const char *line, size_t len)
{
	size_t column = 0;

	for (size_t i = 0; i < len && line[i]; i++) {
		if (line[i] == '\t')
			column += LBR_TAB_WIDTH - column % LBR_TAB_WIDTH;
		else
			column += !lbr_utf8__continues(line[i]);
	}
	return column;
}

static size_t indent_of(const char *line)
{
	return width_of(line, strspn(line, " \t"));
}

/* Find the bytes of line @number that lie within @span, trimmed. False if there are none. */
static bool part_of(const struct lbr_source_file *file, int number, const struct lbr_span *span,
		    size_t *start, size_t *end)
{
	const char *line = lbr_source_file__line(file, number);

	if (number < span->first.line || number > span->last.line)
		return false;
	*end = strlen(line);
	*start = number == span->first.line ? span->first.column - 1 : 0;
	if (number == span->last.line)
		*end = min_t(size_t, *end, span->last.column);
	while (*start < *end && isspace(line[*start]))
		++*start;
	while (*start < *end && isspace(line[*end - 1]))
		--*end;
	return *start < *end;
}

/* Underline what line @number has of the condition, as compilers do. */
static void print_caret(struct lbr_out *out, const struct lbr_source_file *file, int number,
			const struct lbr_place *place, size_t indent)
{
	const struct lbr_span span = lbr_tokens__span(place->condition);
	const char *line = lbr_source_file__line(file, number);
	size_t room = out->width ? out->width - strlen(" was false") : SIZE_MAX;
	size_t start, end;

	if (!part_of(file, number, &span, &start, &end))
		return;
	indent = min(indent, indent_of(line));
	lbr_out__pad(out, min(MARGIN_WIDTH + width_of(line, start) - indent, room));
	lbr_out__color(out, PERF_COLOR_GREEN);
	for (size_t i = width_of(line, start); i < width_of(line, end); i++) {
		bool is_first = number == span.first.line && i == width_of(line, start);

		if (out->line.len < room)
			lbr_out__add(out, is_first ? "^" : "~");
	}
	if (number == span.last.line && place->outcome >= 0)
		lbr_out__add(out, place->outcome ? " was true" : " was false");
	lbr_out__end(out);
}

static void print_line(struct lbr_out *out, const struct lbr_source_file *file, int number,
		       bool is_marked, size_t indent)
{
	lbr_out__add(out, "%6d %c  ", number, is_marked ? '>' : ' ');
	lbr_out__source(out, lbr_source_file__line(file, number), indent);
	if (!out->is_full)
		out->overflow = LBR_CUT;
	lbr_out__end(out);
}

/* Print the arm of the "if" that ran, after "..." unless it directly follows line @last_shown. */
static void print_arm(struct lbr_out *out, const struct lbr_source_file *file,
		      const struct lbr_place *place, int last_shown, size_t indent)
{
	struct lbr_span arm = lbr_tokens__span(place->arm);

	if (arm.last.line <= last_shown && arm.first.line >= place->at.line)
		return;
	if (arm.first.line != last_shown + 1)
		lbr_out__line(out, "%6s", "...");
	for (int number = arm.first.line; number <= arm.last.line; number++)
		print_line(out, file, number, false, indent);
}

static void print_statement(struct lbr_out *out, const struct lbr_source_file *file,
			    const struct lbr_place *place)
{
	const struct lbr_span condition = lbr_tokens__span(place->condition);
	int most = out->is_full ? MAX_STATEMENT : MAX_BRIEF_STATEMENT, first, last;
	size_t indent;

	lbr_source_file__statement(file, place->at.line, &first, &last);
	if (last - first >= most) {
		first = place->at.line;
		last = clamp(condition.last.line, first, first + most - 1);
	}
	indent = indent_of(lbr_source_file__line(file, first));
	for (int number = first; number <= last; number++) {
		print_line(out, file, number, number == place->at.line, indent);
		print_caret(out, file, number, place, indent);
	}
	if (!lbr_tokens__is_empty(place->arm))
		print_arm(out, file, place, last, indent);
}

static void say_place(struct lbr_out *out, const struct lbr_explanation *expl,
		      const struct lbr_place *place)
{
	lbr_say__place(out, place);
	if (place->at.function)
		lbr_out__add(out, " in %s()", place->at.function);
	if (place->at.file)
		return;
	lbr_out__add(out, ": ");
	lbr_say__instruction(out, expl->input, place->site.cfg, place->site.idx);
	if (place->site.taken >= 0)
		lbr_out__add(out, place->site.taken ? ", taken" : ", not taken");
}

/* Print @place and its line of source, all on one line. */
void lbr_print__place(struct lbr_out *out, const struct lbr_explanation *expl,
		      const struct lbr_place *place)
{
	const struct lbr_source_file *file = lbr_place__source(place, &expl->input->lines);
	const char *text = file ? lbr_source_file__line(file, place->at.line) : place->text;

	say_place(out, expl, place);
	if (place->at.file && text) {
		lbr_out__add(out, ": ");
		lbr_out__code(out, text);
	}
	lbr_out__end(out);
}

/* End the line with the verdict's kind, at the right. */
void lbr_print__kind(struct lbr_out *out, const struct lbr_explanation *expl)
{
	size_t end = out->width && out->width < KIND_COLUMN ? out->width : KIND_COLUMN;
	const char *kind = lbr_kind__name(expl->placed.kind);

	if (!lbr_expl__has_no_check(expl)) {
		lbr_out__add(out, " ");
		lbr_out__pad(out, end - strlen(kind));
		lbr_out__color(out, expl->placed.kind == LBR_EXACT ? PERF_COLOR_GREEN :
								     PERF_COLOR_YELLOW);
		lbr_out__add(out, "%s", kind);
	}
	lbr_out__end(out);
}

/* Print the place of the verdict's headline, and its statement below. */
void lbr_print__check(struct lbr_out *out, const struct lbr_explanation *expl, bool with_kind)
{
	const struct lbr_place *place = &expl->placed.headline;
	const struct lbr_source_file *file =
		place->symbol ? lbr_place__source(place, &expl->input->lines) : NULL;

	if (!place->symbol && (!with_kind || lbr_expl__has_no_check(expl)))
		return;
	lbr_out__add(out, "  ");
	if (place->symbol)
		say_place(out, expl, place);
	else
		lbr_out__add(out, "No single check was found.");
	if (with_kind)
		lbr_print__kind(out, expl);
	else
		lbr_out__end(out);
	if (file) {
		print_statement(out, file, place);
	} else if (place->text) {
		lbr_out__add(out, "%6d >  ", place->at.line);
		lbr_out__code(out, place->text);
		lbr_out__end(out);
	}
}

/* Introduce the first candidate that is listed. Each later one begins with "or". */
static void begin_candidates(struct lbr_out *out, const struct lbr_explanation *expl)
{
	const struct lbr_placed *placed = &expl->placed;

	if (placed->kind != LBR_AMBIGUOUS && expl->verdict.from_code) {
		lbr_out__line(out, "  From the code alone, the check may be:");
		lbr_out__add(out, "     ");
	} else if (placed->kind == LBR_AMBIGUOUS && !placed->headline.symbol) {
		lbr_out__add(out, placed->candidates.nr > 1 ? "  either " : "  perhaps ");
	} else {
		lbr_out__add(out, "  or ");
	}
}

/* List the checks other than the headline that may have decided, one a line. */
void lbr_print__candidates(struct lbr_out *out, const struct lbr_explanation *expl)
{
	const struct lbr_placed *placed = &expl->placed;
	size_t most = out->is_full ? MAX_CANDIDATES : MAX_BRIEF_CANDIDATES, shown = 0, left = 0;

	lbr_array__for_each(&placed->candidates, place) {
		if (place->addr == placed->headline.addr &&
		    place->at.line == placed->headline.at.line)
			continue;
		if (shown == most) {
			left++;
			continue;
		}
		if (shown++)
			lbr_out__add(out, "  or ");
		else
			begin_candidates(out, expl);
		if (place->site.is_call)
			lbr_out__add(out, "the call at ");
		if (!out->is_full)
			out->overflow = LBR_CUT;
		lbr_print__place(out, expl, place);
	}
	if (left)
		lbr_out__line(out, "  or %zu more, which --json lists", left);
}

/* The source text of the operand that decided. False, with nothing added, if it is not known. */
bool lbr_say__condition(struct lbr_out *out, const struct lbr_place *place)
{
	char text[MAX_CONDITION];

	if (!lbr_tokens__format(place->condition, text, sizeof(text)))
		return false;
	lbr_out__add(out, "%s", text);
	return true;
}
