// SPDX-License-Identifier: GPL-2.0
/*
 * From the instruction that decided to the statement, by DWARF alone. A site is an
 * instruction, a spot is its position in DWARF, a scene is the code around it, and a place
 * is what is printed. An outline lists the statements of a function in their order.
 *
 * An optimising compiler puts several things in the way:
 *
 * Threading: where one jump settles a later test too, that test has no code. In
 * "p = find(); if (!p) return -ENOENT;" the only jump lies within find(). The test is
 * then found from the body that made the error, or as the next one in the outline.
 *
 * Selects: a check may have become a conditional move. select.c finds its line.
 *
 * Twins: checks that read alike may have been merged into one. twins.c looks for those.
 */
#include <errno.h>
#include <linux/kernel.h>
#include "fault.h"
#include "spot.h"

/* As LBR_NEARBY_STATEMENTS, where there is no outline. */
#define NEARBY_LINES 4

struct placer {
	struct lbr_placed *placed;
	struct lbr_scene scene;
	bool is_forced;		/* a call may stand for the test of its result */
	bool line_is_guessed, may_have_twin, is_blurred, may_be_clean_up;
	int err;
};

static bool is_same_statement(const struct lbr_place *a, const struct lbr_place *b)
{
	if (!a->at.file || !b->at.file)
		return a->addr == b->addr;
	return a->statement == b->statement && !strcmp(a->at.file, b->at.file);
}

/* Two jumps of one statement are one candidate, which then stands for both their operands. */
static void widen(struct lbr_place *known, const struct lbr_place *other)
{
	if (!known->condition.first.line || !other->condition.first.line)
		return;
	if (lbr_position__before(other->condition.first, known->condition.first)) {
		known->condition.first = other->condition.first;
		known->at = other->at;
	}
	if (lbr_position__before(known->condition.last, other->condition.last))
		known->condition.last = other->condition.last;
}

static void add_place(struct placer *p, const struct lbr_spot *spot)
{
	const struct lbr_site *site = p->scene.site;
	struct lbr_place place = {
		.site = *site, .addr = lbr_scene__address(&p->scene, site->idx), .at = spot->at,
		.statement = spot->statement ? spot->statement->line : spot->at.line,
		.text = spot->chain->text,
	};

	place.symbol = lbr_cfg__part(site->cfg, place.addr);
	if (!site->is_call)
		lbr_scene__find_operand(&p->scene, spot, &place);
	lbr_array__for_each(&p->placed->candidates, known) {
		if (is_same_statement(known, &place)) {
			widen(known, &place);
			return;
		}
	}
	if (!p->err)
		p->err = lbr_array__push(&p->placed->candidates, place);
}

static void add_statement(struct placer *p, struct lbr_spot spot,
			  const struct lbr_statement *statement)
{
	spot = lbr_spot__move(spot, statement);
	add_place(p, &spot);
}

static void add_line(struct placer *p, struct lbr_spot spot, int line)
{
	spot = lbr_spot__move_to_line(spot, line);
	add_place(p, &spot);
}

/* The nearest input of the site that has a line. */
static bool locate_input(const struct placer *p, struct lbr_spot *found)
{
	for (int i = 0; i < p->scene.site->nr_inputs; i++) {
		*found = lbr_scene__locate(&p->scene, p->scene.site->inputs[i]);
		if (!lbr_spot__is_lost(found))
			return true;
	}
	return false;
}

/* Has the jump only the row of an "if (err == -E2BIG)" before it, which leads the same way? */
static bool follows_test_of_error(const struct placer *p, const struct lbr_spot *own)
{
	const struct lbr_site *site = p->scene.site;
	u32 start = lbr_cfg__block_start(site->cfg, site->idx);
	u32 before = lbr_cfg__sole_predecessor(site->cfg, start);
	u32 failing = lbr_cfg__side(site->cfg, site->idx, site->taken);
	s32 error = lbr_cfg__error_leading_to(site->cfg, before, failing);
	struct lbr_spot test;

	/* A comparison with -1 is seldom one with -EPERM. */
	if (!error || error == -1 || own->chain->rows.first != own->chain->rows.end)
		return false;
	test = lbr_scene__locate(&p->scene, lbr_scene__address(&p->scene, before));
	return test.at.line == own->at.line;
}

static struct lbr_spot locate_check(struct placer *p)
{
	const struct lbr_site *site = p->scene.site;
	u64 addr = lbr_scene__address(&p->scene, site->idx);
	struct lbr_spot own = lbr_scene__locate(&p->scene, addr), test;

	if (site->taken < 0 && site->cfg->insns[site->idx].flow != LBR_FLOW_TABLE) {
		p->line_is_guessed |= !lbr_scene__locate_select(&p->scene, &own);
		return own;
	}
	if (!locate_input(p, &test)) {
		p->line_is_guessed |= own.chain->nr && lbr_spot__is_lost(&own);
		return own;
	}
	/* clang leaves no line on what it has merged, and what is tested may be older. */
	if (lbr_spot__is_lost(&own)) {
		p->line_is_guessed |= test.chain != lbr_scene__chain(&p->scene,
									     site->inputs[0]);
		return test;
	}
	/* An inlined callee's check and the caller's "if (err)" can share one jump. */
	if (test.level > own.level && lbr_inline__same_copy(&test.chain->at[own.level], &own.at) &&
	    (!test.statement || lbr_statement__may_test(test.statement)))
		return test;
	p->line_is_guessed |= site->taken >= 0 && follows_test_of_error(p, &own);
	return own;
}

/* The first test after that of @spot that the check's own code begins without a jump, or NULL. */
static const struct lbr_statement *threaded_test(const struct lbr_spot *spot,
						 const struct lbr_marks *after)
{
	for (int i = 0; i < after->nr; i++) {
		const struct lbr_statement *statement = after->at[i];
		bool may_leave = statement->room > 1;

		if (statement->has_body)
			may_leave |= lbr_marks__has(after, statement + 1);
		if (statement <= spot->statement || statement->indent > spot->statement->indent)
			continue;
		if (may_leave && !(after->with_code & 1 << i) && !statement->is_macro &&
		    !statement->calls_inline && !lbr_inline__declares(&spot->at, statement->line))
			return statement;
	}
	return NULL;
}

/* The jump is within a helper whose result @call keeps. Add the test of that result. */
static void add_test_of_result(struct placer *p, const struct lbr_spot *call)
{
	const struct lbr_statement *next = call->statement, *test;

	do {
		next = lbr_statement__next(next);
	} while (next && lbr_inline__declares(&call->at, next->line));
	test = next;
	for (int i = 1; test && !lbr_statement__may_test(test); i++)
		test = i < LBR_NEARBY_STATEMENTS ? lbr_statement__next(test) : NULL;
	/* A number from a header's helper may be an error code that is only passed on. */
	if (call->helper->returns == LBR_RETURNS_INT && call->helper->in_header &&
	    p->scene.site->made_at)
		add_place(p, call);
	/* With no "if" in sight, it is likely a "?:" in what comes next. */
	if (next)
		add_statement(p, *call, test ? test : next);
	/* A statement that is only an inlined call has no code of its own either. */
	if (!test || test != next ||
	    (test->calls_inline && !test->tests_pointer && !test->has_body && !test->has_bracket))
		add_place(p, call);
}

/* Without an outline, only the type says that a helper's result may be tested further down. */
static void add_by_lines(struct placer *p, const struct lbr_spot *spot)
{
	int next = lbr_outline__next_line(spot->outline, spot->at.line);

	p->is_blurred |= lbr_scene__is_blurred(&p->scene, spot);
	if (spot->helper && spot->helper->returns == LBR_RETURNS_POINTER && next &&
	    next <= spot->at.line + NEARBY_LINES)
		add_line(p, *spot, next);
	add_place(p, spot);
}

/* Is the error made in a block to which only a jump of @test leads? */
static bool leads_to_error(const struct placer *p, const struct lbr_statement *test)
{
	const struct lbr_site *site = p->scene.site;
	const struct lbr_cfg *cfg = site->cfg;
	u32 made = lbr_cfg__index(cfg, site->made_at), jump;

	/* An error that is set for the check's own sake is not set before a join. */
	if (made == LBR_NO_INSN || lbr_cfg__next_conditional(cfg, made) != site->idx ||
	    lbr_cfg__sole_predecessor(cfg, lbr_cfg__block_start(cfg, site->idx)) != LBR_NO_INSN ||
	    lbr_cfg__block_start(cfg, made) == lbr_cfg__block_start(cfg, site->idx))
		return false;
	jump = lbr_cfg__sole_predecessor(cfg, lbr_cfg__block_start(cfg, made));
	return jump != LBR_NO_INSN && cfg->insns[jump].flow == LBR_FLOW_JCC &&
	       lbr_scene__locate(&p->scene, cfg->insns[jump].addr).statement == test;
}

/* Clean-up that was copied into the error's path follows the body that made the error. */
static const struct lbr_statement *earlier_guard(const struct placer *p,
						 const struct lbr_spot *spot)
{
	const struct lbr_statement *error = lbr_scene__error_in(&p->scene, spot), *guard;
	struct lbr_marks before;

	if (!error || error >= spot->statement)
		return NULL;
	/* An assignment that has lost its mark stands below the test itself. */
	guard = error;
	if (error->line == p->scene.error.line || !lbr_statement__may_test(error))
		guard = lbr_statement__parent(spot->outline, error);
	if (!guard || lbr_statement__holds(guard, spot->statement))
		return NULL;
	lbr_scene__marks_before(&p->scene, spot, true, &before);
	if (guard != error && !lbr_statement__may_test(error) && lbr_marks__has(&before, error))
		return guard;
	return leads_to_error(p, guard) ? guard : NULL;
}

static bool has_own_row(const struct placer *p, u32 idx)
{
	const struct lbr_inlines *chain;

	if (idx == LBR_NO_INSN)
		return false;
	chain = lbr_scene__chain_at(&p->scene, idx);
	return chain->rows.first < chain->rows.end;
}

/* A jump that the compiler made up keeps the row of one before, though a statement began since. */
static const struct lbr_statement *begun_since(const struct placer *p, const struct lbr_spot *spot)
{
	const struct lbr_statement *last;
	struct lbr_marks block;

	lbr_scene__marks_before(&p->scene, spot, false, &block);
	if (!block.nr || spot->helper || spot->is_whole || p->scene.site->taken < 0 ||
	    spot->statement->indent <= 1 || lbr_marks__has(&block, spot->statement))
		return NULL;
	last = block.at[block.nr - 1];
	return last > spot->statement && !lbr_statement__holds(spot->statement, last) ? last : NULL;
}

/* "end = start + len; if (end < start)" becomes a jump on the carry, with the sum's row. */
static bool add_test_of_carry(struct placer *p, const struct lbr_spot *spot)
{
	const struct lbr_site *site = p->scene.site;
	const struct lbr_statement *sum;
	const struct lbr_line_rows *rows;
	struct lbr_marks block;

	if (p->scene.compare == LBR_NO_INSN || spot->helper ||
	    lbr_cfg__op(site->cfg, p->scene.compare)->code != LBR_OP_ADD ||
	    (lbr_cfg__op(site->cfg, site->idx)->cc & ~1) != LBR_CC_BELOW)
		return false;
	lbr_scene__marks_before(&p->scene, spot, false, &block);
	if (!block.nr)
		return false;
	sum = block.at[block.nr - 1];
	rows = &lbr_scene__chain_at(&p->scene, site->idx)->rows;
	if (sum->has_bracket || sum->has_body ||
	    (rows->first < rows->end && lbr_line_rows__get(rows, rows->first).begins))
		return false;
	/* The test has no code left, and has mostly lost its mark as well. */
	add_line(p, *spot, sum->line + 1);
	return true;
}

static void add_tested(struct placer *p, const struct lbr_spot *spot)
{
	const struct lbr_statement *guard = lbr_scene__guard(&p->scene, spot), *later;
	bool is_kept = spot->helper && !lbr_is_copier(spot->helper->function) &&
		       guard != spot->statement && lbr_spot__is_assignment(spot);
	struct lbr_marks after;

	lbr_scene__marks_after(&p->scene, spot, &after);
	if (guard && guard > spot->statement && (is_kept || lbr_marks__has(&after, guard))) {
		add_statement(p, *spot, guard);
		return;
	}
	if (add_test_of_carry(p, spot))
		return;
	if (is_kept) {
		add_test_of_result(p, spot);
		return;
	}
	if (!spot->helper &&
	    lbr_statement__returns_at(spot->statement, spot->at.line, spot->at.column)) {
		add_statement(p, *spot, spot->statement);
		return;
	}
	/* The error may be the helper's own, if nothing shows that this statement tests it. */
	if (spot->helper && spot->helper->returns == LBR_RETURNS_INT && !spot->helper->in_header)
		p->line_is_guessed |= !lbr_spot__is_tested(spot);
	/* Of two tests of one condition the compiler keeps the first, though the second decides. */
	later = threaded_test(spot, &after);
	if (later && guard != spot->statement && spot->statement->has_body &&
	    lbr_marks__has(&after, lbr_statement__after(spot->statement)))
		add_statement(p, *spot, later);
	guard = earlier_guard(p, spot);
	if (guard)
		add_statement(p, *spot, guard);
	later = begun_since(p, spot);
	if (later && !has_own_row(p, p->scene.compare))
		add_statement(p, *spot, later);
	add_place(p, spot);
	if (later)
		add_statement(p, *spot, later);
}

/*
 * A static key is a test without a conditional: a jump or a nop that the kernel patches.
 * One that stands between the check and the error decides in its place. True if surely so.
 */
static bool add_static_key(struct placer *p, const struct lbr_spot *check)
{
	u64 addr = lbr_scene__static_branch(&p->scene);
	struct lbr_spot key = lbr_scene__locate(&p->scene, addr);
	struct lbr_marks after;

	if (!addr || !key.statement || !key.helper || !lbr_spot__is_operand(&key) ||
	    !lbr_statement__may_test(key.statement) ||
	    lbr_scene__guard(&p->scene, check) == check->statement)
		return false;
	lbr_scene__marks_after(&p->scene, &key, &after);
	if (!after.nr || after.at[after.nr - 1]->line < key.statement->line ||
	    after.at[after.nr - 1] > key.statement + key.statement->has_body)
		return false;
	if (key.level <= check->level)
		add_tested(p, check);
	add_statement(p, key, key.statement);
	return true;
}

/* A "switch" has its jumps at the column of its keyword. */
static bool is_switch(const struct lbr_spot *spot)
{
	const struct lbr_statement *statement = spot->statement;

	return !spot->helper && statement->has_body && !statement->is_macro &&
	       spot->at.line == statement->line && spot->at.column == statement->column;
}

/*
 * Where several cases of a switch begin with the same test, the compiler may test first
 * and switch after. If a case was matched, such tests are likelier than the switch.
 */
static void add_hoisted_tests(struct placer *p, const struct lbr_spot *spot)
{
	const struct lbr_statement *at = spot->statement;
	size_t before = p->placed->candidates.nr;
	int indent = at->indent;
	struct lbr_place *places;

	if (!p->scene.site->is_match || !is_switch(spot) || lbr_scene__guard(&p->scene, spot))
		return;
	while ((at = lbr_statement__next(at)) && at->indent > indent) {
		/* Of a test that has lost its mark too, only the body shows. */
		if (at->indent == indent + 2 && at[-1].indent == indent)
			add_line(p, *spot, at->line - 1);
		else if (at->indent == indent + 1 && at->has_body && !at->has_code &&
			 !at->calls_inline && !at->is_macro)
			add_statement(p, *spot, at);
	}
	places = p->placed->candidates.at;
	if (before && p->placed->candidates.nr > before && places->statement == spot->at.line) {
		const struct lbr_place the_switch = places[0];

		places[0] = places[before];
		places[before] = the_switch;
	}
}

/*
 * gcc 14 gives the error of an inlined callee the row of the caller's "return err".
 * So a test within a callee whose result is kept or passed on may be the check.
 */
static void add_inlined_check(struct placer *p, const struct lbr_spot *call)
{
	struct lbr_spot inner;

	if (!call->helper || (lbr_spot__is_tested(call) && !lbr_spot__is_assignment(call)))
		return;
	inner = lbr_scene__innermost_with_result(&p->scene, call);
	if (inner.level > call->level && inner.statement &&
	    lbr_statement__may_test(inner.statement))
		add_place(p, &inner);
}

static void add_site(struct placer *p, struct lbr_lines *lines, const struct lbr_site *site)
{
	struct lbr_spot spot, inner;
	struct lbr_twins twins;

	lbr_scene__init(&p->scene, lines, site);
	if (site->is_call) {
		spot = lbr_scene__locate(&p->scene, lbr_scene__address(&p->scene, site->idx));
		if (p->is_forced && spot.at.file && !(spot.statement && lbr_spot__is_tested(&spot)))
			p->line_is_guessed = true;
		add_place(p, &spot);
		return;
	}
	site = p->scene.site;
	spot = locate_check(p);
	if (lbr_scene__tests_helpers_flag(&p->scene, &spot, &inner))
		add_place(p, &inner);
	p->may_be_clean_up |= lbr_scene__is_copied_clean_up(&p->scene, &spot);
	lbr_scene__find_twins(&p->scene, &spot, &twins);
	if (twins.first_is_likelier)
		add_place(p, &twins.at[0]);
	if (spot.statement) {
		if (lbr_scene__skips_test_of_error(&p->scene, &spot, &inner))
			add_statement(p, inner, inner.statement);
		add_inlined_check(p, &spot);
		add_hoisted_tests(p, &spot);
		if (add_static_key(p, &spot))
			return;
		add_tested(p, &spot);
	} else {
		add_by_lines(p, &spot);
	}
	p->may_have_twin |= twins.nameless;
	for (int i = 0; i < twins.nr; i++)
		add_place(p, &twins.at[i]);
	for (int i = 0; site->nr_feeds > 1 && i < site->nr_feeds; i++) {
		spot = lbr_scene__locate(&p->scene, site->feeds[i]);
		if (!lbr_spot__is_lost(&spot))
			add_place(p, &spot);
	}
}

/*
 * One jump that leads to either of two errors, by the carry flag, stands for two
 * statements. It has the row of only one of them.
 */
static bool has_rival_error(const struct lbr_verdict *verdict)
{
	lbr_array__for_each(&verdict->candidates, site) {
		if (verdict->candidates.nr > 1 && !verdict->from_code &&
		    lbr_cfg__op(site->cfg, site->idx)->code == LBR_OP_SBB)
			return true;
	}
	return false;
}

/* Call lbr_placed__exit() in any case. */
int lbr_placed__init(struct lbr_placed *placed, const struct lbr_verdict *verdict,
		     struct lbr_lines *lines)
{
	struct lbr_confidence *confidence = &placed->confidence;
	bool decided = verdict->confidence.route;
	struct placer p = {
		.placed = placed, .is_forced = verdict->confidence.route == LBR_ROUTE_CALLEE_RESULT,
	};

	*placed = (struct lbr_placed){
		.confidence = verdict->confidence, .kind = lbr_verdict__kind(verdict),
	};
	if (verdict->headline.cfg)
		add_site(&p, lines, &verdict->headline);
	if (placed->candidates.nr && !decided) {
		placed->headline = placed->candidates.at[0];
		placed->candidates.nr = 0;
	}
	for (size_t i = 0; !p.err && i < verdict->candidates.nr; i++)
		add_site(&p, lines, &verdict->candidates.at[i]);
	if (p.err || !decided || !placed->candidates.nr)
		return p.err;

	confidence->doubts &= ~LBR_DOUBT_SEVERAL;
	confidence->doubts |= placed->candidates.nr > 1 ? LBR_DOUBT_SEVERAL : 0;
	confidence->doubts |= p.line_is_guessed || has_rival_error(verdict) ? LBR_DOUBT_NO_LINE : 0;
	confidence->doubts |= p.may_have_twin || p.is_blurred ? LBR_DOUBT_MERGED : 0;
	confidence->doubts |= p.may_be_clean_up ? LBR_DOUBT_PASSED_ON : 0;
	placed->kind = lbr_confidence__kind(confidence);
	if (verdict->headline.cfg || placed->kind == LBR_EXACT)
		placed->headline = placed->candidates.at[0];
	if (placed->kind == LBR_EXACT)
		placed->candidates.nr = 0;
	return 0;
}

void lbr_placed__exit(struct lbr_placed *placed)
{
	lbr_array__free(&placed->candidates);
}
