// SPDX-License-Identifier: GPL-2.0
/*
 * Reads C in the kernel's style by its punctuation, to find a statement's ends and the
 * operands of its condition. This is for display only: no verdict depends on it.
 */
#include <stdio.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "statement.h"

/* In lines. A longer statement is shown as its one line, and a longer body not at all. */
#define MAX_STATEMENT	24
#define MAX_BODY	4
/* How far up a function's name is looked for. */
#define MAX_FUNCTION	2000
/* The rest of a longer line is not read. The kernel's own limit is 100 columns. */
#define LINE_LEN	256

/* Not every comment has a star on each of its lines. */
static bool begins_in_comment(const struct lbr_source_file *file, int line)
{
	for (int above = line - 1; above > 0 && above >= line - MAX_STATEMENT; above--) {
		const char *text = skip_spaces(lbr_source_file__line(file, above));

		if (strstr(text, "*/"))
			return false;
		if (strstarts(text, "/*"))
			return true;
	}
	return false;
}

/* The line without its comments, the contents of its literals, and the space around it. */
static const char *code_of(const struct lbr_source_file *file, int line, char *buf)
{
	const char *at = skip_spaces(lbr_source_file__line(file, line));
	size_t len = 0;

	if ((at[0] == '*' && (!at[1] || isspace(at[1]) || at[1] == '/')) ||
	    begins_in_comment(file, line))
		at = strstr(at, "*/") ? strstr(at, "*/") + 2 : "";
	while (*at && len < LINE_LEN - 2 && !strstarts(at, "//")) {
		char quote = *at;

		if (strstarts(at, "/*")) {
			at = strstr(at + 2, "*/") ? strstr(at + 2, "*/") + 2 : "";
			continue;
		}
		buf[len++] = *at++;
		if (quote != '"' && quote != '\'')
			continue;
		while (*at && *at != quote)
			at += at[0] == '\\' && at[1] ? 2 : 1;
		at += !!*at;
	}
	buf[len] = '\0';
	return strim(buf);
}

static char last_char(const char *code)
{
	return *code ? code[strlen(code) - 1] : '\0';
}

static int open_brackets(const char *code)
{
	int depth = 0;

	for (; *code; code++)
		depth += (*code == '(') - (*code == ')');
	return depth;
}

static bool is_word_char(char c)
{
	return isalnum(c) || c == '_';
}

static bool has_word(const char *code, const char *word)
{
	for (const char *at = code; *word && (at = strstr(at, word)); at++) {
		if ((at == code || !is_word_char(at[-1])) && !is_word_char(at[strlen(word)]))
			return true;
	}
	return false;
}

static bool begins_with(const char *code, const char *word)
{
	if (*code == '}')
		code = skip_spaces(code + 1);
	if (strstarts(code, "else ") && strcmp(word, "else"))
		code = skip_spaces(code + 4);
	return strstarts(code, word) && !is_word_char(code[strlen(word)]);
}

static bool is_control(const char *code)
{
	return begins_with(code, "if") || begins_with(code, "while") || begins_with(code, "for") ||
	       begins_with(code, "switch") || strstr(code, "for_each");
}

/* The last line of what begins at @first: a statement, or the condition of one. */
static int end_of(const struct lbr_source_file *file, int first)
{
	char buf[LINE_LEN];
	bool control = is_control(code_of(file, first, buf));
	int depth = 0;

	for (int line = first; line < first + MAX_STATEMENT; line++) {
		const char *code = code_of(file, line, buf);

		depth += open_brackets(code);
		if (depth > 0 || (!*code && line > first))
			continue;
		if (control || strchr(";{}", last_char(code)) || !strcmp(code, "else") ||
		    (line == first && (*code == '#' || last_char(code) == ':')))
			return line;
	}
	return first;
}

void lbr_source_file__statement(const struct lbr_source_file *file, int line, int *first, int *last)
{
	char buf[LINE_LEN];
	int start = line;

	/* Go back to where something has surely ended, and then on by statements. */
	while (start > 1 && start > line - MAX_STATEMENT) {
		const char *code = code_of(file, start - 1, buf);

		if (*code && strchr(";{}", last_char(code)) && !begins_with(code, "for"))
			break;
		start--;
	}
	while (end_of(file, start) < line)
		start = end_of(file, start) + 1;
	*first = start;
	*last = end_of(file, start);
}

/* The last line of what the condition that ends at @last governs, if that is short; else @last. */
int lbr_source_file__body_end(const struct lbr_source_file *file, int last)
{
	char buf[LINE_LEN];
	char end = last_char(code_of(file, last, buf));

	if (end == ')')
		return end_of(file, last + 1) <= last + MAX_BODY ? end_of(file, last + 1) : last;
	for (int line = last + 1; end == '{' && line <= last + MAX_BODY + 1; line++) {
		const char *code = code_of(file, line, buf);

		if (*code == '}')
			return line;
		if (last_char(code) == '{')
			break;
	}
	return last;
}

/* One statement as one string, with spaces for its comments and for what is in its literals. */
struct flat {
	char text[MAX_STATEMENT * LINE_LEN + 1];
	int starts[MAX_STATEMENT + 1];		/* of each line, in @text */
	int first, nr_lines;
};

static void blank_out(char *at)
{
	while (*at) {
		char *end = at + 1;

		if (strstarts(at, "/*")) {
			end = strstr(at + 2, "*/");
			end = end ? end + 2 : at + strlen(at);
			memset(at, ' ', end - at);
		} else if (strstarts(at, "//")) {
			end = strchrnul(at, '\n');
			memset(at, ' ', end - at);
		} else if (*at == '"' || *at == '\'') {
			while (*end && *end != *at)
				end += end[0] == '\\' && end[1] ? 2 : 1;
			memset(at + 1, ' ', end - at - 1);
			end += !!*end;
		}
		at = end;
	}
}

static void flatten(struct flat *flat, const struct lbr_source_file *file, int line)
{
	int last, len = 0;

	lbr_source_file__statement(file, line, &flat->first, &last);
	flat->nr_lines = min(last - flat->first + 1, MAX_STATEMENT);
	for (int i = 0; i < flat->nr_lines; i++) {
		flat->starts[i] = len;
		len += scnprintf(flat->text + len, LINE_LEN + 1, "%.*s\n", LINE_LEN - 1,
				 lbr_source_file__line(file, flat->first + i));
	}
	flat->starts[flat->nr_lines] = len;
	blank_out(flat->text);
}

static struct lbr_position position_of(const struct flat *flat, const char *at)
{
	int i = 0;

	while (i + 1 < flat->nr_lines && flat->text + flat->starts[i + 1] <= at)
		i++;
	return (struct lbr_position){ flat->first + i, at - flat->text - flat->starts[i] + 1 };
}

static const char *pointer_to(const struct flat *flat, struct lbr_position position)
{
	int i = clamp(position.line - flat->first, 0, flat->nr_lines - 1);

	return flat->text + clamp(flat->starts[i] + position.column - 1, flat->starts[i],
				  flat->starts[i + 1] - 1);
}

/* The first of the characters in @set that is in no brackets, a bracket that closes, or @end. */
static const char *find_outside(const char *at, const char *end, const char *set)
{
	for (int depth = 0; at < end; at++) {
		if (!depth && strchr(set, *at))
			break;
		depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
		if (depth < 0)
			break;
	}
	return at;
}

/* The next && or || that is in no brackets, or @end. */
static const char *find_operator(const char *at, const char *end)
{
	while ((at = find_outside(at, end, "&|")) + 1 < end && *at != ')' && *at != ']') {
		if (at[0] == at[1])
			return at;
		at++;
	}
	return end;
}

static void trim(const char **at, const char **end)
{
	while (*at < *end && isspace(**at))
		++*at;
	while (*at < *end && isspace((*end)[-1]))
		--*end;
}

/* If the text is @prefix and then one pair of brackets, narrow it to what is in those. */
static bool unwrap(const char **at, const char **end, const char *prefix)
{
	const char *open = *at + strlen(prefix);

	if (open >= *end || !strstarts(*at, prefix) || *open != '(' ||
	    find_outside(open + 1, *end, "") != *end - 1)
		return false;
	*at = open + 1;
	--*end;
	trim(at, end);
	return true;
}

/* What is within a macro's brackets has no columns of its own, so that stays whole. */
static void split(const struct flat *flat, const char *at, const char *end, bool after_and,
		  struct lbr_operands *out)
{
	const char *inner, *inner_end, *cut;

	trim(&at, &end);
	for (; (cut = find_operator(at, end)) < end; at = cut + 2) {
		split(flat, at, cut, after_and, out);
		after_and = *cut == '&';
	}
	trim(&at, &end);
	inner = at;
	inner_end = end;
	if (unwrap(&inner, &inner_end, "") ||
	    (unwrap(&inner, &inner_end, "!") && find_operator(inner, inner_end) < inner_end)) {
		split(flat, inner, inner_end, after_and, out);
		return;
	}
	if (at == end)
		return;
	if (out->nr < LBR_MAX_OPERANDS) {
		out->after_and[out->nr] = after_and;
		out->at[out->nr++].first = position_of(flat, at);
	}
	out->at[out->nr - 1].last = position_of(flat, end - 1);
}

/* Narrow a statement to what it tests, or to the value that it returns or assigns. */
static void find_condition(const char **at, const char **end)
{
	const char *code = skip_spaces(*at), *found;

	if (begins_with(code, "if") || begins_with(code, "while") || begins_with(code, "switch") ||
	    begins_with(code, "for")) {
		*at = find_outside(code, *end, "(");
		*at += *at < *end;
		*end = find_outside(*at, *end, "");
		if (begins_with(code, "for")) {
			*at = find_outside(*at, *end, ";");
			*at += *at < *end;
		}
	} else if (strstarts(code, "return") && !is_word_char(code[strlen("return")])) {
		*at = code + strlen("return");
	} else {
		found = find_outside(code, *end, "=");
		if (found < *end && found > code && found[1] != '=' && !strchr("!<>", found[-1]))
			*at = found + 1;
	}
	*end = find_outside(*at, *end, "?;{");
}

void lbr_source_file__operands(const struct lbr_source_file *file, int line,
			       struct lbr_operands *operands)
{
	const char *at, *end;
	struct flat flat;

	flatten(&flat, file, line);
	at = flat.text;
	end = at + strlen(at);
	find_condition(&at, &end);
	operands->nr = 0;
	split(&flat, at, end, false, operands);
}

/* Widen @span, of whole operands, until its brackets match, and drop a hint to the compiler. */
struct lbr_span lbr_source_file__tidy(const struct lbr_source_file *file, struct lbr_span span)
{
	const char *at, *end;
	int depth = 0, least = 0;
	struct flat flat;

	flatten(&flat, file, span.first.line);
	at = pointer_to(&flat, span.first);
	end = pointer_to(&flat, span.last) + 1;
	for (const char *c = at; c < end; c++) {
		depth += (*c == '(') - (*c == ')');
		least = min(least, depth);
	}
	for (depth -= least; least && at > flat.text; at--)
		least += (at[-1] == '(') - (at[-1] == ')');
	if (at > flat.text && at[-1] == '!' && *at == '(')
		at--;
	for (; depth && *end; end++)
		depth += (*end == '(') - (*end == ')');
	if (!unwrap(&at, &end, "unlikely"))
		unwrap(&at, &end, "likely");
	if (at >= end)
		return span;
	return (struct lbr_span){ position_of(&flat, at), position_of(&flat, end - 1) };
}

/* Can this be the file that @function was compiled from, with code at @line? */
bool lbr_source_file__defines(const struct lbr_source_file *file, const char *function, int line)
{
	if (line < 1 || (size_t)line > file->lines.nr)
		return false;
	/* Macros paste the names of system calls and their like together. */
	if (!function || strstr(function, "_sys_"))
		return true;
	for (int at = line; at > 0 && at > line - MAX_FUNCTION; at--) {
		const char *text = lbr_source_file__line(file, at);

		if (has_word(text, function) || (isupper(text[0]) && strchr(text, '(')))
			return true;
		if (text[0] == '}' && at < line)
			break;
	}
	return false;
}
