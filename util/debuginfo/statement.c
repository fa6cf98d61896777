// SPDX-License-Identifier: GPL-2.0
/*
 * A recursive descent parser that knows C's statements, and nothing of its expressions or types.
 * Macros are not expanded: "name(...)" with a statement after it is taken for a loop or a block.
 * Parsing never fails; text that is not C gives a useless tree.
 */
#include <linux/kernel.h>
#include "statement.h"

/* What is nested deeper is read as a flat run of simple statements. */
#define MAX_DEPTH 200

struct stmt_parser {
	struct lbr_syntax	*syntax;
	const struct lbr_token	*at, *end;
	int			depth;
};

static struct lbr_stmt *parse_statement(struct stmt_parser *p);

/*
 * Make a statement of the tokens up to @end. The array has a slot for each token, and a statement
 * takes at least one, so there is always room.
 */
static struct lbr_stmt *take(struct stmt_parser *p, enum lbr_stmt_kind kind,
			     const struct lbr_token *end)
{
	struct lbr_stmt *stmt = &p->syntax->stmts[p->syntax->nr++];

	*stmt = (struct lbr_stmt){ .kind = kind, .head = { p->at, end < p->end ? end : p->end } };
	stmt->expr = stmt->head;
	stmt->all = stmt->head;
	p->at = stmt->head.end;
	return stmt;
}

/*
 * Make a statement that ends with the next of @words. Its expr leaves out that token, and the first
 * @keywords tokens: in "return x;" it is "x".
 */
static struct lbr_stmt *take_until(struct stmt_parser *p, enum lbr_stmt_kind kind, int keywords,
				   const char *words)
{
	const struct lbr_token *last =
		lbr_tokens__find((struct lbr_tokens){ p->at, p->end }, words);
	struct lbr_stmt *stmt = take(p, kind, last + 1);

	stmt->expr = (struct lbr_tokens){ stmt->head.first + keywords, last };
	return stmt;
}

/* Is the current token followed by "(...)", and that by something more? */
static bool has_brackets(const struct stmt_parser *p)
{
	return *p->at[1].text == '(' && p->at[1].partner && lbr_token__skip(p->at + 1) < p->end;
}

/* Make a statement of "name(...)". Its expr is what the brackets hold. */
static struct lbr_stmt *take_head(struct stmt_parser *p, enum lbr_stmt_kind kind)
{
	struct lbr_stmt *stmt = take(p, kind, lbr_token__skip(p->at + 1));

	stmt->expr = (struct lbr_tokens){ stmt->head.first + 2, stmt->head.end - 1 };
	return stmt;
}

/* The statements in the braces that come next. Returns the first, or NULL. */
static struct lbr_stmt *parse_braces(struct stmt_parser *p)
{
	const struct lbr_token *end = p->end;
	struct lbr_stmt *first = NULL, *last = NULL;

	p->end = p->at + p->at->partner;
	for (p->at++; p->at < p->end;) {
		struct lbr_stmt *stmt = parse_statement(p);

		stmt->prev = last;
		*(last ? &last->next : &first) = stmt;
		last = stmt;
	}
	p->at = p->end + 1;
	p->end = end;
	return first;
}

static bool is_at_braces(const struct stmt_parser *p)
{
	return p->at < p->end && *p->at->text == '{' && p->at->partner;
}

static struct lbr_stmt *parse_arm(struct stmt_parser *p)
{
	if (is_at_braces(p))
		return parse_braces(p);
	return p->at < p->end ? parse_statement(p) : NULL;
}

/* Complete @stmt once its body and its else have been parsed. */
static struct lbr_stmt *finish(struct stmt_parser *p, struct lbr_stmt *stmt)
{
	for (struct lbr_stmt *inner = stmt->body; inner; inner = inner->next)
		inner->parent = stmt;
	for (struct lbr_stmt *inner = stmt->orelse; inner; inner = inner->next)
		inner->parent = stmt;
	stmt->all.end = p->at;
	return stmt;
}

static struct lbr_stmt *parse_if(struct stmt_parser *p)
{
	struct lbr_stmt *stmt = take_head(p, LBR_STMT_IF);

	stmt->body = parse_arm(p);
	if (p->at < p->end && lbr_token__is(p->at, "else")) {
		p->at++;
		stmt->orelse = parse_arm(p);
	}
	return finish(p, stmt);
}

static struct lbr_stmt *parse_do(struct stmt_parser *p)
{
	const struct lbr_token *first = p->at++;
	struct lbr_stmt *body = parse_arm(p), *stmt;

	stmt = take_until(p, LBR_STMT_DO, 1, ";");
	lbr_tokens__unwrap(&stmt->expr, "");
	stmt->all.first = first;
	stmt->body = body;
	return finish(p, stmt);
}

/* "while", "for", "switch", or a macro with a body, such as list_for_each() or scoped_guard(). */
static struct lbr_stmt *parse_loop(struct stmt_parser *p)
{
	const struct lbr_token *name = p->at, *first;
	struct lbr_stmt *stmt = take_head(p, LBR_STMT_LOOP);

	if (lbr_token__is(name, "for")) {
		first = lbr_tokens__find(stmt->expr, ";");
		stmt->expr.first = first + (first < stmt->expr.end);
		stmt->expr.end = lbr_tokens__find(stmt->expr, ";");
	} else if (lbr_token__is(name, "switch")) {
		stmt->kind = LBR_STMT_SWITCH;
	} else if (lbr_token__has(name, "scoped_") && !lbr_token__has(name, "each")) {
		stmt->kind = LBR_STMT_BLOCK;
	} else if (!lbr_token__is(name, "while")) {
		stmt->expr = stmt->head;
	}
	stmt->body = parse_arm(p);
	return finish(p, stmt);
}

/* Tell "name(...)" with a body from a call, which is followed by a semicolon or an operator. */
static bool is_at_loop(const struct stmt_parser *p)
{
	const struct lbr_token *after = lbr_token__skip(p->at + 1);

	if (lbr_token__is(p->at, "while for switch"))
		return true;
	return lbr_token__is_name(p->at) &&
	       (*after->text == '{' || lbr_token__has(p->at, "scoped_") ||
		(lbr_token__is_name(after) && lbr_token__has(p->at, "each")));
}

/* Parse a statement that holds others. NULL, with nothing consumed, for any other kind. */
static struct lbr_stmt *parse_nested(struct stmt_parser *p)
{
	struct lbr_stmt *stmt;

	if (is_at_braces(p)) {
		stmt = take(p, LBR_STMT_BLOCK, p->at + 1);
		p->at--;
		stmt->body = parse_braces(p);
		return finish(p, stmt);
	}
	if (lbr_token__is(p->at, "do"))
		return parse_do(p);
	if (!has_brackets(p))
		return NULL;
	if (lbr_token__is(p->at, "if"))
		return parse_if(p);
	return is_at_loop(p) ? parse_loop(p) : NULL;
}

static struct lbr_stmt *parse_statement(struct stmt_parser *p)
{
	struct lbr_stmt *stmt = NULL;

	if (lbr_token__is(p->at, "return"))
		return take_until(p, LBR_STMT_RETURN, 1, ";");
	if (lbr_token__is(p->at, "goto"))
		return take_until(p, LBR_STMT_GOTO, 1, ";");
	if (lbr_token__is(p->at, "break"))
		return take_until(p, LBR_STMT_BREAK, 1, ";");
	if (lbr_token__is(p->at, "continue"))
		return take_until(p, LBR_STMT_CONTINUE, 1, ";");
	if (lbr_token__is(p->at, "case default"))
		return take_until(p, LBR_STMT_CASE, 1, ":");
	if (lbr_token__is_name(p->at) && lbr_token__is(p->at + 1, ":"))
		return take_until(p, LBR_STMT_LABEL, 0, ":");
	if (++p->depth < MAX_DEPTH)
		stmt = parse_nested(p);
	p->depth--;
	return stmt ?: take_until(p, LBR_STMT_SIMPLE, 0, ";");
}

/* Parse each function. At file scope, a '{' after a ')' or in the first column begins one. */
static void parse_file(struct stmt_parser *p)
{
	const struct lbr_token *first = p->at, *brace;

	while ((brace = lbr_tokens__find((struct lbr_tokens){ p->at, p->end }, "{ ;")) < p->end) {
		struct lbr_stmt *function;

		if (brace->partner && (*brace[-1].text == ')' || brace->at.column == 1)) {
			p->at = first;
			function = take(p, LBR_STMT_FUNCTION, brace);
			function->body = parse_braces(p);
			finish(p, function);
		}
		p->at = lbr_token__skip(brace);
		first = p->at;
	}
}

/* Move the statements to an array of their size, which ends with an empty one. */
static int trim(struct lbr_syntax *syntax)
{
	struct lbr_stmt *from = syntax->stmts, *to = calloc(syntax->nr + 1, sizeof(*to));

	if (!to)
		return -ENOMEM;
	memcpy(to, from, syntax->nr * sizeof(*to));
	for (struct lbr_stmt *stmt = to; stmt < to + syntax->nr; stmt++) {
		struct lbr_stmt **links[] = {
			&stmt->parent, &stmt->prev, &stmt->next, &stmt->body, &stmt->orelse,
		};

		for (size_t i = 0; i < ARRAY_SIZE(links); i++)
			*links[i] = *links[i] ? to + (*links[i] - from) : NULL;
	}
	syntax->stmts = to;
	free(from);
	return 0;
}

/* NULL if there is no memory. The result points into @lines. */
struct lbr_syntax *lbr_syntax__new(char *const *lines, size_t nr_lines)
{
	struct lbr_syntax *syntax = zalloc(sizeof(*syntax));
	struct stmt_parser p = { .syntax = syntax };

	if (!syntax)
		return NULL;
	if (!lbr_token_list__init(&syntax->tokens, lines, nr_lines))
		syntax->stmts = reallocarray(NULL, syntax->tokens.all.nr, sizeof(*syntax->stmts));
	if (!syntax->stmts)
		goto out_free;
	lbr_array__trim(&syntax->tokens.all);
	p.at = syntax->tokens.all.at + 1;
	p.end = syntax->tokens.all.at + syntax->tokens.all.nr - 1;
	parse_file(&p);
	if (!trim(syntax))
		return syntax;
out_free:
	lbr_syntax__free(syntax);
	return NULL;
}

void lbr_syntax__free(struct lbr_syntax *syntax)
{
	if (!syntax)
		return;
	lbr_array__free(&syntax->tokens.all);
	free(syntax->stmts);
	free(syntax);
}

/*
 * The statement whose head is at that position, or else the first whose head is on that line
 * after it. NULL for a line with only a comment or a brace.
 */
const struct lbr_stmt *lbr_syntax__find(const struct lbr_syntax *syntax, struct lbr_position at)
{
	size_t low = 0, high = syntax ? syntax->nr : 0;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (lbr_position__before(lbr_tokens__span(syntax->stmts[middle].head).last, at))
			low = middle + 1;
		else
			high = middle;
	}
	if (!syntax || low == syntax->nr || syntax->stmts[low].head.first->at.line > at.line)
		return NULL;
	return &syntax->stmts[low];
}

const struct lbr_stmt *lbr_stmt__function(const struct lbr_stmt *stmt)
{
	while (stmt->parent)
		stmt = stmt->parent;
	return stmt;
}

/* The statement that runs after @stmt: the next one, or the loop around it. NULL at the end. */
const struct lbr_stmt *lbr_stmt__after(const struct lbr_stmt *stmt)
{
	for (; stmt->parent; stmt = stmt->parent) {
		if (stmt->next)
			return stmt->next;
		if (stmt->parent->kind >= LBR_STMT_LOOP)
			return stmt->parent;
	}
	return NULL;
}

/*
 * The nearest if, switch or loop before @stmt, or else the if around it. NULL if anything but
 * simple statements lies between.
 */
const struct lbr_stmt *lbr_stmt__previous_test(const struct lbr_stmt *stmt)
{
	for (; stmt->prev; stmt = stmt->prev) {
		if (lbr_stmt__tests(stmt->prev))
			return stmt->prev;
		if (stmt->prev->kind != LBR_STMT_SIMPLE)
			return NULL;
	}
	return stmt->parent && stmt->parent->kind == LBR_STMT_IF ? stmt->parent : NULL;
}

/* Where a "goto", a "break" or a "continue" leads. NULL at the function's end, or if unknown. */
const struct lbr_stmt *lbr_stmt__jump_target(const struct lbr_stmt *jump)
{
	if (jump->kind == LBR_STMT_GOTO) {
		const struct lbr_stmt *function = lbr_stmt__function(jump);

		lbr_stmt__for_each_inner(function, label) {
			if (label->kind == LBR_STMT_LABEL &&
			    lbr_tokens__equal(label->expr, jump->expr))
				return label;
		}
		return NULL;
	}
	for (const struct lbr_stmt *outer = jump->parent; outer; outer = outer->parent) {
		if (jump->kind == LBR_STMT_BREAK && outer->kind >= LBR_STMT_SWITCH)
			return lbr_stmt__after(outer);
		if (outer->kind >= LBR_STMT_LOOP)
			return outer;
	}
	return NULL;
}
