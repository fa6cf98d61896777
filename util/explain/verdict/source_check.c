// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the statement of a check, with the help of the source.
 *
 * DWARF gives an instruction one position in each function that it is inlined into, and an
 * optimiser leaves many of those wrong. So a position is only a proposal. It is believed if the
 * source has a test there that leads to the error (see arms.c), and that names the variable which
 * the instruction compares. Otherwise the positions of the instructions around it are tried.
 */
#include <linux/kernel.h>
#include "dwarf_check.h"
#include "fault.h"
#include "source_check.h"

/* In statements: how far below an assignment its variable's tests are looked for. */
#define MAX_DISTANCE 8

static const struct lbr_stmt *stmt_of(const struct lbr_source_checks *checks,
				      const struct lbr_inline_frame *frame)
{
	return lbr_lines__stmt(checks->context->lines, &frame->at);
}

static enum lbr_lead lead_of(const struct lbr_source_check *check)
{
	return check->test.stmt ? check->test.best.lead : LBR_LEADS_ELSEWHERE;
}

static bool is_confirmed(const struct lbr_source_check *check)
{
	return lbr_test__is_check(&check->test);
}

/* Find the variable that @stmt changes: x in "x = f();" and in "x++;". False if there is none. */
static bool find_changed(const struct lbr_stmt *stmt, struct lbr_tokens *variable)
{
	const struct lbr_token *operator =
		lbr_tokens__find(stmt->expr, "++ -- += -= &= |= <<= >>=");
	struct lbr_tokens value;

	if (lbr_stmt__assigns(stmt, variable, &value))
		return true;
	*variable = (struct lbr_tokens){ stmt->expr.first, operator };
	return operator < stmt->expr.end;
}

/*
 * The jump is in a statement that only computes a value, and the test of that value has no jump:
 *
 *	p = find(id);		the only jump is within find(), which was inlined
 *	if (!p)			this is the check
 *		return -ENOENT;
 *
 * Returns the test of the value that fits best. @is_passed_on is set if another test of it comes
 * first, so that the value may have been the error already.
 */
static struct lbr_test find_test_of_result(const struct lbr_source_checks *checks,
					   const struct lbr_inline_frame *frame,
					   const struct lbr_stmt *stmt, bool *is_passed_on)
{
	struct lbr_test best = { .outcome = -1 };
	struct lbr_source_check next;
	struct lbr_tokens variable, derived, other;

	if (stmt->kind != LBR_STMT_SIMPLE || !find_changed(stmt, &variable))
		return best;
	derived = variable;
	for (int left = MAX_DISTANCE; left && (stmt = lbr_stmt__after(stmt)); left--) {
		if (stmt->kind == LBR_STMT_GOTO || stmt->kind == LBR_STMT_BREAK)
			stmt = lbr_stmt__jump_target(stmt);
		if (!stmt)
			break;
		if (lbr_source_check__init(&next, checks, frame, stmt) &&
		    (lbr_tokens__search(next.test.condition, variable) ||
		     lbr_tokens__search(next.test.condition, derived))) {
			if (is_confirmed(&next))
				return next.test;
			*is_passed_on = true;
			if (!best.stmt || lead_of(&next) > best.best.lead)
				best = next.test;
		}
		if (stmt->kind == LBR_STMT_RETURN)
			break;
		if (stmt->kind != LBR_STMT_SIMPLE || !find_changed(stmt, &other))
			continue;
		if (lbr_tokens__equal(other, variable))
			break;
		/* As in "len = align(len); end = start + len; if (end < start)". */
		if (lbr_tokens__search(stmt->expr, variable) && !lbr_tokens__has_call(stmt->expr))
			derived = other;
	}
	return best;
}

/* The test that the position of @frame stands for. It has no statement if there is none. */
static struct lbr_source_check check_at(const struct lbr_source_checks *checks,
					const struct lbr_inline_frame *frame, bool *is_passed_on)
{
	const struct lbr_stmt *stmt = stmt_of(checks, frame);
	struct lbr_source_check check;
	struct lbr_test later;
	bool tests = lbr_source_check__init(&check, checks, frame, stmt);

	*is_passed_on = false;
	if (!stmt || (tests && (lbr_stmt__tests(stmt) || is_confirmed(&check))))
		return check;
	later = find_test_of_result(checks, frame, stmt, is_passed_on);
	if ((lbr_test__is_check(&later) || later.best.lead == LBR_LEADS_TO_UNKNOWN) &&
	    lbr_site_context__fires(checks->context, LBR_RULE_TEST_OF_RESULT))
		check.test = later;
	else
		check.test = (struct lbr_test){ .outcome = -1 };
	return check;
}

/*
 * The check among the inline frames of @chain. The user wants the test that made the error, and
 * neither the predicate that it called nor the callers that passed the error on. That is the test
 * in the innermost frame that leads to the error. In "if (helper()) return -EINVAL;" a caller makes
 * the error again: that test is put into @again, unless it is NULL.
 */
static struct lbr_source_check check_in_chain(const struct lbr_source_checks *checks,
					      const struct lbr_inlines *chain,
					      struct lbr_source_check *again)
{
	struct lbr_source_check best = {}, maker = {};

	for (int level = 0; level < chain->nr; level++) {
		const struct lbr_inline_frame frame = lbr_inlines__frame(chain, level);
		struct lbr_source_check check;
		bool is_passed_on;

		if (level && lbr_is_uaccess(chain->at[level].function))
			break;
		check = check_at(checks, &frame, &is_passed_on);
		if (is_confirmed(&check) && lead_of(&check) == LBR_LEADS_TO_VALUE) {
			if (again && maker.test.stmt)
				*again = maker;
			if (!is_passed_on)
				maker = check;
			best = check;
		} else if (!best.test.stmt ||
			   (!is_confirmed(&best) && lead_of(&check) > lead_of(&best))) {
			best = check;
		}
		if (level + 1 < chain->nr && chain->at[level + 1].returns == LBR_RETURNS_BOOL &&
		    (is_confirmed(&best) || lead_of(&best) == LBR_LEADS_TO_UNKNOWN))
			break;
	}
	return best;
}

/* Fill in @check for @stmt. True if that is itself a test that leads to the goal. */
static bool is_check(const struct lbr_source_checks *checks, const struct lbr_inline_frame *frame,
		     const struct lbr_stmt *stmt, struct lbr_source_check *check)
{
	return lbr_source_check__init(check, checks, frame, stmt) && is_confirmed(check) &&
	       !lbr_is_uaccess(frame->at.function);
}

/* Add @check, unless other jumps than the site account for all its operands. */
static void add_if_jump_missing(struct lbr_source_checks *checks,
				const struct lbr_source_check *check, enum lbr_rule rule)
{
	struct lbr_operands operands;

	if (!is_confirmed(check))
		return;
	lbr_operands__init(&operands, check->test.condition);
	if ((check->test.stmt->kind == LBR_STMT_SWITCH ||
	     lbr_source_checks__count_jumps(checks, check, operands.nr) < operands.nr) &&
	    lbr_site_context__fires(checks->context, rule))
		lbr_source_checks__add(checks, check);
}

/*
 * A test whose mark lies in the check's own code has been passed without a jump. Either the
 * compiler knew its outcome from an earlier test, or it is a static key, which is a patched jump or
 * a nop:
 *
 *	if (p)			the site
 *		use(p);
 *	if (!p)			the check: only its mark is left
 *		return -ENOENT;
 */
static void add_marked_after(struct lbr_source_checks *checks)
{
	struct lbr_source_check check;
	struct lbr_marks marks;

	lbr_site_context__marks_after(checks->context, &marks);
	for (int i = marks.nr - 1; i >= 0; i--) {
		if (!is_check(checks, &marks.at[i], stmt_of(checks, &marks.at[i]), &check))
			continue;
		/* The own code may end at this very test's jump, which was then not skipped. */
		if (lbr_source_check__has(&check, checks->context, checks->context->last_own))
			continue;
		if (check.test.best.lead == LBR_LEADS_TO_VALUE &&
		    lbr_site_context__fires(checks->context, LBR_RULE_THREADED_TEST))
			lbr_source_checks__add(checks, &check);
		break;
	}
}

/*
 * A select has the row of the "return" or assignment that it feeds, and often gives its compare
 * that row too. That statement is in the arm of the test, or just after the test. Add the test.
 */
static void add_guard_of(struct lbr_source_checks *checks, const struct lbr_inline_frame *frame)
{
	const struct lbr_stmt *stmt = stmt_of(checks, frame);
	struct lbr_source_check check;

	if (!stmt || lbr_stmt__tests(stmt))
		return;
	if (is_check(checks, frame, stmt->parent, &check))
		add_if_jump_missing(checks, &check, LBR_RULE_GUARD_OF_ROW);
	while (stmt->prev && !lbr_stmt__tests(stmt) && !lbr_tokens__has_call(stmt->prev->expr) &&
	       stmt->prev->kind != LBR_STMT_CASE)
		stmt = stmt->prev;
	if (is_check(checks, frame, lbr_stmt__tests(stmt) ? stmt : stmt->prev, &check))
		add_if_jump_missing(checks, &check, LBR_RULE_GUARD_OF_ROW);
}

static void add_guards_in(struct lbr_source_checks *checks, const struct lbr_inlines *chain)
{
	for (int level = 0; level < chain->nr; level++) {
		const struct lbr_inline_frame frame = lbr_inlines__frame(chain, level);

		add_guard_of(checks, &frame);
	}
}

/* The site's own row is no check. Try the marks in its block, and the rows of its inputs. */
static void add_neighbours(struct lbr_source_checks *checks)
{
	const struct lbr_site_context *c = checks->context;
	struct lbr_source_check check;
	struct lbr_marks marks;

	lbr_site_context__marks_before(c, false, &marks);
	for (int i = marks.nr - 1; i >= 0; i--) {
		if (is_check(checks, &marks.at[i], stmt_of(checks, &marks.at[i]), &check))
			add_if_jump_missing(checks, &check, LBR_RULE_MARK_IN_BLOCK);
	}
	for (int i = 0; i < c->site.nr_inputs && (!checks->nr || i < 2); i++) {
		check = check_in_chain(checks, lbr_site_context__chain(c, c->site.inputs[i]), NULL);
		add_if_jump_missing(checks, &check, LBR_RULE_ROW_OF_INPUT);
	}
	if (!checks->nr && lbr_site__is_select(&c->site)) {
		check = check_in_chain(checks, c->chain, NULL);
		add_if_jump_missing(checks, &check, LBR_RULE_ROW_OF_INPUT);
		add_guards_in(checks, c->chain);
		add_guards_in(checks, lbr_site_context__chain(c, c->site.inputs[0]));
	}
	if (!checks->nr && c->error_is_own)
		add_guard_of(checks, &c->error);
}

/*
 * A statement with no visible test can hold one in a macro or a uaccess function, as in "ret =
 * wait_event_interruptible(...);", or compute its result, as in "return a && b;".
 */
static bool hides_test(const struct lbr_source_checks *checks, const struct lbr_inlines *chain,
		       struct lbr_source_check *check)
{
	const struct lbr_inline *callee;
	const struct lbr_stmt *stmt;

	check->frame = lbr_inlines__call(chain);
	callee = lbr_frame__callee(&check->frame);
	stmt = stmt_of(checks, &check->frame);
	if (!stmt || (stmt->kind != LBR_STMT_SIMPLE && stmt->kind != LBR_STMT_RETURN))
		return false;
	check->test = (struct lbr_test){
		.stmt = stmt, .condition = lbr_stmt__condition(stmt), .outcome = -1,
	};
	if (callee && lbr_is_uaccess(callee->function))
		return true;
	if (chain != checks->context->chain)
		return false;
	if (!checks->goal->error)
		return true;
	return lbr_tokens__has_call(stmt->expr) && !lbr_site__is_select(&checks->context->site) &&
	       (!callee || callee->returns == LBR_RETURNS_BOOL);
}

static bool find_hidden_test(const struct lbr_source_checks *checks, struct lbr_source_check *check)
{
	const struct lbr_site_context *c = checks->context;

	for (int i = 0; lbr_site__is_select(&c->site) && i < c->site.nr_inputs; i++) {
		if (hides_test(checks, lbr_site_context__chain(c, c->site.inputs[i]), check))
			return true;
	}
	return hides_test(checks, c->chain, check);
}

static bool holds_variable(const struct lbr_source_checks *checks,
			   const struct lbr_source_check *check, bool *is_known)
{
	struct lbr_variables variables;

	lbr_site_context__variables(checks->context, &check->frame, &variables);
	*is_known = variables.nr_compared;
	return lbr_variables__are_in(&variables, check->test.condition);
}

/*
 * Does the instruction compare a variable of the test before or after @check? That refutes @check.
 * A variable that is merely missing from its condition does not: a register often holds a value
 * under another name, as after "type = cmd & MASK;".
 */
static bool belongs_to_neighbour(const struct lbr_source_checks *checks,
				 const struct lbr_source_check *check)
{
	const struct lbr_test *test = &check->test;
	const struct lbr_stmt *prev = test->stmt->prev;
	const struct lbr_stmt *neighbours[] = {
		prev && lbr_tokens__find(prev->expr, "?") < prev->expr.end ?
			prev : lbr_stmt__previous_test(test->stmt),
		test->arms[false].lead == LBR_LEADS_TO_TEST ? test->arms[false].end : NULL,
		test->arms[true].lead == LBR_LEADS_TO_TEST ? test->arms[true].end : NULL,
	};
	struct lbr_variables variables;

	/* A macro or an inlined call may read anything. */
	if (lbr_frame__callee(&check->frame) || lbr_tokens__has_call(test->condition))
		return false;
	lbr_site_context__variables(checks->context, &check->frame, &variables);
	variables.nr = variables.nr_compared;
	for (size_t i = 0; i < ARRAY_SIZE(neighbours); i++) {
		if (neighbours[i] && lbr_variables__are_in(&variables, neighbours[i]->expr))
			return true;
	}
	return false;
}

/* Drop the checks that do not hold what the instruction compares, if another one does. */
static void confirm_variable(struct lbr_source_checks *checks)
{
	const struct lbr_site_context *c = checks->context;
	bool holds[LBR_MAX_STATEMENTS], is_known[LBR_MAX_STATEMENTS], any = false;
	int nr = 0;

	/* In "a | b", DWARF may locate only one variable. An unconfirmed test excludes no other. */
	if (c->merge == LBR_MERGE_OR || c->site.nr_feeds > 1 ||
	    (checks->doubts & LBR_DOUBT_NOT_IN_SOURCE))
		return;
	for (int i = 0; i < checks->nr; i++) {
		holds[i] = holds_variable(checks, &checks->at[i], &is_known[i]);
		any |= holds[i];
	}
	for (int i = 0; any && i < checks->nr; i++) {
		if (holds[i] || !is_known[i] ||
		    !lbr_site_context__fires(c, LBR_RULE_COMPARED_VARIABLE))
			checks->at[nr++] = checks->at[i];
	}
	if (any)
		checks->nr = nr;
	else if (checks->nr == 1 && is_known[0] && belongs_to_neighbour(checks, &checks->at[0]) &&
		 lbr_site_context__fires(c, LBR_RULE_OTHER_VARIABLE))
		checks->doubts |= LBR_DOUBT_OTHER_VARIABLE;
}

/*
 * Add the next test on either arm of @check, if that is a check with no jump of its own. It cannot
 * have decided if @check only passes an error on. If @check makes the error itself, both are
 * candidates.
 */
static void add_next_tests(struct lbr_source_checks *checks, const struct lbr_source_check *check)
{
	struct lbr_source_check next;

	if (lead_of(check) == LBR_LEADS_TO_OLD_VALUE)
		return;
	if (is_confirmed(check))
		lbr_source_checks__add(checks, check);
	for (int arm = false; arm <= true; arm++) {
		if (check->test.arms[arm].lead == LBR_LEADS_TO_TEST &&
		    is_check(checks, &check->frame, check->test.arms[arm].end, &next) &&
		    !lbr_source_checks__count_jumps(checks, &next, 1) &&
		    lbr_site_context__fires(checks->context, LBR_RULE_NEXT_TEST))
			lbr_source_checks__add(checks, &next);
	}
}

/*
 * The jump's own test is no check, but it leads to one:
 *
 *	if (!p)			the site
 *		goto fail;
 *	...
 * fail:
 *	if (!p)
 *		err = -ENOENT;
 *
 * If the second repeats the first, the first has decided: add it, and return true. Otherwise the
 * compiler may have known the second's outcome on this path, so add the second.
 */
static bool add_settled_test(struct lbr_source_checks *checks, const struct lbr_source_check *own)
{
	for (int arm = false; arm <= true; arm++) {
		struct lbr_source_check first = *own, next;

		if (own->test.arms[arm].lead != LBR_LEADS_TO_TEST ||
		    !is_check(checks, &own->frame, own->test.arms[arm].end, &next) ||
		    !lbr_site_context__fires(checks->context, LBR_RULE_SETTLED_TEST))
			continue;
		if (next.test.outcome == arm &&
		    lbr_tokens__search(own->test.condition, next.test.condition)) {
			first.test.outcome = arm;
			lbr_source_checks__add(checks, &first);
			return true;
		}
		lbr_source_checks__add(checks, &next);
	}
	return false;
}

/* No test near the site is shown to lead to the goal. Add the best guess, or a doubt. */
static void add_unconfirmed(struct lbr_source_checks *checks, const struct lbr_source_check *own)
{
	const struct lbr_site_context *c = checks->context;
	struct lbr_source_check hidden;

	if (own->test.stmt && (!checks->goal->error || lead_of(own) == LBR_LEADS_TO_UNKNOWN) &&
	    !lbr_site__is_select(&c->site) && lbr_site_context__fires(c, LBR_RULE_OPAQUE_ARM)) {
		lbr_source_checks__add(checks, own);
	} else if (find_hidden_test(checks, &hidden) &&
		   lbr_site_context__fires(c, LBR_RULE_HIDDEN_TEST)) {
		lbr_source_checks__add(checks, &hidden);
	} else if (own->test.stmt) {
		if (lead_of(own) == LBR_LEADS_TO_TEST && add_settled_test(checks, own))
			return;
		checks->doubts |= lead_of(own) == LBR_LEADS_TO_OLD_VALUE ? LBR_DOUBT_PASSED_ON :
								      LBR_DOUBT_NOT_IN_SOURCE;
		lbr_source_checks__add(checks, own);
	} else {
		checks->doubts |= LBR_DOUBT_NOT_IN_SOURCE;
	}
}

/*
 * The jump's own test leads on to the check, which has no jump. If both test one variable, the
 * first has only settled the second. If not, the second may be constant in this build, and then the
 * first decides:
 *
 *	if (flags & NEW)			the site
 *		if (!IS_ENABLED(CONFIG_NEW))
 *			return -EINVAL;
 */
static void keep_own_test(struct lbr_source_checks *checks, const struct lbr_source_check *own)
{
	const struct lbr_source_check later = checks->at[0];

	if (!own->test.stmt || is_confirmed(own) || lbr_site__is_select(&checks->context->site) ||
	    own->frame.level > later.frame.level ||
	    lead_of(own) == LBR_LEADS_TO_OLD_VALUE || lead_of(own) == LBR_LEADS_ELSEWHERE ||
	    lbr_tokens__share_variable(own->test.condition, later.test.condition) ||
	    !lbr_site_context__fires(checks->context, LBR_RULE_OUTER_TEST))
		return;
	checks->at[0] = *own;
	lbr_source_checks__add(checks, &later);
}

/*
 * Fill in the checks and the doubts of @checks, whose first two members the caller sets. The site
 * must have DWARF. Without the source this finds neither; with it, the doubts say why no check was
 * found.
 */
void lbr_source_checks__find(struct lbr_source_checks *checks)
{
	const struct lbr_site_context *c = checks->context;
	struct lbr_source_check own, fed, again = {};

	if (!lbr_lines__has_c_source(c->lines, c->chain))
		return;
	own = check_in_chain(checks, c->chain, &again);
	if (is_confirmed(&own) && !lbr_site__is_select(&c->site))
		lbr_source_checks__add(checks, &own);
	if (checks->nr && again.test.stmt && lbr_site_context__fires(c, LBR_RULE_MADE_AGAIN))
		lbr_source_checks__add(checks, &again);
	add_marked_after(checks);
	if (!checks->nr)
		add_neighbours(checks);
	if (!checks->nr && own.test.stmt)
		add_next_tests(checks, &own);
	if (!checks->nr)
		add_unconfirmed(checks, &own);
	else
		keep_own_test(checks, &own);

	/* "if (a) ...; if (b) ..." can become one jump on "a | b". */
	for (int i = 0; c->site.nr_feeds > 1 && i < c->site.nr_feeds; i++) {
		fed = check_in_chain(checks, lbr_site_context__chain(c, c->site.feeds[i]), NULL);
		if (is_confirmed(&fed))
			lbr_source_checks__add(checks, &fed);
	}
	for (int i = 0; i < checks->nr; i++)
		lbr_source_checks__add_merged(checks, &checks->at[i]);
	confirm_variable(checks);
}
