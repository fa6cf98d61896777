// SPDX-License-Identifier: GPL-2.0
/*
 * gcc puts a mark into the line table where each statement begins: a row with is_stmt,
 * and the line and column of the statement's first token. It keeps the mark even when
 * the statement has no instruction left, so several can stand at one address, as views.
 * Sorted by line, the marks are an outline of the file. Kernel code is indented by one
 * tab a level, and a tab is one column, so the columns give the nesting.
 *
 * A mark does not say what kind of statement it begins, and that of a "return" which
 * became a mere move is often lost. So an "if" shows as a statement with a nested one
 * after it, or with room for one, or with code at the column of its bracket.
 *
 * clang sets is_stmt on the first instruction of each line, which gives no outline.
 */
#include <linux/kernel.h>
#include <linux/string.h>
#include "outline.h"

#define ELSE_OFFSET		((int)strlen("else "))
#define BRACE_ELSE_OFFSET	((int)strlen("} else "))
/* A function's name stands at least this many lines below the statement before it. */
#define FUNCTION_DISTANCE	3

struct builder {
	struct lbr_outline *outline;
	const struct lbr_line_rows *unit;
	LBR_ARRAY(struct lbr_statement) marks;
	LBR_ARRAY(struct lbr_line_row) code;
	bool has_views;
};

static int compare_marks(const void *a, const void *b)
{
	const struct lbr_statement *x = a, *y = b;

	return lbr_compare((s64)x->line << 32 | x->column, (s64)y->line << 32 | y->column);
}

static int compare_rows(const void *a, const void *b)
{
	const struct lbr_line_row *x = a, *y = b;

	return lbr_compare(x->line, y->line);
}

/* The name of an inlined function is marked too, right after the statement that calls it. */
static int add_mark(struct builder *b, const struct lbr_line_row *row,
		    const struct lbr_line_row *next)
{
	struct lbr_statement mark = { .line = row->line, .column = row->column };

	if (next->addr == row->addr && next->line) {
		b->has_views |= !next->begins && next->line == row->line;
		if (next->begins && next->file == row->file && next->line == row->line)
			mark.is_macro = next->column == row->column;
		else if (next->begins)
			mark.calls_inline = next->file != row->file || next->line < row->line;
		mark.tests_pointer = mark.calls_inline && strstr(next->file, "linux/err.h");
	}
	return lbr_array__push(&b->marks, mark);
}

static int collect(struct builder *b)
{
	struct lbr_line_row row = {}, next;
	const char *name = NULL;
	bool ours = false;
	int err = 0;

	for (size_t i = 0; !err && i < b->unit->size; i++, row = next) {
		next = lbr_line_rows__get(b->unit, i);
		if (!row.line)
			continue;
		if (row.file != name)
			ours = !strcmp(lbr_line_rows__file(b->unit, &row), b->outline->file);
		name = row.file;
		if (ours && row.begins)
			err = add_mark(b, &row, &next);
		if (ours && !err && (!row.begins || next.addr != row.addr))
			err = lbr_array__push(&b->code, row);
	}
	lbr_array__sort(&b->marks, compare_marks);
	lbr_array__sort(&b->code, compare_rows);
	return err;
}

/* If a mark at @column is the "if" of an "else if", the indent of its chain. Else 0. */
static int chain_indent(const struct lbr_outline *outline, int column)
{
	int indent = INT_MAX;

	for (size_t i = outline->statements.nr; i-- && indent > 2;) {
		indent = min(indent, outline->statements.at[i].indent);
		if (indent > 1 &&
		    (column == indent + ELSE_OFFSET || column == indent + BRACE_ELSE_OFFSET))
			return indent;
	}
	return 0;
}

/* Add @mark, unless it lies within a statement: a macro can hold statements of its own. */
static int add_statement(struct lbr_outline *outline, struct lbr_statement mark)
{
	struct lbr_statement none = { .line = -FUNCTION_DISTANCE }, *last = &none;

	if (outline->statements.nr)
		last = &outline->statements.at[outline->statements.nr - 1];
	if (mark.line == last->line) {
		last->is_macro |= mark.column == last->column && mark.is_macro;
		last->calls_inline |= mark.calls_inline;
		last->tests_pointer |= mark.tests_pointer;
		return 0;
	}
	mark.indent = mark.column;
	/* One level may have lost its mark. */
	if (mark.column > last->indent + 2)
		mark.indent = chain_indent(outline, mark.column);
	if (!mark.indent && mark.line < last->line + FUNCTION_DISTANCE)
		return 0;
	mark.function = last->function + (mark.indent <= 1 && last->indent != 1);
	mark.indent = max(mark.indent, 1);
	if (mark.function == last->function) {
		last->room = mark.line - last->line;
		last->has_body = mark.indent > last->indent && last->indent > 1;
	}
	return lbr_array__push(&outline->statements, mark);
}

static int add_code(struct lbr_outline *outline, const struct lbr_line_row *row)
{
	struct lbr_statement *statement = (void *)lbr_outline__find(outline, row->line);

	if (statement && statement->line == row->line && !row->begins) {
		statement->has_code = true;
		statement->has_bracket |= row->column == statement->column + LBR_BRACKET_OFFSET;
	}
	if (outline->lines.nr && outline->lines.at[outline->lines.nr - 1] == row->line)
		return 0;
	return lbr_array__push(&outline->lines, row->line);
}

/* @file must last as long as the result, which is NULL if there is no memory. */
struct lbr_outline *lbr_outline__new(const struct lbr_line_rows *unit, const char *file,
				     bool by_gcc)
{
	struct builder b = { .outline = zalloc(sizeof(*b.outline)), .unit = unit };
	int err;

	if (!b.outline)
		return NULL;
	b.outline->file = file;
	err = collect(&b);
	for (size_t i = 0; !err && by_gcc && b.has_views && i < b.marks.nr; i++)
		err = add_statement(b.outline, b.marks.at[i]);
	for (size_t i = 0; !err && i < b.code.nr; i++)
		err = add_code(b.outline, &b.code.at[i]);
	lbr_array__free(&b.marks);
	lbr_array__free(&b.code);
	if (!err)
		return b.outline;
	lbr_outline__free(b.outline);
	return NULL;
}

/* This frees those that follow it too. */
void lbr_outline__free(struct lbr_outline *outline)
{
	while (outline) {
		struct lbr_outline *next = outline->next;

		lbr_array__free(&outline->statements);
		lbr_array__free(&outline->lines);
		free(outline);
		outline = next;
	}
}

/* The last statement that begins at or above @line. NULL if there is none, or no @outline. */
const struct lbr_statement *lbr_outline__find(const struct lbr_outline *outline, int line)
{
	size_t low = 0, high = outline ? outline->statements.nr : 0;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (outline->statements.at[middle].line <= line)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &outline->statements.at[low - 1] : NULL;
}

/* The nearest line below @line that has code, or 0. */
int lbr_outline__next_line(const struct lbr_outline *outline, int line)
{
	for (size_t i = 0; outline && i < outline->lines.nr; i++) {
		if (outline->lines.at[i] > line)
			return outline->lines.at[i];
	}
	return 0;
}

/* Can it be an "if", a loop or a "switch"? */
bool lbr_statement__may_test(const struct lbr_statement *statement)
{
	if (statement->has_body)
		return true;
	if (statement->indent <= 1 || statement->room == 1 || statement->is_macro)
		return false;
	return statement->has_bracket || !statement->has_code;
}

/* Within its function; else NULL. */
const struct lbr_statement *lbr_statement__next(const struct lbr_statement *statement)
{
	return statement->room ? statement + 1 : NULL;
}

const struct lbr_statement *lbr_statement__previous(const struct lbr_outline *outline,
						    const struct lbr_statement *statement)
{
	if (statement == outline->statements.at || statement[-1].function != statement->function)
		return NULL;
	return statement - 1;
}

/* The next statement that is not nested in it, or NULL. */
const struct lbr_statement *lbr_statement__after(const struct lbr_statement *statement)
{
	const struct lbr_statement *next = lbr_statement__next(statement);

	while (next && next->indent > statement->indent)
		next = lbr_statement__next(next);
	return next;
}

/* The statement that it is nested in, or NULL. */
const struct lbr_statement *lbr_statement__parent(const struct lbr_outline *outline,
						  const struct lbr_statement *statement)
{
	const struct lbr_statement *above = statement;

	while (above && above->indent >= statement->indent)
		above = lbr_statement__previous(outline, above);
	return above && above->indent > 1 ? above : NULL;
}

/* Is @inner the same as @outer, or nested in it? */
bool lbr_statement__holds(const struct lbr_statement *outer, const struct lbr_statement *inner)
{
	const struct lbr_statement *after = lbr_statement__after(outer);

	return inner->function == outer->function && inner >= outer && (!after || inner < after);
}
