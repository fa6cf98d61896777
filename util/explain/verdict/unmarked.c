// SPDX-License-Identifier: GPL-2.0
/*
 * clang marks no statements, and leaves line 0 on an error code that several checks share.
 * So nothing shows where it has merged two checks, or dropped the second test of a condition,
 * and a jump may have the line of its check's neighbour. These are the shapes that this leaves.
 */
#include <linux/kernel.h>
#include "spot.h"

/* In instructions. The jumps that one merged test is split into again lie this close. */
#define MAX_SPREAD	12
/* In instructions: how far into a block its first line is looked for. */
#define MAX_LOOKAHEAD	4

static bool has_no_line(const struct lbr_inlines *chain)
{
	return chain->nr && chain->at[chain->nr - 1].line < 1;
}

/* Is the instruction at @idx a jump, if the site is one, or else a conditional move? */
static bool is_like_site(const struct lbr_site *site, u32 idx)
{
	if (site->taken >= 0)
		return site->cfg->insns[idx].flow == LBR_FLOW_JCC;
	return lbr_cfg__op(site->cfg, idx)->code == LBR_OP_CMOV;
}

/* The operands of one condition differ in their columns. Checks that were merged do not. */
static bool shares_its_row(const struct lbr_scene *scene, const struct lbr_spot *spot)
{
	const struct lbr_site *site = scene->site;
	u32 first = max_t(int, (int)site->idx - MAX_SPREAD, 0);
	u32 end = min(site->idx + MAX_SPREAD, site->cfg->nr_real);

	for (u32 idx = first; !spot->helper && idx < end; idx++) {
		const struct lbr_inlines *chain;
		const struct lbr_inline *at;

		if (idx == site->idx || !is_like_site(site, idx))
			continue;
		chain = lbr_scene__chain_at(scene, idx);
		at = chain->nr == spot->level + 1 ? &chain->at[spot->level] : NULL;
		if (at && lbr_inline__same_copy(at, &spot->at) && at->line == spot->at.line &&
		    at->column == spot->at.column)
			return true;
	}
	return false;
}

/* Does the call pass by entering the test's body? Then the error is made further down. */
static bool fails_by_skipping_body(const struct lbr_scene *scene, const struct lbr_spot *spot)
{
	const struct lbr_site *site = scene->site;
	u32 idx = lbr_cfg__side(site->cfg, site->idx, !site->taken);

	for (int left = MAX_LOOKAHEAD; left && idx != LBR_NO_INSN; left--) {
		const struct lbr_inlines *chain = lbr_scene__chain_at(scene, idx);
		const struct lbr_inline *at = &chain->at[spot->level];

		if (chain->nr > spot->level && lbr_inline__same_copy(at, &spot->at) &&
		    at->line > spot->at.line)
			return at->line == spot->at.line + 1 && !scene->error.file &&
			       site->cfg->insns[idx].flow != LBR_FLOW_JCC;
		idx = lbr_cfg__next(site->cfg, idx);
	}
	return false;
}

static bool sets_flag(const struct lbr_op *op)
{
	return lbr_op__moves_constant(op) && op->dst.size == sizeof(bool);
}

/* Does the jump test a flag that was set to a constant? Then the way to that has decided. */
static bool tests_constant(const struct lbr_scene *scene)
{
	const struct lbr_site *site = scene->site;
	const struct lbr_op *test;

	if (site->nr_inputs > 1) {
		u32 input = lbr_cfg__index(site->cfg, site->inputs[1]);

		return input != LBR_NO_INSN && sets_flag(lbr_cfg__op(site->cfg, input));
	}
	if (scene->compare == LBR_NO_INSN)
		return false;
	test = lbr_cfg__op(site->cfg, scene->compare);
	if (test->dst.kind != LBR_OPERAND_REG || test->dst.size != sizeof(bool))
		return false;
	/* The flag is older than the path, so any place that sets it may have. */
	for (u32 idx = 0; idx < site->cfg->nr_real; idx++) {
		const struct lbr_op *op = lbr_cfg__op(site->cfg, idx);

		if (sets_flag(op) && op->dst.kind == LBR_OPERAND_REG &&
		    op->dst.reg == test->dst.reg)
			return true;
	}
	return false;
}

/* May the check be another statement than that of @spot, which has a line but no mark? */
bool lbr_scene__is_blurred(const struct lbr_scene *scene, const struct lbr_spot *spot)
{
	const struct lbr_inline *helper = spot->helper;

	if (!spot->at.file || !spot->chain->debuginfo)
		return false;
	if (scene->site->taken < 0)
		return shares_its_row(scene, spot);
	/* The error may be the helper's own, or come of a later test of its result. */
	if (helper && !helper->in_header && helper->returns != LBR_RETURNS_BOOL)
		return true;
	/* The jump itself is the caller's, which may have made the error of the helper's answer. */
	if (lbr_scene__chain_at(scene, scene->site->idx)->nr <= spot->level)
		return true;
	/* Conditions that were computed and combined have one jump. */
	if (scene->site->nr_feeds)
		return true;
	if (scene->compare != LBR_NO_INSN &&
	    has_no_line(lbr_scene__chain_at(scene, scene->compare)))
		return true;
	return tests_constant(scene) || shares_its_row(scene, spot) ||
	       fails_by_skipping_body(scene, spot);
}
