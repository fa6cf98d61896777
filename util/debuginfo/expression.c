// SPDX-License-Identifier: GPL-2.0
/* Finds operands, assignments and calls in the tokens of a statement. No tree is built. */
#include "expression.h"

#define HINTS "likely unlikely"

/*
 * Append the operands of @expr to @out. Plain brackets are entered, but not those of a call or a
 * macro, since DWARF has no columns within a macro's arguments:
 *
 *	unlikely(a || b) || !(c && d)		gives "unlikely(a || b)", "c" and "d"
 */
static void split(struct lbr_operands *out, struct lbr_tokens expr, bool after_and, bool is_negated)
{
	const struct lbr_token *cut;
	struct lbr_tokens inner;

	while ((cut = lbr_tokens__find(expr, "&& ||")) < expr.end) {
		split(out, (struct lbr_tokens){ expr.first, cut }, after_and, is_negated);
		after_and = *cut->text == '&';
		expr.first = cut + 1;
	}
	if (lbr_tokens__is_empty(expr))
		return;
	inner = (struct lbr_tokens){ expr.first + lbr_token__is(expr.first, "!"), expr.end };
	if (lbr_tokens__unwrap(&inner, "") &&
	    (*expr.first->text != '!' || lbr_tokens__find(inner, "&& ||") < inner.end)) {
		split(out, inner, after_and, is_negated != (*expr.first->text == '!'));
		return;
	}
	if (out->nr < LBR_MAX_OPERANDS) {
		out->after_and[out->nr] = after_and;
		out->is_negated[out->nr] = is_negated;
		out->at[out->nr++].first = expr.first;
	}
	out->at[out->nr - 1].end = expr.end;
}

void lbr_operands__init(struct lbr_operands *operands, struct lbr_tokens condition)
{
	operands->whole = condition;
	operands->nr = 0;
	split(operands, condition, false, false);
}

static bool is_balanced(struct lbr_tokens tokens)
{
	lbr_tokens__for_each(tokens, token) {
		if (token + token->partner < tokens.first || token + token->partner >= tokens.end)
			return false;
	}
	return true;
}

/*
 * The tokens of the operands @first to @last, without a likely() or unlikely() around them. If they
 * are no expression by themselves, as with b and c in "(a && b) || c", return the whole condition.
 */
struct lbr_tokens lbr_operands__join(const struct lbr_operands *operands, int first, int last,
				     bool *is_negated)
{
	struct lbr_tokens text = { operands->at[first].first, operands->at[last].end };

	*is_negated = operands->is_negated[first];
	if (!is_balanced(text) || (first < last && !first && last == operands->nr - 1)) {
		text = operands->whole;
		*is_negated = false;
	}
	while (lbr_tokens__unwrap(&text, HINTS))
		;
	return text;
}

/* The conditional expression in @expr whose "?" is @question. In "a ?: b", a is also an arm. */
struct lbr_ternary lbr_ternary__at(struct lbr_tokens expr, const struct lbr_token *question)
{
	const struct lbr_token *first = question, *colon = NULL, *end = question + 1;
	struct lbr_ternary found;

	while (first > expr.first && !lbr_token__is(first - 1, "( [ { , ? : = |= += return"))
		first += (first[-1].partner < 0 ? first[-1].partner : 0) - 1;
	for (int open = 1; end < expr.end && end->partner >= 0 && *end->text != ',';
	     end = lbr_token__skip(end)) {
		open += lbr_token__is(end, "?") - lbr_token__is(end, ":");
		if (open < 0)
			break;
		if (!open && !colon)
			colon = end;
	}
	found.condition = (struct lbr_tokens){ first, question };
	found.arms[true] = (struct lbr_tokens){ question + 1, colon ?: end };
	found.arms[false] = (struct lbr_tokens){ colon ? colon + 1 : end, end };
	if (lbr_tokens__is_empty(found.arms[true]))
		found.arms[true] = found.condition;
	return found;
}

/*
 * The condition of @stmt. For a return or a simple statement, the value that it returns or assigns,
 * up to any "?". Empty for other kinds.
 */
struct lbr_tokens lbr_stmt__condition(const struct lbr_stmt *stmt)
{
	struct lbr_tokens expr = stmt->expr, variable;

	if (lbr_stmt__tests(stmt))
		return expr;
	if (stmt->kind != LBR_STMT_SIMPLE && stmt->kind != LBR_STMT_RETURN)
		return (struct lbr_tokens){};
	lbr_stmt__assigns(stmt, &variable, &expr);
	expr.end = lbr_tokens__find(expr, "?");
	return expr;
}

/*
 * Does @stmt assign to a variable? If so, set @variable and @value. These forms count:
 *
 *	int err = f();
 *	if ((err = f()) < 0)		the first assignment in a condition
 *	CLASS(fd, f)(n);		assigns to f
 */
bool lbr_stmt__assigns(const struct lbr_stmt *stmt, struct lbr_tokens *variable,
		       struct lbr_tokens *value)
{
	struct lbr_tokens expr = stmt->expr;
	const struct lbr_token *equals = lbr_tokens__find(expr, "="), *first;

	if (lbr_token__is(expr.first, "CLASS") && expr.first[1].partner) {
		first = lbr_token__skip(expr.first + 1);
		*variable = (struct lbr_tokens){ first - 2, first - 1 };
		*value = expr;
		return true;
	}
	for (first = expr.first; lbr_stmt__tests(stmt) && first < expr.end; first++) {
		if (lbr_token__is(first, "=")) {
			equals = first;
			break;
		}
	}
	if (equals == expr.end || equals == expr.first || stmt->kind < LBR_STMT_SIMPLE)
		return false;
	*value = (struct lbr_tokens){ equals + 1, expr.end };
	value->end = lbr_tokens__find(*value, ") ,");
	/* An attribute, as in "char *name __free(kfree) = ...". */
	if (equals[-1].partner < 0 && equals + equals[-1].partner - 3 >= expr.first &&
	    lbr_token__is(equals + equals[-1].partner - 2, "__free"))
		equals += equals[-1].partner - 2;
	first = equals - 1;
	while (first > expr.first + 1 && lbr_token__is(first - 1, "-> ."))
		first -= 2;
	if (first == expr.first + 1 && lbr_token__is(expr.first, "*"))
		first--;
	*variable = (struct lbr_tokens){ first, equals };
	return true;
}

/* Is @token a variable or a member? In kernel style, a name in capitals is a constant. */
bool lbr_token__is_variable(const struct lbr_token *token)
{
	if (!lbr_token__is_name(token) || *token[1].text == '(')
		return false;
	for (u32 i = 0; i < token->len; i++) {
		if (islower(token->text[i]))
			return !lbr_token__is(token, "true false");
	}
	return false;
}

/* Does @b use a variable of @a? In "attr->size", only the member counts. */
bool lbr_tokens__share_variable(struct lbr_tokens a, struct lbr_tokens b)
{
	lbr_tokens__for_each(a, token) {
		if (lbr_token__is_variable(token) && !lbr_token__is(token + 1, "-> .") &&
		    lbr_tokens__search(b, (struct lbr_tokens){ token, token + 1 }))
			return true;
	}
	return false;
}

/* Is there a call of a function or a macro, other than likely(), unlikely() and sizeof()? */
bool lbr_tokens__has_call(struct lbr_tokens tokens)
{
	lbr_tokens__for_each(tokens, token) {
		if (lbr_token__is_name(token) && *token[1].text == '(' &&
		    !lbr_token__is(token, HINTS " sizeof"))
			return true;
	}
	return false;
}
