// SPDX-License-Identifier: GPL-2.0
/*
 * A compiler makes one jump of checks that end alike. Two in a row become a test of a range or of a
 * mask, and two equal ones in different arms share one copy of their code (cross-jumping):
 *
 *	if (n < 1)			lea  -1(%rdi),%eax
 *		return -EINVAL;		cmp  $9,%eax
 *	if (n > 10)			ja   einval
 *		return -EINVAL;
 *
 * The jump has the line of one of them, and nothing in the branch stack tells which failed. The
 * sign of the other is that the source has a check for which the code has no jump.
 */
#include <linux/kernel.h>
#include "source_check.h"

/* In instructions: how far before a check the code that two equal checks share may begin. */
#define MAX_SETUP 48

/* Fill in @check. False unless @stmt is a test that was compiled; @stmt may be NULL. */
bool lbr_source_check__init(struct lbr_source_check *check, const struct lbr_source_checks *checks,
			    const struct lbr_inline_frame *frame, const struct lbr_stmt *stmt)
{
	struct lbr_source_goal goal = *checks->goal;

	*check = (struct lbr_source_check){ .frame = *frame, .test.outcome = -1 };
	goal.unit = &frame->chain->rows;
	goal.file = frame->at.file;
	if (stmt && lbr_stmt__is_compiled(stmt, &goal) && lbr_test__init(&check->test, stmt, &goal))
		return true;
	check->test.stmt = NULL;
	return false;
}

/* Add a check, unless it is one already. */
void lbr_source_checks__add(struct lbr_source_checks *checks, const struct lbr_source_check *check)
{
	for (int i = 0; i < checks->nr; i++) {
		if (checks->at[i].test.stmt == check->test.stmt)
			return;
	}
	if (checks->nr < LBR_MAX_STATEMENTS)
		checks->at[checks->nr++] = *check;
	else
		checks->doubts |= LBR_DOUBT_MERGED;
}

static bool is_within(struct lbr_position position, struct lbr_tokens tokens)
{
	struct lbr_span span = lbr_tokens__span(tokens);

	return position.line >= span.first.line && position.line <= span.last.line;
}

/* The lines that a jump of @stmt can have: in "p = find(); if (!p)" also those of the call. */
static struct lbr_tokens lines_of_jumps(const struct lbr_stmt *stmt)
{
	struct lbr_tokens lines = stmt->head, variable, value;

	if (stmt->prev && stmt->prev->kind == LBR_STMT_SIMPLE &&
	    lbr_stmt__assigns(stmt->prev, &variable, &value) && lbr_tokens__has_call(value) &&
	    lbr_tokens__search(stmt->expr, variable))
		lines.first = stmt->prev->head.first;
	return lines;
}

/* Is the instruction at @idx a conditional of @check? */
bool lbr_source_check__has(const struct lbr_source_check *check, const struct lbr_site_context *c,
			   u32 idx)
{
	const struct lbr_stmt *stmt = check->test.stmt;
	struct lbr_tokens lines = lines_of_jumps(stmt);
	struct lbr_cfg *cfg = c->site.cfg;
	struct lbr_position position;

	if (cfg->insns[idx].flow == LBR_FLOW_NEXT && lbr_op__is_select(lbr_cfg__op(cfg, idx))) {
		/* A select has the row of an arm, or of the "return" after it. */
		lines.end = stmt->next && !lbr_stmt__tests(stmt->next) ? stmt->next->head.end :
									 stmt->all.end;
		if (lbr_cfg__compare(cfg, idx) == c->compare)
			return false;
	} else if (cfg->insns[idx].flow != LBR_FLOW_JCC) {
		return false;
	}
	return lbr_site_context__position(c, &check->frame, cfg->insns[idx].addr, &position) &&
	       is_within(position, lines);
}

/* How many conditionals other than the site are those of @check, up to @enough. */
int lbr_source_checks__count_jumps(const struct lbr_source_checks *checks,
				   const struct lbr_source_check *check, int enough)
{
	const struct lbr_site_context *c = checks->context;
	u32 site = c->site.idx, end = c->site.cfg->nr_real;
	int nr = 0;

	/* Search outwards: a look-up in DWARF is slow, and a neighbour's jump is seldom far. */
	for (u32 distance = 1; nr < enough && (distance <= site || site + distance < end);
	     distance++) {
		nr += distance <= site && lbr_source_check__has(check, c, site - distance);
		nr += site + distance < end && lbr_source_check__has(check, c, site + distance);
	}
	return nr;
}

/*
 * Has @check more jumps than operands? A merged test may be split again, into jumps that all have
 * the row of one of its statements.
 */
static bool has_spare_jump(const struct lbr_source_checks *checks,
			   const struct lbr_source_check *check)
{
	struct lbr_operands operands;

	lbr_operands__init(&operands, check->test.condition);
	return check->test.stmt->kind == LBR_STMT_IF && !lbr_tokens__has_call(operands.whole) &&
	       lbr_source_checks__count_jumps(checks, check, operands.nr) >= operands.nr;
}

/* Add the test at @stmt, next to @check, if it may have been merged with that. */
static void add_adjacent(struct lbr_source_checks *checks, const struct lbr_source_check *check,
			 const struct lbr_stmt *stmt)
{
	const struct lbr_site_context *c = checks->context;
	struct lbr_source_check other;
	struct lbr_operands operands;
	bool is_related, has_spare;
	int needed = 1;

	if (!lbr_source_check__init(&other, checks, &check->frame, stmt) ||
	    other.test.best.lead != LBR_LEADS_TO_VALUE)
		return;
	is_related = lbr_tokens__share_variable(check->test.condition, other.test.condition);
	/* What a macro or a helper tests is hidden, and is often a constant. */
	if (c->merge == LBR_MERGE_NONE && lbr_tokens__has_call(other.test.condition))
		is_related = false;
	has_spare = has_spare_jump(checks, check);
	if (!is_related && !has_spare && c->merge != LBR_MERGE_OR && c->site.nr_feeds < 2)
		return;
	/*
	 * Of "a || n < 1", one operand may have gone into the range or into a switch. clang also
	 * shuffles the operands of such neighbours, and their rows.
	 */
	lbr_operands__init(&operands, other.test.condition);
	if ((has_spare && !c->has_marks) ||
	    (is_related &&
	     (c->merge == LBR_MERGE_RANGE || check->test.stmt->kind == LBR_STMT_SWITCH)))
		needed = operands.nr;
	if (lbr_source_checks__count_jumps(checks, &other, needed) < needed &&
	    lbr_site_context__fires(c, LBR_RULE_MERGED_NEIGHBOUR))
		lbr_source_checks__add(checks, &other);
}

/*
 * Can two arms have led to @check? Then its code comes after a join, or after an "if" around it
 * has lost its jump, because the arms differ in nothing.
 */
static bool follows_join(const struct lbr_site_context *c, const struct lbr_source_check *check)
{
	struct lbr_cfg *cfg = c->site.cfg;
	u32 idx = c->site.idx;

	for (int left = MAX_SETUP; left; left--) {
		idx = lbr_cfg__sole_predecessor(cfg, idx);
		if (idx == LBR_NO_INSN)
			return true;
		if (cfg->insns[idx].flow == LBR_FLOW_JCC && !lbr_source_check__has(check, c, idx))
			break;
	}
	return check->test.stmt->parent->orelse;
}

static bool may_end_alike(struct lbr_tokens a, struct lbr_tokens b)
{
	return lbr_tokens__equal(a, b) || lbr_tokens__share_variable(a, b);
}

/*
 * In "a() && b()", gcc may go on from an inlined a() to another statement's copy of b():
 *
 *	call rcu_read_unlock		the end of a()
 *	jmp  shared			with the line of this statement's b()
 */
static bool is_plain_jump_of(const struct lbr_site_context *c, const struct lbr_source_check *other,
			     u32 idx)
{
	const struct lbr_insn *insn = &c->site.cfg->insns[idx];
	struct lbr_position position;

	return insn->flow == LBR_FLOW_JMP &&
	       lbr_site_context__position(c, &other->frame, insn->addr, &position) &&
	       is_within(position, other->test.stmt->head);
}

/* Does a jump of @other lead into the site's block, to a test of an operand that both have? */
static bool shares_operand(const struct lbr_site_context *c, const struct lbr_source_check *check,
			   const struct lbr_source_check *other)
{
	struct lbr_cfg *cfg = c->site.cfg;
	struct lbr_operands operands;
	u32 start = lbr_cfg__block_start(cfg, c->site.idx);

	lbr_operands__init(&operands, other->test.condition);
	if (operands.nr < 2 ||
	    !lbr_tokens__search(check->test.condition, operands.at[operands.nr - 1]))
		return false;
	for (u32 idx = 0; idx < cfg->nr_real; idx++) {
		if (cfg->insns[idx].flow == LBR_FLOW_JCC &&
		    (lbr_cfg__successor(cfg, idx, true) == start ||
		     lbr_cfg__successor(cfg, idx, false) == start) &&
		    lbr_source_check__has(other, c, idx))
			return true;
		if (cfg->insns[idx].jump == start && is_plain_jump_of(c, other, idx))
			return true;
	}
	return false;
}

/* Add the tests elsewhere in the function that end as @check does, and lack the jump for that. */
static void add_cross_jumped(struct lbr_source_checks *checks, const struct lbr_source_check *check)
{
	const struct lbr_stmt *function = lbr_stmt__function(check->test.stmt);
	const struct lbr_site_context *c = checks->context;

	if (!follows_join(c, check))
		return;
	lbr_stmt__for_each_inner(function, stmt) {
		struct lbr_source_check other;
		bool is_duplicate;

		if (stmt == check->test.stmt || stmt->kind != LBR_STMT_IF ||
		    !may_end_alike(stmt->expr, check->test.condition) ||
		    !lbr_source_check__init(&other, checks, &check->frame, stmt) ||
		    other.test.best.lead != LBR_LEADS_TO_VALUE)
			continue;
		is_duplicate = lbr_tokens__equal(stmt->expr, check->test.condition) &&
			  !lbr_source_checks__count_jumps(checks, &other, 1);
		if ((is_duplicate || shares_operand(c, check, &other)) &&
		    lbr_site_context__fires(c, LBR_RULE_CROSS_JUMP))
			lbr_source_checks__add(checks, &other);
	}
}

static const struct lbr_stmt *last_in(const struct lbr_stmt *arm)
{
	while (arm && arm->next)
		arm = arm->next;
	return arm;
}

/* Add the checks that the compiler may have merged with @check. */
void lbr_source_checks__add_merged(struct lbr_source_checks *checks,
				   const struct lbr_source_check *check)
{
	const struct lbr_test *test = &check->test;
	const struct lbr_stmt *previous = lbr_stmt__previous_test(test->stmt);

	if (test->best.lead != LBR_LEADS_TO_VALUE)
		return;
	/* The test before it may itself end with a test. */
	for (; previous && previous->kind == LBR_STMT_IF; previous = last_in(previous->body)) {
		add_adjacent(checks, check, previous);
		if (lbr_stmt__holds(previous, test->stmt))
			break;
	}
	for (int arm = false; arm <= true; arm++) {
		if (test->arms[arm].lead == LBR_LEADS_TO_TEST && test->arms[arm].end != test->stmt)
			add_adjacent(checks, check, test->arms[arm].end);
	}
	add_cross_jumped(checks, check);
}
