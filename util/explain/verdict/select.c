// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the statement of a check that became a select. The select has the row of the
 * assignment or return that it feeds, and gcc often gives its compare that row too, or
 * the row of some other statement that made the same constant. What stays true is the
 * mark where the test began, and the rows of the loads that it reads.
 */
#include "spot.h"

struct inputs {
	struct lbr_spot at[LBR_MAX_FEEDS];	/* nearest first */
	int nr;
};

/* A row that is to be expected of @test: its own, its body's, or that of a neighbour. */
static bool belongs_to(const struct lbr_spot *input, const struct lbr_spot *function,
		       const struct lbr_statement *test)
{
	if (!input->statement || input->outline != function->outline)
		return false;
	if (lbr_statement__holds(test, input->statement))
		return true;
	return !lbr_statement__may_test(input->statement) &&
	       (input->statement == lbr_statement__after(test) || input->statement + 1 == test);
}

/* The statement @test, with the helper that an input shows it to call, if any. */
static struct lbr_spot narrow(const struct inputs *inputs, const struct lbr_spot *function,
			      const struct lbr_statement *test)
{
	struct lbr_spot found = lbr_spot__move(*function, test);

	for (int i = inputs->nr - 1; i >= 0; i--) {
		if (inputs->at[i].statement != test)
			continue;
		/* The line of an inlined call is not a row, so it can be trusted. */
		if (inputs->at[i].at.line == test->line || inputs->at[i].helper)
			found = inputs->at[i];
		found.is_whole = false;
	}
	return found;
}

/* Is the statement with the mark @n of @before the select's test? @block has those of its block. */
static bool is_test(const struct inputs *inputs, const struct lbr_spot *function,
		    const struct lbr_marks *before, const struct lbr_marks *block, int n)
{
	const struct lbr_statement *statement = before->at[n];
	bool may_test = lbr_statement__may_test(statement);

	if (lbr_inline__declares(&function->at, statement->line) && may_test)
		return false;
	/* A test that begins in this block has had no jump, so it can only be the select. */
	if (may_test && !statement->calls_inline && lbr_marks__has(block, statement))
		return true;
	/* The body of a test, or what follows it, may have begun before the select too. */
	if (!may_test && n && lbr_statement__may_test(before->at[n - 1]) &&
	    lbr_marks__has(block, before->at[n - 1]) && !before->at[n - 1]->calls_inline)
		return false;
	for (int i = 0; i < inputs->nr; i++) {
		if (may_test ? belongs_to(&inputs->at[i], function, statement) :
			       inputs->at[i].statement == statement && (!i || statement->room != 1))
			return true;
	}
	return false;
}

/* Is an input in @statement? With @surely, a row of a body that lost its mark does not count. */
static bool has_input(const struct inputs *inputs, const struct lbr_statement *statement,
		      bool surely)
{
	for (int i = 0; i < inputs->nr; i++) {
		const struct lbr_spot *input = &inputs->at[i];

		if (input->statement == statement &&
		    (!surely || input->helper || input->at.line == statement->line))
			return true;
	}
	return false;
}

/* Does the evidence for the mark @n of @before fit another statement as well? */
static bool has_rival(const struct inputs *inputs, const struct lbr_marks *before, int n)
{
	const struct lbr_statement *test = before->at[n];

	if (has_input(inputs, test, true))
		return false;
	/* The test may be the inlined function's own. */
	if (test->calls_inline && !test->has_body && !test->has_bracket)
		return true;
	while (++n < before->nr) {
		const struct lbr_statement *later = before->at[n];

		if (later->room != 1 && !lbr_statement__holds(test, later) &&
		    (lbr_statement__may_test(later) || has_input(inputs, later, false) ||
		     test->has_bracket))
			return true;
	}
	return false;
}

/* Look among the statements of @function that began on the way here, newest first. */
static bool find_by_marks(const struct lbr_scene *scene, const struct inputs *inputs,
			  struct lbr_spot function, struct lbr_spot *found, bool *is_sure)
{
	struct lbr_scene at_compare = *scene;
	struct lbr_marks before, block;

	/* What begins between the compare and the select is only there by scheduling. */
	at_compare.site = &at_compare.completed;
	if (scene->compare < scene->site->idx)
		at_compare.completed.idx = scene->compare;
	function.helper = NULL;
	lbr_scene__marks_before(&at_compare, &function, true, &before);
	lbr_scene__marks_before(&at_compare, &function, false, &block);
	for (int n = before.nr - 1; n >= 0; n--) {
		if (is_test(inputs, &function, &before, &block, n)) {
			*found = narrow(inputs, &function, before.at[n]);
			*is_sure = !has_rival(inputs, &before, n);
			return true;
		}
	}
	return false;
}

/* Replace @spot, the select's own, by that of its test. False if that is only a guess. */
bool lbr_scene__locate_select(const struct lbr_scene *scene, struct lbr_spot *spot)
{
	struct inputs inputs = {};
	bool is_sure;

	for (int i = 0; i < scene->site->nr_inputs; i++) {
		inputs.at[inputs.nr] = lbr_scene__locate(scene, scene->site->inputs[i]);
		inputs.nr += !lbr_spot__is_lost(&inputs.at[inputs.nr]);
	}
	if (!inputs.nr)
		return !spot->chain->nr || spot->chain->text;
	if (!inputs.at[0].statement) {
		*spot = inputs.at[0];
		return true;
	}
	/* In "err = copy() ? -EFAULT : 0;" the call and the compare vouch for each other. */
	for (int i = 1; i < inputs.nr; i++) {
		if (inputs.at[i].helper && !inputs.at[0].helper &&
		    inputs.at[i].at.line == inputs.at[0].at.line &&
		    inputs.at[i].statement == inputs.at[0].statement) {
			*spot = inputs.at[0];
			return true;
		}
	}
	for (int i = 0; i < inputs.nr; i++) {
		if (find_by_marks(scene, &inputs, inputs.at[i], spot, &is_sure))
			return is_sure;
	}
	/* The mark lies before a join, so only a row within a test is evidence. */
	for (int i = 0; i < inputs.nr; i++) {
		const struct lbr_spot *input = &inputs.at[i];

		if (input->statement && lbr_statement__may_test(input->statement) &&
		    input->at.line == input->statement->line) {
			*spot = *input;
			return true;
		}
	}
	/* A switch that only picks a value has no marks within, so its cases seem part of it. */
	for (int i = 1; i < inputs.nr; i++) {
		if (inputs.at[i].statement == inputs.at[0].statement &&
		    inputs.at[i].at.line == inputs.at[0].statement->line &&
		    inputs.at[0].at.line > inputs.at[i].at.line + 1) {
			*spot = inputs.at[i];
			return true;
		}
	}
	*spot = inputs.at[0];
	if (lbr_statement__may_test(spot->statement))
		*spot = lbr_spot__move(*spot, spot->statement);
	return false;
}
