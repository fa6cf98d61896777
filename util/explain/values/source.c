// SPDX-License-Identifier: GPL-2.0
/* What the source text of a check says: its operands, their variables, and its comment. */
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "check.h"

#define IDENTIFIER "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
/* A comment longer than this is an essay on the code that follows, and not about one check. */
#define MAX_COMMENT_LINES 12

/* The source file of @place; NULL if it is not at hand, or the place has its own text. */
const struct lbr_source_file *lbr_place__source(const struct lbr_place *place,
						struct lbr_lines *lines)
{
	return place->text || !place->at.file ? NULL : lbr_lines__source(lines, &place->at);
}

/* The inline frame of @addr that is in the function of @place, or NULL if @addr is outside it. */
const struct lbr_inline *lbr_place__own_line(const struct lbr_place *place, struct lbr_lines *lines,
					     u64 addr)
{
	const struct lbr_inlines *chain =
		lbr_lines__at(lines, lbr_cfg__part(place->site.cfg, addr), addr);

	for (int i = 0; i < chain->nr; i++) {
		if (chain->at[i].die.addr == place->at.die.addr)
			return &chain->at[i];
	}
	return NULL;
}

/* Is the instruction @idx part of the statement of @place? Without source: is it on that line? */
bool lbr_place__statement_has(const struct lbr_place *place, struct lbr_lines *lines, u32 idx)
{
	const struct lbr_source_file *file = lbr_place__source(place, lines);
	const struct lbr_inline *at =
		lbr_place__own_line(place, lines, place->site.cfg->insns[idx].addr);
	int first = place->at.line, last = first;

	if (file)
		lbr_source_file__statement(file, place->at.line, &first, &last);
	return at && at->line >= first && at->line <= last;
}

/* Add up to @len bytes of @from, with one space between words. */
static void add_words(char text[LBR_MAX_TEXT], const char *from, size_t len)
{
	const char *end = from + strnlen(from, len);
	size_t used = strlen(text);

	while ((from += strspn(from, " \t")) < end) {
		size_t word = min_t(size_t, strcspn(from, " \t"), (end - from));

		used += scnprintf(text + used, LBR_MAX_TEXT - used, "%s%.*s", used ? " " : "",
				  (int)word, from);
		from += word;
	}
}

static void add_operand(char text[LBR_MAX_TEXT], struct lbr_tokens operand)
{
	size_t used = strlen(text);

	used += scnprintf(text + used, LBR_MAX_TEXT - used, "%s", used ? " " : "");
	used += lbr_tokens__format(operand, text + used, LBR_MAX_TEXT - used);
	scnprintf(text + used, LBR_MAX_TEXT - used, " ;");
}

/*
 * Writes the operand that decided, and then those that "&&" joins to it, each ended by a semicolon.
 * If it is not known which decided, writes all of them. Empty without source.
 */
void lbr_place__operands(const struct lbr_place *place, struct lbr_lines *lines,
			 char text[LBR_MAX_TEXT])
{
	const struct lbr_source_file *file = lbr_place__source(place, lines);
	struct lbr_tokens decided = place->condition;
	const struct lbr_stmt *stmt = place->stmt;
	struct lbr_operands operands;
	int own = 0;

	text[0] = '\0';
	if (file && !stmt)
		stmt = lbr_source_file__find(file, place->at.line, place->at.column);
	if (!stmt)
		return;
	lbr_operands__init(&operands, lbr_stmt__condition(stmt));
	if (lbr_tokens__is_empty(decided)) {
		for (int i = 0; i < operands.nr; i++)
			add_operand(text, operands.at[i]);
		return;
	}
	add_operand(text, decided);
	while (own < operands.nr && operands.at[own].end <= decided.first)
		own++;
	for (; own && own < operands.nr && operands.after_and[own]; own--)
		add_operand(text, operands.at[own - 1]);
}

/* Writes the comment that ends just above the check's statement, as one line; or "". */
void lbr_place__comment(const struct lbr_place *place, struct lbr_lines *lines,
			char text[LBR_MAX_TEXT])
{
	const struct lbr_source_file *file = lbr_place__source(place, lines);
	const char *line;
	int first, last, start;

	text[0] = '\0';
	if (!file)
		return;
	lbr_source_file__statement(file, place->at.line, &first, &last);
	last = first - 1;
	line = lbr_source_file__line(file, last);
	if (strlen(line) < 2 || strcmp(line + strlen(line) - 2, "*/"))
		return;
	for (start = last; start > 0 && start > last - MAX_COMMENT_LINES; start--) {
		line = lbr_source_file__line(file, start);
		if (strstr(line, "/*"))
			break;
	}
	/* A comment that follows code on its line is about that code. */
	if (!strstarts(line + strspn(line, " \t"), "/*"))
		return;
	for (int number = start; number <= last; number++) {
		const char *end;

		line = lbr_source_file__line(file, number);
		end = strstr(line, "*/") ?: line + strlen(line);
		line += strspn(line, " \t");
		line += strspn(line, number == start ? "/*" : "*");
		if (line < end)
			add_words(text, line, end - line);
	}
}

/* Writes the whole statement around @at as one line. False without source. */
bool lbr_inline__statement(const struct lbr_inline *at, struct lbr_lines *lines,
			   char text[LBR_MAX_TEXT])
{
	const struct lbr_source_file *file = at->file ? lbr_lines__source(lines, at) : NULL;
	int first, last;

	text[0] = '\0';
	if (!file)
		return false;
	lbr_source_file__statement(file, at->line, &first, &last);
	for (int number = first; number <= last; number++)
		add_words(text, lbr_source_file__line(file, number), LBR_MAX_TEXT);
	return true;
}

static const char *past_brackets(const char *at)
{
	int depth = 0;

	do {
		depth += *at == '(';
		depth -= *at == ')';
	} while (*at && *++at && depth);
	return at;
}

static bool is_member(const char *text, const char *at)
{
	while (at > text && at[-1] == ' ')
		at--;
	return at > text && (at[-1] == '.' || (at > text + 1 && at[-2] == '-' && at[-1] == '>'));
}

/* Does the C code @text have ".member" or "->member"? */
bool lbr_text__has_member(const char *text, const char *member)
{
	size_t len = strlen(member);

	for (const char *at = text; len && (at = strstr(at, member)); at++) {
		if (is_member(text, at) && strspn(at, IDENTIFIER) == len)
			return true;
	}
	return false;
}

/* An argument of the one call of @function in @text. NULL if there are none, or several. */
const char *lbr_text__argument(const char *text, const char *function, int index, size_t *len)
{
	const char *found = NULL, *end;

	for (const char *at = text; *(at += strcspn(at, IDENTIFIER)); at = end) {
		end = at + strspn(at, IDENTIFIER);
		if (*end != '(' || !strstarts(at, function) || at + strlen(function) != end)
			continue;
		if (found)
			return NULL;
		found = end;
	}
	for (end = found; found && index >= 0; index--) {
		if (!*end || *end == ')')
			return NULL;
		found = end + 1 + strspn(end + 1, " ");
		for (end = found; *end && *end != ',' && *end != ')';)
			end = *end == '(' ? past_brackets(end) : end + 1;
	}
	*len = end - found;
	return found && *end ? found : NULL;
}

/* The next variable in @text from @from on, such as "a", "a.b" or "a->b.c"; or NULL. */
const char *lbr_text__next_variable(const char *text, const char *from, size_t *len)
{
	while (*(from += strcspn(from, IDENTIFIER))) {
		const char *start = from;

		from += strspn(from, IDENTIFIER);
		while (*from == '.' || strstarts(from, "->")) {
			from += *from == '.' ? 1 : 2;
			from += strspn(from, IDENTIFIER);
		}
		*len = from - start;
		if (strstarts(start, "sizeof(") || strstarts(start, "offsetof"))
			from = past_brackets(from);
		else if (!isdigit(*start) && *from != '(' && *from != '[' &&
			 !is_member(text, start))
			return start;
	}
	return NULL;
}

/* Does "&" follow the variable @name in @text, so that it is best read as bits? */
bool lbr_text__is_masked(const char *text, const char *name)
{
	for (const char *at = text; (at = strstr(at, name)); at++) {
		if (strstarts(at + strlen(name), " & "))
			return true;
	}
	return false;
}
