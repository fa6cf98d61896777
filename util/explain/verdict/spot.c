// SPDX-License-Identifier: GPL-2.0
/*
 * A jump usually lies several inlined functions deep. The reader wants the statement
 * that turned it into the error: in the innermost function that still deals in error
 * codes, and not in the predicate or accessor that it called. DWARF's types say which
 * functions can, and the columns of a call say what its caller does with the result.
 *
 * A check's own code is what only its failing side leads to. There the marks of
 * outline.c, and the row of the error constant, speak of this check. Past a join they
 * may be those of any other check that the compiler found to end alike.
 */
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/errnos.h"
#include "fault.h"
#include "spot.h"
#include "util/string2.h"

/* In instructions. An error path that is longer than this has said where it is going. */
#define MAX_STRETCH	48
/* In instructions: what it takes to load and compare the operands of a check. */
#define MAX_SETUP	8

/* Columns from the start of a statement to its value. */
#define RETURN_OFFSET	((int)strlen("return "))
#define TEST_OFFSET	((int)strlen("if ("))
#define EQUALS_LEN	((int)strlen(" = "))

/* The instruction after @idx in the check's own code, or LBR_NO_INSN. Begin with the check. */
static u32 next_own(const struct lbr_site *site, u32 idx)
{
	const struct lbr_insn *insn = &site->cfg->insns[idx];
	u32 next = lbr_cfg__next(site->cfg, idx);

	if (idx == site->idx ? site->taken < 0 : insn->flow == LBR_FLOW_JCC)
		return LBR_NO_INSN;
	if (insn->flow == LBR_FLOW_JMP || (idx == site->idx && site->taken))
		next = insn->jump;
	if (next == LBR_NO_INSN || lbr_cfg__sole_predecessor(site->cfg, next) != idx)
		return LBR_NO_INSN;
	return next;
}

#define for_each_own(site, idx)								\
	for (u32 idx = next_own(site, (site)->idx), left = MAX_STRETCH;			\
	     idx != LBR_NO_INSN && left; idx = next_own(site, idx), left--)

static bool makes_error(const struct lbr_site *site, u32 idx)
{
	const struct lbr_op *op = lbr_cfg__op(site->cfg, idx);

	if (site->made_at)
		return site->cfg->insns[idx].addr == site->made_at;
	return lbr_op__moves_constant(op) && lbr_is_errno((s32)op->src.num);
}

static void find_error(struct lbr_scene *scene)
{
	u64 addr = scene->site->made_at;
	const struct lbr_inlines *chain;

	for_each_own(scene->site, idx) {
		if (makes_error(scene->site, idx)) {
			addr = lbr_scene__address(scene, idx);
			scene->error_is_own = true;
			break;
		}
	}
	chain = lbr_scene__chain(scene, addr);
	/* Without a row of its own, an instruction only inherits that of the one before. */
	if (!addr || chain->rows.first == chain->rows.end)
		return;
	scene->error = lbr_line_rows__get(&chain->rows, chain->rows.end - 1);
	if (scene->error.line)
		scene->error.file = lbr_line_rows__file(&chain->rows, &scene->error);
	else
		scene->error.file = NULL;
}

/* A site that no replay has seen gets its inputs and feeds from its own block. */
static void add_inputs(struct lbr_site *site, u32 idx)
{
	const struct lbr_op *op;

	if (idx == LBR_NO_INSN || idx > site->idx || site->nr_inputs == LBR_MAX_FEEDS)
		return;
	op = lbr_cfg__op(site->cfg, idx);
	site->inputs[site->nr_inputs++] = site->cfg->insns[idx].addr;
	if (op->code == LBR_OP_SETCC) {
		site->feeds[site->nr_feeds++] = site->cfg->insns[idx].addr;
		return;
	}
	if (op->code >= LBR_OP_ADD)
		add_inputs(site, lbr_cfg__writer(site->cfg, idx, &op->dst));
	if (op->src.kind != op->dst.kind || op->src.reg != op->dst.reg)
		add_inputs(site, lbr_cfg__writer(site->cfg, idx, &op->src));
}

void lbr_scene__init(struct lbr_scene *scene, struct lbr_lines *lines, const struct lbr_site *site)
{
	*scene = (struct lbr_scene){ .lines = lines, .compare = LBR_NO_INSN, .completed = *site };
	scene->site = &scene->completed;
	if (site->is_call)
		return;
	if (!site->nr_inputs && !site->nr_feeds)
		add_inputs(&scene->completed, lbr_cfg__compare(site->cfg, site->idx));
	if (scene->site->nr_inputs)
		scene->compare = lbr_cfg__index(site->cfg, scene->site->inputs[0]);
	find_error(scene);
}

static struct lbr_spot spot_at(const struct lbr_scene *scene, const struct lbr_inlines *chain,
			       int level)
{
	struct lbr_spot spot = { .at = chain->at[level], .chain = chain, .level = level };

	if (level + 1 < chain->nr)
		spot.helper = &chain->at[level + 1];
	spot.outline = lbr_lines__outline(scene->lines, chain, spot.at.file);
	spot.statement = lbr_outline__find(spot.outline, spot.at.line);
	return spot;
}

/* The statement at @row, if that is in the function of @spot. */
static const struct lbr_statement *statement_of(const struct lbr_spot *spot,
						const struct lbr_line_row *row, const char *file)
{
	const struct lbr_statement *found;

	if (!spot->statement || !file || strcmp(file, spot->at.file))
		return NULL;
	found = lbr_outline__find(spot->outline, row->line);
	return found && found->function == spot->statement->function ? found : NULL;
}

/* The statement that made the error code, or the last before it, if it is in @spot's function. */
const struct lbr_statement *lbr_scene__error_in(const struct lbr_scene *scene,
						const struct lbr_spot *spot)
{
	return statement_of(spot, &scene->error, scene->error.file);
}

static void add_marks(const struct lbr_scene *scene, const struct lbr_spot *spot, u32 idx,
		      struct lbr_marks *marks)
{
	const struct lbr_inlines *chain = lbr_scene__chain_at(scene, idx);
	const struct lbr_line_rows *rows = &chain->rows;

	for (size_t i = rows->first; i < rows->end && marks->nr < LBR_MAX_MARKS; i++) {
		struct lbr_line_row row = lbr_line_rows__get(rows, i);
		const struct lbr_statement *statement = NULL;

		if (row.begins)
			statement = statement_of(spot, &row, lbr_line_rows__file(rows, &row));
		else if (marks->nr && row.line == marks->at[marks->nr - 1]->line)
			marks->with_code |= 1 << (marks->nr - 1);
		if (statement && statement->line == row.line && statement->indent > 1 &&
		    (!marks->nr || marks->at[marks->nr - 1] != statement))
			marks->at[marks->nr++] = statement;
	}
	if (marks->nr && scene->site->cfg->insns[idx].flow == LBR_FLOW_CALL)
		marks->with_code |= 1 << (marks->nr - 1);
}

/*
 * The statements of @spot's function that begin in the check's block, up to the check.
 * With @past_jumps, also those in the blocks before it, as far back as the last join.
 */
void lbr_scene__marks_before(const struct lbr_scene *scene, const struct lbr_spot *spot,
			     bool past_jumps, struct lbr_marks *marks)
{
	const struct lbr_cfg *cfg = scene->site->cfg;
	u32 stretch[MAX_STRETCH];
	int nr = 0;

	for (u32 idx = scene->site->idx; spot->statement && idx != LBR_NO_INSN && nr < MAX_STRETCH;
	     idx = lbr_cfg__sole_predecessor(cfg, idx)) {
		stretch[nr++] = idx;
		if (!past_jumps && lbr_cfg__starts_block(cfg, idx))
			break;
	}
	*marks = (struct lbr_marks){};
	while (nr--) {
		/* Leave room for the last ones, which matter most. */
		if (marks->nr > LBR_MAX_MARKS / 2 && nr > MAX_SETUP)
			*marks = (struct lbr_marks){};
		add_marks(scene, spot, stretch[nr], marks);
	}
}

/* Those that begin in the check's own code. */
void lbr_scene__marks_after(const struct lbr_scene *scene, const struct lbr_spot *spot,
			    struct lbr_marks *marks)
{
	*marks = (struct lbr_marks){};
	for_each_own(scene->site, idx) {
		if (spot->statement)
			add_marks(scene, spot, idx, marks);
	}
}

bool lbr_marks__has(const struct lbr_marks *marks, const struct lbr_statement *statement)
{
	for (int i = 0; i < marks->nr; i++) {
		if (marks->at[i] == statement)
			return true;
	}
	return false;
}

/* Is that position the value of a "return" that is the body of @test, and has lost its mark? */
bool lbr_statement__returns_at(const struct lbr_statement *test, int line, int column)
{
	return line > test->line && test->indent > 1 && column == test->indent + 1 + RETURN_OFFSET;
}

/* The test in @spot's function whose body made the error code, if the check's own code shows it. */
const struct lbr_statement *lbr_scene__guard(const struct lbr_scene *scene,
					     const struct lbr_spot *spot)
{
	const struct lbr_statement *error = lbr_scene__error_in(scene, spot), *guard;
	struct lbr_marks after;

	if (!scene->error_is_own)
		return NULL;
	lbr_scene__marks_after(scene, spot, &after);
	if (error && error->line == scene->error.line && lbr_marks__has(&after, error))
		return lbr_statement__parent(spot->outline, error);
	/* The constant has another's row, but the marks may show a body being entered. */
	if (!error || error->line == scene->error.line) {
		for (int i = 1; i < after.nr && (!error || error > after.at[after.nr - 1]); i++) {
			if (after.at[i - 1]->has_body && after.at[i] == after.at[i - 1] + 1)
				return after.at[i - 1];
		}
		return NULL;
	}

	/* The statement has lost its mark, so it is not known how deep it is nested. */
	if (lbr_statement__returns_at(error, scene->error.line, scene->error.column))
		return error;
	for (guard = error; guard; guard = lbr_statement__parent(spot->outline, guard)) {
		if (lbr_marks__has(&after, guard) && lbr_statement__may_test(guard) &&
		    (guard->has_body || !guard->calls_inline) &&
		    scene->error.column > guard->indent + TEST_OFFSET &&
		    scene->error.column != guard->indent + RETURN_OFFSET)
			return guard;
	}
	return NULL;
}

/* The last static branch in the check's own code before the error is made, or 0. */
u64 lbr_scene__static_branch(const struct lbr_scene *scene)
{
	u64 found = 0;

	for_each_own(scene->site, idx) {
		const struct lbr_inlines *chain;
		const char *name;

		if (makes_error(scene->site, idx))
			break;
		chain = lbr_scene__chain_at(scene, idx);
		name = chain->nr ? chain->at[chain->nr - 1].function : NULL;
		if (name && strstarts(name, "arch_static_branch"))
			found = lbr_scene__address(scene, idx);
	}
	return found;
}

/* Has it no line, or only that of a function's name or brace, or of its caller further on? */
bool lbr_spot__is_lost(const struct lbr_spot *spot)
{
	const struct lbr_statement *name;
	int first;

	if (!spot->at.file)
		return true;
	if (spot->chain->text || !spot->at.function)
		return false;
	first = lbr_inline__first_line(&spot->at);
	name = lbr_outline__find(spot->outline, first);
	if (spot->statement && spot->level && !spot->helper && name && name->line == first &&
	    name->room && name->function != spot->statement->function &&
	    spot->at.line > spot->chain->at[spot->level - 1].line &&
	    spot->chain->at[spot->level - 1].line > first)
		return true;
	return spot->at.line == first || (spot->statement && spot->at.column == 1);
}

/* Is the helper at @call a part of its statement's condition or value, and not all of it? */
bool lbr_spot__is_operand(const struct lbr_spot *call)
{
	return call->at.line > call->statement->line ||
	       call->at.column >= call->statement->column + TEST_OFFSET;
}

/* May the line of @call be "err = helper();", and only have lost the mark of its statement? */
static bool may_be_unmarked_assignment(const struct lbr_spot *call)
{
	for (int indent = 2; call->helper && indent <= call->statement->indent; indent++) {
		if (lbr_inline__has_variable(&call->at, call->at.column - indent - EQUALS_LEN,
					     call->helper->returns))
			return true;
	}
	return false;
}

/* Is the helper at @call seen to stand in the condition of an "if"? */
bool lbr_spot__is_tested(const struct lbr_spot *call)
{
	int offset = call->at.column - call->statement->column;

	if (call->at.line > call->statement->line)
		return (call->statement->has_bracket || call->statement->has_body) &&
		       !may_be_unmarked_assignment(call);
	return call->statement->has_body || offset == TEST_OFFSET || offset == TEST_OFFSET + 1 ||
	       (call->statement->has_bracket && offset > RETURN_OFFSET);
}

/* Does the statement of @call keep its helper's result for later, and not test it? */
bool lbr_spot__is_assignment(const struct lbr_spot *call)
{
	const struct lbr_statement *statement = call->statement;
	int offset = call->at.column - statement->column;
	bool fits_variable = call->at.line == statement->line &&
		lbr_inline__has_variable(&call->at, offset - EQUALS_LEN, call->helper->returns);

	/* The body may be that of an "if (err)" on the next line, which has lost its mark. */
	if (statement->has_body)
		return statement->room > 1 && !statement->has_bracket &&
		       offset > TEST_OFFSET + 1 && fits_variable;
	if (call->helper->returns == LBR_RETURNS_VOID ||
	    (statement->room == 1 && statement[1].indent == statement->indent) ||
	    lbr_inline__declares(&call->at, statement->line))
		return true;
	/* "if (!f(" and "rc = f(" have the same columns, but few bools have so short a name. */
	if (offset == TEST_OFFSET + 1 ? call->helper->returns == LBR_RETURNS_BOOL :
					statement->has_bracket)
		return false;
	return fits_variable;
}

static bool is_returned(const struct lbr_spot *call)
{
	return !call->statement->has_body && call->at.line == call->statement->line &&
	       call->at.column == call->statement->column + RETURN_OFFSET &&
	       !(call->statement->room && lbr_spot__is_assignment(call));
}

/* Does the function of @spot use ERR_PTR(), IS_ERR() or their like anywhere? */
static bool uses_error_pointers(const struct lbr_spot *spot)
{
	const struct lbr_statement *at = spot->statement;

	while (at && lbr_statement__previous(spot->outline, at))
		at--;
	for (; at; at = lbr_statement__next(at)) {
		if (at->tests_pointer)
			return true;
	}
	return false;
}

/* Is the result of the pointer helper at @call an ERR_PTR() when it fails, and not NULL? */
static bool gives_error_pointer(const struct lbr_scene *scene, const struct lbr_spot *call)
{
	const struct lbr_spot within = spot_at(scene, call->chain, call->level + 1);
	const struct lbr_statement *next;

	if (lbr_inline__calls(call->helper, "ERR_PTR") || uses_error_pointers(&within) ||
	    lbr_scene__helper_holds_error(scene, call))
		return true;
	if (!call->statement)
		return false;
	next = lbr_statement__next(call->statement);
	return (is_returned(call) && !call->helper->in_header) ||
	       (next && next->tests_pointer && lbr_spot__is_assignment(call));
}

/* Is the error that of the helper at @call, which its caller only passes on? */
static bool passes_error_on(const struct lbr_scene *scene, const struct lbr_spot *call)
{
	const struct lbr_inline *helper = call->helper;
	const struct lbr_statement *guard;

	if (helper->returns == LBR_RETURNS_POINTER)
		return !lbr_is_copier(helper->function) && gives_error_pointer(scene, call);
	if (helper->returns == LBR_RETURNS_BOOL || helper->in_header ||
	    lbr_is_copier(helper->function))
		return false;
	/* A helper without a result can only have stored the error. */
	if (helper->returns == LBR_RETURNS_VOID)
		return true;
	guard = lbr_scene__guard(scene, call);
	if (guard && guard >= call->statement && guard <= call->statement + LBR_NEARBY_STATEMENTS &&
	    lbr_scene__error_in(scene, call))
		return false;
	if (!call->statement || !call->statement->room || call->statement->indent <= 1)
		return true;
	/* Below the first line of a statement that is no test, the call's own mark was lost. */
	if (call->at.line > call->statement->line)
		return !call->statement->has_bracket && !call->statement->has_body;
	return is_returned(call) || lbr_spot__is_assignment(call);
}

static bool keeps_error(const struct lbr_scene *scene, const struct lbr_spot *call)
{
	return lbr_scene__receives_error(scene, call) && lbr_spot__is_assignment(call);
}

static bool is_tested_next(const struct lbr_spot *call)
{
	const struct lbr_statement *next = lbr_statement__next(call->statement);

	return next && next->room && lbr_statement__may_test(next);
}

/* The deepest function of @chain that is seen to make the error code itself, or 0. */
static int level_of_error(const struct lbr_scene *scene, const struct lbr_inlines *chain)
{
	const struct lbr_inlines *made = lbr_scene__chain(scene, scene->site->made_at);
	int found = 0;

	for (int level = 1; level < chain->nr && scene->error.file; level++) {
		struct lbr_spot spot;

		if (chain->at[level].returns == LBR_RETURNS_BOOL ||
		    lbr_is_copier(chain->at[level].function))
			break;
		if (!chain->at[level].file || strcmp(chain->at[level].file, scene->error.file))
			continue;
		spot = spot_at(scene, chain, level - 1);
		/* A helper that gives NULL has no error code, whatever row that is left with. */
		if (spot.statement && chain->at[level].returns == LBR_RETURNS_POINTER &&
		    (is_tested_next(&spot) || scene->error.line == chain->at[level].line) &&
		    !gives_error_pointer(scene, &spot))
			continue;
		spot = spot_at(scene, chain, level);
		if (spot.statement ? !!lbr_scene__error_in(scene, &spot) :
		    made->nr == level + 1 && lbr_inline__same_copy(&made->at[level], &spot.at))
			found = level;
	}
	return found;
}

/* The deepest function of a .c file below @spot from which an int can be passed up to it. */
struct lbr_spot lbr_scene__innermost_with_result(const struct lbr_scene *scene,
						 const struct lbr_spot *spot)
{
	const struct lbr_inlines *chain = spot->chain;
	int found = spot->level;

	for (int level = found + 1;
	     level < chain->nr && chain->at[level].returns == LBR_RETURNS_INT; level++) {
		if (!chain->at[level].in_header)
			found = level;
	}
	return spot_at(scene, chain, found);
}

/* A call is named where the kernel's own code makes it, and not in a wrapper from a header. */
static int level_of_call(const struct lbr_inlines *chain)
{
	int level = 0;

	while (level + 1 < chain->nr && !chain->at[level + 1].in_header &&
	       !lbr_is_copier(chain->at[level + 1].function))
		level++;
	return level;
}

/* @addr is the site's own, or that of an instruction that feeds it. */
struct lbr_spot lbr_scene__locate(const struct lbr_scene *scene, u64 addr)
{
	const struct lbr_inlines *chain = lbr_scene__chain(scene, addr);
	struct lbr_spot spot = { .chain = chain };

	if (!chain->nr)
		return spot;
	if (scene->site->is_call) {
		spot = spot_at(scene, chain, level_of_call(chain));
	} else {
		spot = spot_at(scene, chain, level_of_error(scene, chain));
		while (spot.helper && (passes_error_on(scene, &spot) || keeps_error(scene, &spot)))
			spot = spot_at(scene, chain, spot.level + 1);
	}
	/* The row is one that an instruction of another function has left behind. */
	if (spot.level && !spot.at.in_header && spot.at.file && strglobmatch(spot.at.file, "*.h"))
		spot = spot_at(scene, chain, spot.level - 1);
	if (spot.at.line < 1)
		return (struct lbr_spot){ .chain = chain };
	return spot;
}
