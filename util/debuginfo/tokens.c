// SPDX-License-Identifier: GPL-2.0
/*
 * A lexer for C. It drops comments and directives, so the tokens of an #if and of its #else follow
 * each other.
 */
#include <linux/kernel.h>
#include <linux/string.h>
#include "tokens.h"

/* Brackets that nest deeper than this get no partner. */
#define MAX_NESTING 128

struct lexer {
	struct lbr_token_list *list;
	bool	in_comment, in_directive;
	int	sections[MAX_NESTING];	/* the lines of the open #ifs, from index 1 */
	size_t	nr_sections;
	size_t	open[MAX_NESTING];	/* indexes of the brackets that are open */
	size_t	depth;
};

static size_t token_length(const char *at)
{
	static const char *const operators[] = {
		"<<=", ">>=", "...", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&",
		"||", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=",
	};
	size_t len = 0;

	while (isalnum(at[len]) || at[len] == '_')
		len++;
	if (len)
		return len;
	if (*at == '"' || *at == '\'') {
		for (len = 1; at[len] && at[len] != *at; len++)
			len += at[len] == '\\' && at[len + 1];
		return len + !!at[len];
	}
	for (size_t i = 0; ispunct(at[1]) && i < ARRAY_SIZE(operators); i++) {
		if (*at == *operators[i] && strstarts(at, operators[i]))
			return strlen(operators[i]);
	}
	return 1;
}

static void match_bracket(struct lexer *l, size_t number)
{
	struct lbr_token *tokens = l->list->all.at, *token = &tokens[number];
	size_t open;

	if (token->len > 1)
		return;
	if (strchr("([{", *token->text)) {
		if (l->depth < MAX_NESTING)
			l->open[l->depth] = number;
		l->depth++;
		return;
	}
	if (!strchr(")]}", *token->text) || !l->depth || --l->depth >= MAX_NESTING)
		return;
	open = l->open[l->depth];
	tokens[open].partner = number - open;
	token->partner = -tokens[open].partner;
	/*
	 * An #if and its #else may each open a brace that is closed only once. So start afresh at a
	 * '}' in the first column, which ends a function.
	 */
	if (*token->text == '}' && token->at.column == 1)
		l->depth = 0;
}

static void begin_directive(struct lexer *l, const char *name, int line)
{
	l->in_directive = true;
	if (strstarts(name, "if") && l->nr_sections + 1 < MAX_NESTING)
		l->sections[++l->nr_sections] = line;
	else if (strstarts(name, "el") && l->nr_sections)
		l->sections[l->nr_sections] = line;
	else if (strstarts(name, "endif") && l->nr_sections)
		l->nr_sections--;
}

static int read_line(struct lexer *l, const char *line, int number)
{
	const char *at = skip_spaces(line);

	if (*at == '#' && !l->in_comment && !l->in_directive)
		begin_directive(l, skip_spaces(at + 1), number);
	for (; *at && (l->in_comment || !strstarts(at, "//")); at = skip_spaces(at)) {
		struct lbr_token token = {
			.text = at, .at = { number, at - line + 1 }, .len = token_length(at),
			.section = l->sections[l->nr_sections],
		};

		if (l->in_comment || strstarts(at, "/*")) {
			const char *end = strstr(l->in_comment ? at : at + strlen("/*"), "*/");

			l->in_comment = !end;
			at = end ? end + strlen("*/") : at + strlen(at);
			continue;
		}
		at += token.len;
		if (l->in_directive)
			continue;
		if (lbr_array__push(&l->list->all, token))
			return -ENOMEM;
		match_bracket(l, l->list->all.nr - 1);
	}
	l->in_directive &= l->in_comment || (*line && line[strlen(line) - 1] == '\\');
	return 0;
}

/* The tokens point into @lines. Free @list->all in any case. */
int lbr_token_list__init(struct lbr_token_list *list, char *const *lines, size_t nr_lines)
{
	const struct lbr_token guard = { .text = "" };
	struct lexer l = { .list = list };
	int err;

	*list = (struct lbr_token_list){};
	err = lbr_array__push(&list->all, guard);
	for (size_t i = 0; !err && i < nr_lines; i++)
		err = read_line(&l, lines[i], i + 1);
	return err ?: lbr_array__push(&list->all, guard);
}

/* Is @token one of @words, a list with spaces between, such as "&& ||"? */
bool lbr_token__is(const struct lbr_token *token, const char *words)
{
	while (*words) {
		size_t len = 0;

		/* This runs for each token of a file, and strcspn() is slow on short words. */
		while (words[len] && words[len] != ' ')
			len++;
		if (len == token->len && *words == *token->text && !memcmp(words, token->text, len))
			return true;
		words += len + !!words[len];
	}
	return false;
}

bool lbr_token__has(const struct lbr_token *token, const char *part)
{
	return memmem(token->text, token->len, part, strlen(part));
}

/* The first token outside brackets that is one of @words, or @tokens.end. */
const struct lbr_token *lbr_tokens__find(struct lbr_tokens tokens, const char *words)
{
	const struct lbr_token *token = tokens.first;

	while (token < tokens.end && !lbr_token__is(token, words))
		token = lbr_token__skip(token);
	return token < tokens.end ? token : tokens.end;
}

bool lbr_tokens__equal(struct lbr_tokens a, struct lbr_tokens b)
{
	if (a.end - a.first != b.end - b.first)
		return false;
	for (; a.first < a.end; a.first++, b.first++) {
		if (a.first->len != b.first->len ||
		    memcmp(a.first->text, b.first->text, a.first->len))
			return false;
	}
	return true;
}

/* The first occurrence of @part in @tokens, also within brackets; or NULL. */
const struct lbr_token *lbr_tokens__search(struct lbr_tokens tokens, struct lbr_tokens part)
{
	ptrdiff_t nr = part.end - part.first;

	for (const struct lbr_token *at = tokens.first; nr > 0 && tokens.end - at >= nr; at++) {
		if (lbr_tokens__equal((struct lbr_tokens){ at, at + nr }, part))
			return at;
	}
	return NULL;
}

/* Turn "(x)", or "name(x)" where name is one of @names, into "x". False if it is neither. */
bool lbr_tokens__unwrap(struct lbr_tokens *tokens, const char *names)
{
	const struct lbr_token *open = tokens->first;

	if (lbr_tokens__is_empty(*tokens))
		return false;
	open += lbr_token__is(open, names);
	if (*open->text != '(' || !open->partner || lbr_token__skip(open) != tokens->end)
		return false;
	*tokens = (struct lbr_tokens){ open + 1, tokens->end - 1 };
	return true;
}

/* Print @tokens as one line, with a space for each gap in the source. Returns the length. */
size_t lbr_tokens__format(struct lbr_tokens tokens, char *buf, size_t size)
{
	size_t used = 0;

	buf[0] = '\0';
	lbr_tokens__for_each(tokens, token) {
		bool has_gap = token > tokens.first &&
			       token[-1].text + token[-1].len != token->text;

		used += scnprintf(buf + used, size - used, "%s%.*s", has_gap ? " " : "",
				  (int)token->len, token->text);
	}
	return used;
}

struct lbr_span lbr_tokens__span(struct lbr_tokens tokens)
{
	const struct lbr_token *last;

	if (lbr_tokens__is_empty(tokens))
		return (struct lbr_span){};
	last = tokens.end - 1;
	return (struct lbr_span){
		tokens.first->at, { last->at.line, last->at.column + last->len - 1 },
	};
}
