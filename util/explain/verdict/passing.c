// SPDX-License-Identifier: GPL-2.0
/*
 * Jump threading can give an error its own copy of the code that follows its check. A test
 * in that copy then leads straight to the error constant, and by the instructions alone it
 * is a check. These are the signs in DWARF that it only passes the error on.
 */
#include "spot.h"

/* In instructions: how far into a block its first statement is looked for. */
#define MAX_LOOKAHEAD 4

static bool is_at(const struct lbr_scene *scene, const struct lbr_spot *spot, u32 idx,
		  struct lbr_inline *found)
{
	const struct lbr_inlines *chain = lbr_scene__chain_at(scene, idx);

	if (chain->nr <= spot->level || !lbr_inline__same_copy(&chain->at[spot->level], &spot->at))
		return false;
	*found = chain->at[spot->level];
	return true;
}

/* Does the code from @idx on begin within the body of the statement of @spot? */
static bool enters_body(const struct lbr_scene *scene, const struct lbr_spot *spot, u32 idx)
{
	const struct lbr_statement *statement;
	struct lbr_inline at;

	for (int left = MAX_LOOKAHEAD; left && idx != LBR_NO_INSN; left--) {
		statement = NULL;
		if (is_at(scene, spot, idx, &at))
			statement = lbr_outline__find(spot->outline, at.line);
		if (statement && statement != spot->statement)
			return lbr_statement__holds(spot->statement, statement);
		idx = lbr_cfg__next(scene->site->cfg, idx);
	}
	return false;
}

/*
 * Is it like "if (delegated) err = wait();" below a label? The error's way leaves the body
 * out, and there are other copies of the test, for other results.
 */
bool lbr_scene__is_copied_clean_up(const struct lbr_scene *scene, const struct lbr_spot *spot)
{
	const struct lbr_site *site = scene->site;
	struct lbr_cfg *cfg = site->cfg;
	struct lbr_inline at;

	if (site->taken < 0 || !spot->statement || !spot->statement->has_body ||
	    !enters_body(scene, spot, lbr_cfg__side(cfg, site->idx, !site->taken)) ||
	    enters_body(scene, spot, lbr_cfg__side(cfg, site->idx, site->taken)))
		return false;
	for (u32 idx = 0; idx < cfg->nr_real; idx++) {
		if (idx != site->idx && cfg->insns[idx].flow == LBR_FLOW_JCC &&
		    lbr_cfg__compares_alike(cfg, site->idx, idx) && is_at(scene, spot, idx, &at) &&
		    at.line == spot->at.line && at.column == spot->at.column)
			return true;
	}
	return false;
}

/*
 * For "err = helper(); if (err)", the compiler may keep only a flag that says whether the
 * inlined helper's check failed. True if the jump tests such a flag; @check is what set it.
 */
bool lbr_scene__tests_helpers_flag(const struct lbr_scene *scene, const struct lbr_spot *spot,
				   struct lbr_spot *check)
{
	const struct lbr_site *site = scene->site;
	const struct lbr_op *test;
	u32 call;

	if (scene->compare == LBR_NO_INSN)
		return false;
	test = lbr_cfg__op(scene->site->cfg, scene->compare);
	if (test->code != LBR_OP_TEST || test->dst.size != 1 || test->src.kind != LBR_OPERAND_REG)
		return false;
	/* Without a path, a call is not among the inputs. */
	call = lbr_cfg__tested_call(site->cfg, site->idx);
	if (site->nr_inputs > 1)
		*check = lbr_scene__locate(scene, site->inputs[1]);
	else if (call != LBR_NO_INSN)
		*check = lbr_scene__locate(scene, lbr_scene__address(scene, call));
	else
		return false;
	return check->at.file && check->level > spot->level &&
	       check->chain->at[spot->level + 1].returns == LBR_RETURNS_INT &&
	       check->chain->at[spot->level].line != spot->at.line;
}

/*
 * In "if (err != -EAGAIN) goto out; if (b) err = try(b); if (err == -EAGAIN) fail();" the
 * jump on b leads straight into the body of the last test. True if so; @test is that test.
 */
bool lbr_scene__skips_test_of_error(const struct lbr_scene *scene, const struct lbr_spot *spot,
				    struct lbr_spot *test)
{
	const struct lbr_site *site = scene->site;
	struct lbr_cfg *cfg = site->cfg;
	u32 start = lbr_cfg__block_start(cfg, site->idx), body;
	u32 before = cfg->insns[start].follows ? start - 1 : lbr_cfg__sole_predecessor(cfg, start);
	s32 known = lbr_cfg__error_leading_to(cfg, before, start);

	if (site->taken < 0 || !known)
		return false;
	body = lbr_cfg__side(cfg, site->idx, site->taken);
	for (u32 idx = 0; body != LBR_NO_INSN && idx < cfg->nr_real; idx++) {
		if (cfg->insns[idx].flow != LBR_FLOW_JCC ||
		    lbr_cfg__error_leading_to(cfg, idx, body) != known)
			continue;
		*test = lbr_scene__locate(scene, lbr_scene__address(scene, idx));
		if (test->statement && lbr_inline__same_copy(&test->at, &spot->at) &&
		    test->statement > spot->statement)
			return true;
	}
	return false;
}
