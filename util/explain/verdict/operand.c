// SPDX-License-Identifier: GPL-2.0
/*
 * Narrows a condition to the operand of && or || that decided, by the columns in DWARF:
 *
 *	if (a > 1 || b > 2 || c > 3)
 *	   ^      ^        ^		gcc's jumps: the bracket, then the operator before
 *	          ^        ^		clang's: the operator after
 *
 * A compare, or a call that was inlined, has a column within its operand. Compilers also merge
 * operands into one test. The sign of that is an operand with no jump of its own, and the answer is
 * then the whole run of operands that the test may cover.
 */
#include <linux/kernel.h>
#include "source_check.h"

struct narrowing {
	const struct lbr_site_context	*context;
	const struct lbr_source_check	*check;
	struct lbr_operands		operands;
	int				first, last;	/* the operands that are left */
};

/* Does any of @variables occur in @tokens? */
bool lbr_variables__are_in(const struct lbr_variables *variables, struct lbr_tokens tokens)
{
	lbr_tokens__for_each(tokens, token) {
		for (int i = 0; i < variables->nr; i++) {
			if (lbr_token__is(token, variables->names[i]))
				return true;
		}
	}
	return false;
}

/* Where the instruction at @addr is in the statement. False if it is not in there. */
static bool position_of(const struct narrowing *n, u64 addr, struct lbr_position *position)
{
	struct lbr_span head = lbr_tokens__span(n->check->test.stmt->head);

	return lbr_site_context__position(n->context, &n->check->frame, addr, position) &&
	       position->column && position->line >= head.first.line &&
	       position->line <= head.last.line;
}

/* The operand that holds @position, or -1 if that is a bracket or an operator between them. */
static int operand_around(const struct narrowing *n, struct lbr_position position)
{
	for (int i = 0; i < n->operands.nr; i++) {
		struct lbr_span span = lbr_tokens__span(n->operands.at[i]);

		if (!lbr_position__before(position, span.first) &&
		    !lbr_position__before(span.last, position))
			return i;
	}
	return -1;
}

/* The operand that the instruction at @addr works on, or -1. */
static int operand_of(const struct narrowing *n, u64 addr)
{
	struct lbr_position position;
	int i = 0;

	if (!position_of(n, addr, &position))
		return -1;
	if (operand_around(n, position) >= 0)
		return operand_around(n, position);
	while (i < n->operands.nr && lbr_position__before(n->operands.at[i].first->at, position))
		i++;
	if (n->context->has_marks)
		return i < n->operands.nr ? i : -1;
	return i - 1;
}

/* The operand that the conditional at @idx tests, or -1. With clang, trust its compare first. */
static int operand_tested(const struct narrowing *n, u32 idx)
{
	const struct lbr_site_context *c = n->context;
	u32 compare = lbr_cfg__compare(c->site.cfg, idx);
	int compared = operand_of(n, lbr_site_context__address(c, compare));
	int own = operand_of(n, lbr_site_context__address(c, idx));

	return own < 0 || (compared >= 0 && !c->has_marks) ? compared : own;
}

/* Count the conditionals of the function by the operand that they test. */
static void count_jumps(const struct narrowing *n, int *nr_jumps)
{
	const struct lbr_site *site = &n->context->site;

	for (u32 idx = 0; idx < site->cfg->nr_real; idx++) {
		int operand = -1;

		if (site->cfg->insns[idx].flow == LBR_FLOW_JCC || idx == site->idx)
			operand = operand_tested(n, idx);
		if (operand >= 0)
			nr_jumps[operand]++;
	}
}

/* If all that the check reads comes from one of the operands that are left, that one. Else -1. */
static int sole_input(const struct narrowing *n)
{
	const struct lbr_site *site = &n->context->site;
	int found = -1;

	for (int i = 0; i < site->nr_inputs; i++) {
		u32 idx = lbr_cfg__index(site->cfg, site->inputs[i]);
		struct lbr_position position;
		int operand;

		/* What was read before the block began may have been read for another operand. */
		if (idx > site->idx || idx < lbr_cfg__block_start(site->cfg, site->idx) ||
		    !position_of(n, site->inputs[i], &position))
			continue;
		operand = operand_around(n, position);
		if (operand < n->first || operand > n->last)
			continue;
		if (found >= 0 && operand != found)
			return -1;
		found = operand;
	}
	return found;
}

static bool is_conjunction(const struct narrowing *n)
{
	for (int i = n->first + 1; i <= n->last; i++) {
		if (!n->operands.after_and[i])
			return false;
	}
	return true;
}

/* Does the jump before the check's block test @operand too? */
static bool follows_jump_on(const struct narrowing *n, int operand)
{
	const struct lbr_site *site = &n->context->site;
	u32 start = lbr_cfg__block_start(site->cfg, site->idx);
	const struct lbr_insn *insn = &site->cfg->insns[start];

	return insn->follows && insn[-1].flow == LBR_FLOW_JCC &&
	       operand_tested(n, start - 1) == operand;
}

/* Does the statement begin in the site's block, so that no jump of it has come before? */
static bool is_first_jump(const struct narrowing *n)
{
	struct lbr_marks before;

	lbr_site_context__marks_before(n->context, false, &before);
	return lbr_marks__has_line(&before, n->check->test.stmt->head.first->at.line);
}

/* The operand that the site tests, or -1. If its column says another, correct @nr_jumps. */
static int own_operand(const struct narrowing *n, int *nr_jumps)
{
	const struct lbr_site *site = &n->context->site;
	int tested = operand_tested(n, site->idx), own = tested;

	/* A select often has no column in the statement, or a jump's. What it reads has its own. */
	if (site->taken < 0 && (own < 0 || nr_jumps[own] > 1))
		own = sole_input(n);
	/* In "ok = a && b && c;" the first jump has the column of the last operator. */
	else if (own == n->last && !nr_jumps[0] && nr_jumps[own] > 1 && is_first_jump(n))
		own = 0;
	if (tested >= 0)
		nr_jumps[tested]--;
	if (own >= 0)
		nr_jumps[own]++;
	return own;
}

static void narrow_by_columns(struct narrowing *n)
{
	const struct lbr_site *site = &n->context->site;
	int nr_jumps[LBR_MAX_OPERANDS] = {};
	int own, sole;

	count_jumps(n, nr_jumps);
	own = own_operand(n, nr_jumps);
	if (own < 0)
		return;
	n->first = n->last = own;
	for (int i = 0; i < site->nr_feeds; i++) {
		int fed = operand_of(n, site->feeds[i]);

		if (fed >= 0) {
			n->first = min(n->first, fed);
			n->last = max(n->last, fed);
		}
	}
	while (n->first > 0 && !nr_jumps[n->first - 1])
		n->first--;
	while (n->last + 1 < n->operands.nr && !nr_jumps[n->last + 1])
		n->last++;

	/* Operands that were merged and then split again have a jump each, all at one column. */
	if (n->first == n->last || site->nr_feeds > 1 || nr_jumps[own] != n->last - n->first + 1 ||
	    lbr_frame__callee(&n->check->frame))
		return;
	sole = sole_input(n);
	if (is_conjunction(n) && follows_jump_on(n, own))
		n->first = n->last;
	else if (sole >= 0 && (sole != n->first || !follows_jump_on(n, own)))
		n->first = n->last = sole;
}

/* Leave out the operands at either end that do not hold what the instruction compares. */
static void narrow_by_variable(struct narrowing *n)
{
	const struct lbr_site_context *c = n->context;
	struct lbr_variables variables;
	int first = n->first, last = n->last;

	if (c->merge == LBR_MERGE_OR || c->site.nr_feeds || lbr_frame__callee(&n->check->frame))
		return;
	lbr_site_context__variables(c, &n->check->frame, &variables);
	while (first <= last && !lbr_variables__are_in(&variables, n->operands.at[first]))
		first++;
	while (first < last && !lbr_variables__are_in(&variables, n->operands.at[last]))
		last--;
	if (first <= last && last - first < n->last - n->first &&
	    lbr_site_context__fires(c, LBR_RULE_OPERAND_BY_VARIABLE)) {
		n->first = first;
		n->last = last;
	}
}

/*
 * The part of the condition that decided. @outcome is whether that, as written, was true, or -1.
 * The last operand that is evaluated has the value of the whole, unless a "!" stands over it.
 */
struct lbr_tokens lbr_source_check__operand(const struct lbr_source_check *check,
					    const struct lbr_site_context *context, s8 *outcome)
{
	struct narrowing n = { .context = context, .check = check };
	struct lbr_tokens operand;
	bool is_negated;

	*outcome = check->test.outcome;
	lbr_operands__init(&n.operands, check->test.condition);
	n.last = n.operands.nr - 1;
	if (n.last < 0)
		return (struct lbr_tokens){};
	if (n.first < n.last)
		narrow_by_columns(&n);
	if (n.first < n.last)
		narrow_by_variable(&n);
	operand = lbr_operands__join(&n.operands, n.first, n.last, &is_negated);
	if (*outcome >= 0)
		*outcome ^= is_negated;
	return operand;
}
