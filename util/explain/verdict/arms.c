// SPDX-License-Identifier: GPL-2.0
/*
 * Reads on from one arm of a test, as a person would, to see if it leads to the error:
 *
 *	err = -EINVAL;
 *	if (a)			true leads to the value: err has it when it is returned
 *		goto out;	false leads to the next test
 *	err = f();
 *	if (err)		true leads to an older result: the error was not made here
 *		goto out;
 *	...
 * out:
 *	if (b)			below a label that was jumped to, a test is clean-up
 *		put(b);
 *	return err;
 *
 * The instructions have already shown that some check decided. This only tells which statements can
 * be that check.
 */
#include <limits.h>
#include <linux/kernel.h>
#include "lbrsnap/util/errnos.h"
#include "arms.h"

/* In statements. No error path is that long. */
#define MAX_STEPS	64
#define MAX_ASSIGNED	16
#define MAX_NAME	32
/* These change the type of an error, and not the error. */
#define CONVERSIONS	"ERR_PTR PTR_ERR ERR_CAST PTR_ERR_OR_ZERO IOMEM_ERR_PTR"

struct arm_walk {
	const struct lbr_source_goal	*goal;
	const struct lbr_stmt		*test;
	struct lbr_tokens		condition;
	/* The assignments so far, oldest first. */
	const struct lbr_stmt		*assigned[MAX_ASSIGNED];
	int				nr_assigned;
	const struct lbr_stmt		*maker;		/* assigned the goal's value; or NULL */
	const struct lbr_stmt		*jump;		/* the first goto, break or continue */
	int				nr_passed;
};

/* The errno of a token such as EINVAL. -1 if it only looks like one, as EFSBADCRC does; else 0. */
static int errno_of(const struct lbr_token *token)
{
	char name[MAX_NAME];

	if (*token->text != 'E' || token->len >= sizeof(name) ||
	    strspn(token->text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ2") < token->len)
		return 0;
	scnprintf(name, sizeof(name), "%.*s", (int)token->len, token->text);
	return lbr_errno__by_name(name) ?: -1;
}

static bool is_reason(const struct lbr_token *token, const char *reason)
{
	size_t len = strlen(reason);
	const char *tail = token->text + token->len - len;

	return token->len >= len && !strncmp(tail, reason, len) &&
	       (token->len == len || tail[-1] == '_');
}

/* Is the goal's value in @expr, other than in a comparison? */
static bool names_goal(const struct lbr_source_goal *goal, struct lbr_tokens expr)
{
	lbr_tokens__for_each(expr, token) {
		const struct lbr_token *before = token - 1 - (*token[-1].text == '-');

		if (goal->error ? errno_of(token) != goal->error :
				  !goal->reason || !is_reason(token, goal->reason))
			continue;
		if (!lbr_token__is(before, "== != case"))
			return true;
	}
	return false;
}

static struct lbr_tokens without_conversions(struct lbr_tokens expr)
{
	for (;;) {
		if (lbr_tokens__unwrap(&expr, CONVERSIONS))
			continue;
		/* A cast. */
		if (lbr_tokens__is_empty(expr) || *expr.first->text != '(' ||
		    !expr.first->partner || !lbr_token__is_name(lbr_token__skip(expr.first)))
			return expr;
		expr.first = lbr_token__skip(expr.first);
	}
}

static bool assigns_to(const struct lbr_stmt *stmt, struct lbr_tokens variable,
		       struct lbr_tokens *value)
{
	struct lbr_tokens assigned;

	return lbr_stmt__assigns(stmt, &assigned, value) && lbr_tokens__equal(assigned, variable);
}

/* An arm of an #if within the function was left out if none of its lines has code. */
bool lbr_stmt__is_compiled(const struct lbr_stmt *stmt, const struct lbr_source_goal *goal)
{
	const struct lbr_stmt *function = lbr_stmt__function(stmt);
	const struct lbr_tokens rest = { stmt->head.first, function->all.end };
	int section = stmt->head.first->section, last = section;

	if (!goal->unit || section == function->head.end->section)
		return true;
	lbr_tokens__for_each(rest, token)
		last = token->section == section ? token->at.line : last;
	return lbr_line_rows__least_column(goal->unit, goal->file, section, last) < INT_MAX;
}

/* The statement above @stmt that every path to it passes, or NULL. Labels are not considered. */
static const struct lbr_stmt *dominator(const struct lbr_stmt *stmt)
{
	if (stmt->kind == LBR_STMT_CASE || !stmt->prev)
		return stmt->parent;
	return stmt->prev;
}

/* Was @variable set to the goal's value above the test, as by "err = -EINVAL;"? */
static bool is_preset(const struct arm_walk *w, struct lbr_tokens variable)
{
	struct lbr_tokens value;

	if (lbr_tokens__search(w->condition, variable))
		return false;
	for (const struct lbr_stmt *stmt = dominator(w->test); stmt; stmt = dominator(stmt)) {
		if (assigns_to(stmt, variable, &value))
			return names_goal(w->goal, value) &&
			       lbr_tokens__find(value, "?") == value.end;
		/* In "int a = 0, err = -EINVAL;" it is not the first. */
		if (stmt->kind == LBR_STMT_SIMPLE && names_goal(w->goal, stmt->expr)) {
			const struct lbr_token *at = lbr_tokens__search(stmt->expr, variable);

			if (at && lbr_token__is(at + 1, "="))
				return true;
		}
	}
	return false;
}

/* Where it leads to return @expr. Only the first @nr assignments of the walk have been made. */
static enum lbr_lead lead_of_result(const struct arm_walk *w, struct lbr_tokens expr, int nr)
{
	const struct lbr_token *question;
	struct lbr_tokens value;

	expr = without_conversions(expr);
	question = lbr_tokens__find(expr, "?");
	if (lbr_tokens__is_empty(expr))
		return LBR_LEADS_ELSEWHERE;
	if (names_goal(w->goal, expr))
		return question < expr.end ? LBR_LEADS_TO_TEST : LBR_LEADS_TO_VALUE;
	/* "return done ?: err;" and "return err < 0 ? err : count;" */
	if (question < expr.end) {
		struct lbr_ternary ternary = lbr_ternary__at(expr, question);
		enum lbr_lead if_true = lead_of_result(w, ternary.arms[true], nr);
		enum lbr_lead if_false = lead_of_result(w, ternary.arms[false], nr);

		return max(if_true, if_false);
	}
	if (expr.end - expr.first == 2 && *expr.first->text == '-') {
		if (w->goal->error == EPERM && lbr_token__is(expr.first + 1, "1"))
			return LBR_LEADS_TO_VALUE;
		return errno_of(expr.first + 1) > 0 ? LBR_LEADS_ELSEWHERE : LBR_LEADS_TO_UNKNOWN;
	}
	if (lbr_tokens__has_call(expr))
		return LBR_LEADS_TO_UNKNOWN;
	if (expr.end - expr.first == 1 && !lbr_token__is_variable(expr.first))
		return LBR_LEADS_ELSEWHERE;
	while (nr--) {
		if (assigns_to(w->assigned[nr], expr, &value))
			return lead_of_result(w, value, nr);
	}
	return is_preset(w, expr) ? LBR_LEADS_TO_VALUE : LBR_LEADS_TO_OLD_VALUE;
}

/* "*err = -EINVAL; if (a) return NULL;" hands the error on in memory. */
static bool is_preset_in_memory(const struct arm_walk *w)
{
	struct lbr_tokens variable, value;

	for (const struct lbr_stmt *stmt = dominator(w->test); stmt; stmt = dominator(stmt)) {
		if (lbr_stmt__assigns(stmt, &variable, &value) &&
		    variable.end - variable.first > 1 && names_goal(w->goal, value))
			return lead_of_result(w, variable, w->nr_assigned) == LBR_LEADS_TO_VALUE;
	}
	return false;
}

static struct lbr_arm arm_to(const struct arm_walk *w, enum lbr_lead lead,
			     const struct lbr_stmt *end)
{
	if (lead != LBR_LEADS_TO_TEST)
		end = w->maker ?: w->jump ?: end;
	return (struct lbr_arm){ lead, w->nr_passed, end };
}

/* The function ends, with @exit or at its closing brace. */
static struct lbr_arm end_walk(const struct arm_walk *w, const struct lbr_stmt *exit)
{
	enum lbr_lead lead = exit ? lead_of_result(w, exit->expr, w->nr_assigned) :
				    LBR_LEADS_ELSEWHERE;

	/* An error that was made and is not returned has gone on in memory, or as an argument. */
	if (lead != LBR_LEADS_TO_TEST && (w->maker || is_preset_in_memory(w)))
		lead = LBR_LEADS_TO_VALUE;
	return arm_to(w, lead, exit);
}

static bool holds_call(const struct arm_walk *w, const struct lbr_stmt *stmt)
{
	for (int i = 0; i < LBR_MAX_CALL_LEVELS; i++) {
		if (w->goal->calls[i] && lbr_stmt__holds(stmt, w->goal->calls[i]))
			return true;
	}
	return false;
}

/* Is it "return -EOTHER;", or a jump after "err = -EOTHER;"? */
static bool leaves_with_other_error(const struct lbr_stmt *jump)
{
	const struct lbr_stmt *maker = jump->kind == LBR_STMT_RETURN ? jump : jump->prev;

	if (!maker || lbr_stmt__tests(maker) ||
	    lbr_tokens__find(maker->expr, "?") < maker->expr.end)
		return false;
	lbr_tokens__for_each(maker->expr, token) {
		if (*token[-1].text == '-' && errno_of(token) > 0)
			return true;
	}
	return false;
}

/* Could the statement at @inner, in an arm of @test, change what is returned? */
static bool changes_result(const struct arm_walk *w, const struct lbr_stmt *test,
			   const struct lbr_stmt *inner)
{
	struct lbr_tokens variable, value;

	if (lbr_stmt__jumps(inner))
		return inner->kind <= LBR_STMT_GOTO || test->kind == LBR_STMT_IF;
	return lbr_stmt__assigns(inner, &variable, &value) &&
	       lead_of_result(w, variable, w->nr_assigned) == LBR_LEADS_TO_VALUE;
}

/* Must the walk stop at @test? Not at clean-up, nor at a test that can only give another error. */
static bool decides(struct arm_walk *w, const struct lbr_stmt *test)
{
	const struct lbr_tokens arms = { test->head.end, test->all.end };
	bool matters = false;

	if (names_goal(w->goal, test->kind == LBR_STMT_DO ? test->all : arms) ||
	    holds_call(w, test))
		return true;
	if (test->kind == LBR_STMT_DO)
		return false;
	lbr_stmt__for_each_inner(test, inner) {
		if (!changes_result(w, test, inner))
			continue;
		if (!w->jump && !(lbr_stmt__jumps(inner) && leaves_with_other_error(inner)))
			return true;
		matters = true;
	}
	w->nr_passed += matters;
	return false;
}

/* The outcome of an "if" whose first operand tests a variable that holds the error; or -1. */
static int known_outcome(const struct arm_walk *w, const struct lbr_stmt *test)
{
	struct lbr_tokens condition = test->expr, tested;
	const struct lbr_token *cut;
	bool is_true;

	while (lbr_tokens__unwrap(&condition, "likely unlikely"))
		;
	cut = lbr_tokens__find(condition, "&& ||");
	is_true = *condition.first->text != '!';
	tested = (struct lbr_tokens){ condition.first + !is_true, cut };
	if (tested.end - tested.first > 2 && lbr_token__is(tested.end - 1, "0") &&
	    lbr_token__is(tested.end - 2, "< != == >=")) {
		is_true = lbr_token__is(tested.end - 2, "< !=");
		tested.end -= 2;
	}
	lbr_tokens__unwrap(&tested, "IS_ERR");
	if (test->kind != LBR_STMT_IF || !w->goal->error || names_goal(w->goal, tested) ||
	    lead_of_result(w, tested, w->nr_assigned) != LBR_LEADS_TO_VALUE)
		return -1;
	if (cut < condition.end &&
	    (is_true ? *cut->text == '&' : lbr_tokens__find(condition, "||") < condition.end))
		return -1;
	return is_true;
}

/*
 * Is @test a default for the drop reason, below a label? It is then taken to be true:
 *
 * drop:
 *	if (reason == SKB_DROP_REASON_NOT_SPECIFIED)
 *		reason = SKB_DROP_REASON_IP_INHDR;
 */
static bool sets_default(const struct arm_walk *w, const struct lbr_stmt *test)
{
	struct lbr_tokens variable, value;

	return w->jump && w->goal->reason && test->kind == LBR_STMT_IF && test->body &&
	       lbr_stmt__assigns(test->body, &variable, &value) && names_goal(w->goal, value) &&
	       lbr_tokens__search(test->expr, variable);
}

/* Once the error is assigned and its block is left, whatever tests follow are clean-up. */
static bool is_settled(const struct arm_walk *w, const struct lbr_stmt *stmt)
{
	if (!w->maker)
		return false;
	return w->jump || (lbr_stmt__holds(w->test, w->maker) && !lbr_stmt__holds(w->test, stmt));
}

static bool never_ends(const struct lbr_stmt *loop)
{
	return loop->kind >= LBR_STMT_LOOP &&
	       (lbr_tokens__is_empty(loop->expr) ||
		(loop->expr.end - loop->expr.first == 1 &&
		 lbr_token__is(loop->expr.first, "1 true")));
}

static void note_assignment(struct arm_walk *w, const struct lbr_stmt *stmt)
{
	struct lbr_tokens variable, value;

	if (lbr_stmt__assigns(stmt, &variable, &value) && w->nr_assigned < MAX_ASSIGNED) {
		w->assigned[w->nr_assigned++] = stmt;
		if (w->maker && !lbr_tokens__search(value, variable) &&
		    assigns_to(w->maker, variable, &value))
			w->maker = NULL;
	}
	if (!names_goal(w->goal, stmt->expr))
		return;
	w->maker = stmt;
	/* What comes after a "break" may be more work, with presets of its own. */
	if (w->jump && w->jump->kind != LBR_STMT_GOTO)
		w->jump = NULL;
}

/* The statement at which the walk goes on after @test, or @test itself if it stops there. */
static const struct lbr_stmt *pass_test(struct arm_walk *w, const struct lbr_stmt *test)
{
	int outcome = sets_default(w, test) ? true : known_outcome(w, test);

	if (never_ends(test) && test->body)
		return test->body;
	if (lbr_stmt__holds(test, w->test))
		return test;
	if (outcome >= 0)
		return (outcome ? test->body : test->orelse) ?: lbr_stmt__after(test);
	return decides(w, test) ? test : lbr_stmt__after(test);
}

static struct lbr_arm follow(struct arm_walk w, const struct lbr_stmt *stmt)
{
	for (int steps = 0; stmt && steps < MAX_STEPS; steps++) {
		const struct lbr_stmt *next = lbr_stmt__after(stmt);

		if (stmt->head.first->section != w.test->head.first->section &&
		    !lbr_stmt__is_compiled(stmt, w.goal)) {
			/* Each arm of an #if may have its own "if (...)", over one body. */
			stmt = stmt->body ?: next;
			continue;
		}
		if (stmt->kind != LBR_STMT_BLOCK && !lbr_stmt__tests(stmt) &&
		    holds_call(&w, stmt)) {
			note_assignment(&w, stmt);
			return arm_to(&w, w.maker ? LBR_LEADS_TO_VALUE : LBR_LEADS_TO_CALL, stmt);
		}
		if (stmt->kind == LBR_STMT_RETURN)
			return end_walk(&w, stmt);
		if (stmt->kind == LBR_STMT_BLOCK) {
			next = stmt->body ?: next;
		} else if (lbr_stmt__tests(stmt)) {
			if (is_settled(&w, stmt))
				return arm_to(&w, LBR_LEADS_TO_VALUE, stmt);
			next = pass_test(&w, stmt);
			if (next == stmt)
				return arm_to(&w, LBR_LEADS_TO_TEST, stmt);
		} else if (lbr_stmt__jumps(stmt)) {
			w.jump = w.jump ?: stmt;
			next = lbr_stmt__jump_target(stmt);
		} else {
			if (names_goal(w.goal, stmt->expr) &&
			    lbr_tokens__find(stmt->expr, "?") < stmt->expr.end)
				return arm_to(&w, LBR_LEADS_TO_TEST, stmt);
			note_assignment(&w, stmt);
		}
		stmt = next;
	}
	return stmt ? arm_to(&w, LBR_LEADS_TO_TEST, NULL) : end_walk(&w, NULL);
}

/* Where it leads if the test @stmt sends control to the statement @from. */
struct lbr_arm lbr_stmt__follow(const struct lbr_stmt *stmt, const struct lbr_stmt *from,
				const struct lbr_source_goal *goal)
{
	const struct arm_walk w = { .goal = goal, .test = stmt, .condition = stmt->expr };

	return follow(w, from);
}

/* For a switch, the best case counts as the true arm, and a missing default as the false one. */
static void follow_switch(struct lbr_test *test, const struct lbr_source_goal *goal)
{
	const struct lbr_stmt *stmt = test->stmt;
	bool has_default = false;

	for (const struct lbr_stmt *label = stmt->body; label; label = label->next) {
		struct lbr_arm arm;

		if (label->kind != LBR_STMT_CASE)
			continue;
		has_default |= lbr_tokens__is_empty(label->expr);
		arm = lbr_stmt__follow(stmt, label, goal);
		if (arm.lead > test->arms[true].lead)
			test->arms[true] = arm;
		/* Of several cases that lead there, none can be shown as the one that ran. */
		else if (arm.lead == test->arms[true].lead && arm.end != test->arms[true].end)
			test->arms[true].end = NULL;
	}
	if (!has_default)
		test->arms[false] = lbr_stmt__follow(stmt, lbr_stmt__after(stmt), goal);
}

/* Take the "?:" of the statement that fits best. False if it has none. */
static bool follow_ternaries(struct lbr_test *test, const struct lbr_source_goal *goal)
{
	enum lbr_lead best = LBR_LEADS_ELSEWHERE;

	test->condition = (struct lbr_tokens){};
	lbr_tokens__for_each(test->stmt->expr, token) {
		struct arm_walk w = { .goal = goal, .test = test->stmt };
		struct lbr_ternary ternary;
		enum lbr_lead leads[2];

		if (*token->text != '?')
			continue;
		ternary = lbr_ternary__at(test->stmt->expr, token);
		w.condition = ternary.condition;
		for (int arm = false; arm <= true; arm++)
			leads[arm] = lead_of_result(&w, ternary.arms[arm], 0);
		if (test->condition.first && max(leads[false], leads[true]) <= best)
			continue;
		best = max(leads[false], leads[true]);
		test->condition = ternary.condition;
		test->arms[false].lead = leads[false];
		test->arms[true].lead = leads[true];
	}
	return test->condition.first;
}

static bool compares_with_goal(struct lbr_tokens condition, const struct lbr_source_goal *goal)
{
	const struct lbr_token *equals = lbr_tokens__find(condition, "==");

	return goal->error && equals + 3 == condition.end && errno_of(equals + 2) == goal->error &&
	       lbr_tokens__find(condition, "&& ||") == condition.end;
}

static int rank_of(const struct lbr_arm *arm)
{
	return arm->lead * (MAX_STEPS + 1) - arm->nr_passed;
}

/* Work out where the arms of @stmt lead. False if it tests nothing. */
bool lbr_test__init(struct lbr_test *test, const struct lbr_stmt *stmt,
		    const struct lbr_source_goal *goal)
{
	bool is_true;

	*test = (struct lbr_test){ .stmt = stmt, .condition = stmt->expr, .outcome = -1 };
	if (stmt->kind == LBR_STMT_SWITCH) {
		follow_switch(test, goal);
	} else if (lbr_stmt__tests(stmt)) {
		const struct lbr_stmt *after = lbr_stmt__after(stmt);

		test->arms[true] = lbr_stmt__follow(stmt, stmt->body ?: after, goal);
		test->arms[false] = lbr_stmt__follow(stmt, stmt->orelse ?: after, goal);
	} else if (stmt->kind == LBR_STMT_FUNCTION || !follow_ternaries(test, goal)) {
		return false;
	}
	/* "if (err == -E2BIG) goto too_big;" passes an error on, even if it then makes it again. */
	if (compares_with_goal(test->condition, goal) &&
	    test->arms[true].lead > LBR_LEADS_TO_OLD_VALUE)
		test->arms[true].lead = LBR_LEADS_TO_OLD_VALUE;
	is_true = rank_of(&test->arms[true]) >= rank_of(&test->arms[false]);
	test->best = test->arms[is_true];
	test->is_one_sided = rank_of(&test->arms[!is_true]) < rank_of(&test->best) ||
			     stmt->kind == LBR_STMT_SWITCH;
	/* A switch has no outcome, and the condition of a loop's macro is not written. */
	if (lbr_test__is_check(test) && stmt->kind != LBR_STMT_SWITCH &&
	    (stmt->kind != LBR_STMT_LOOP || stmt->expr.first != stmt->head.first))
		test->outcome = is_true;
	return true;
}
