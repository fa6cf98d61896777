// SPDX-License-Identifier: GPL-2.0
/*
 * Narrows a statement to the operand of && or || that decided, by the columns in DWARF.
 *
 * gcc gives the jump for the first operand the column of the statement's bracket, and
 * each later one that of the operator before it, which may be on the line above. clang
 * gives it that of the operator after it. A compare, or a call that was inlined, has a
 * column within its operand.
 *
 * Compilers also merge operands into one test. The sign of that is an operand that no
 * jump claims, and the answer is then all that the test may cover. The source is read
 * only to turn columns into text, so nothing here changes the kind of a verdict.
 */
#include <linux/kernel.h>
#include "spot.h"

struct finder {
	const struct lbr_scene *scene;
	const struct lbr_spot *spot;
	int first_line, last_line;	/* of the statement */
	struct lbr_operands operands;
};

/* Where the instruction at @addr is in the statement. False if it is not in there. */
static bool position_of(const struct finder *f, u64 addr, struct lbr_position *position)
{
	const struct lbr_inlines *chain = lbr_scene__chain(f->scene, addr);
	const struct lbr_inline *at = &chain->at[f->spot->level];

	if (chain->nr <= f->spot->level || !lbr_inline__same_copy(at, &f->spot->at) || !at->file ||
	    strcmp(at->file, f->spot->at.file) || at->line < f->first_line ||
	    at->line > f->last_line)
		return false;
	*position = (struct lbr_position){ at->line, at->column };
	return at->column;
}

/* The operand that holds @position, or -1 if that is a bracket or an operator between them. */
static int operand_around(const struct finder *f, struct lbr_position position)
{
	for (int i = 0; i < f->operands.nr; i++) {
		if (!lbr_position__before(position, f->operands.at[i].first) &&
		    !lbr_position__before(f->operands.at[i].last, position))
			return i;
	}
	return -1;
}

/* The operand that the instruction at @addr works on, or -1. */
static int operand_of(const struct finder *f, u64 addr)
{
	struct lbr_position position;
	int i = 0;

	if (!position_of(f, addr, &position))
		return -1;
	if (operand_around(f, position) >= 0)
		return operand_around(f, position);
	while (i < f->operands.nr && lbr_position__before(f->operands.at[i].first, position))
		i++;
	if (f->spot->statement)
		return i < f->operands.nr ? i : -1;
	return i - 1;
}

/* The operand that a conditional tests, or -1. A compare of its own knows best. */
static int operand_tested(const struct finder *f, u32 idx)
{
	u32 compare = lbr_cfg__compare(f->scene->site->cfg, idx);
	int own = operand_of(f, lbr_scene__address(f->scene, idx)), compared = -1;

	if (compare != LBR_NO_INSN)
		compared = operand_of(f, lbr_scene__address(f->scene, compare));
	if (own < 0 || (compared >= 0 && !f->spot->statement))
		return compared;
	return own;
}

/* Count the conditionals of the function by the operand that they test. */
static void count_claims(const struct finder *f, int *claims)
{
	const struct lbr_cfg *cfg = f->scene->site->cfg;

	for (u32 idx = 0; idx < cfg->nr_real; idx++) {
		int operand = -1;

		if (cfg->insns[idx].flow == LBR_FLOW_JCC || idx == f->scene->site->idx)
			operand = operand_tested(f, idx);
		if (operand >= 0)
			claims[operand]++;
	}
}

/* If all that the check reads comes from one of the operands @first to @last, that one. Else -1. */
static int sole_input(const struct finder *f, int first, int last)
{
	const struct lbr_site *site = f->scene->site;
	int found = -1;

	for (int i = 0; i < site->nr_inputs; i++) {
		u32 idx = lbr_cfg__index(site->cfg, site->inputs[i]);
		struct lbr_position position;
		int operand;

		/* What was read before the block began may have been read for another operand. */
		if (idx > site->idx || idx < lbr_cfg__block_start(site->cfg, site->idx) ||
		    !position_of(f, site->inputs[i], &position))
			continue;
		operand = operand_around(f, position);
		if (operand < first || operand > last)
			continue;
		if (found >= 0 && operand != found)
			return -1;
		found = operand;
	}
	return found;
}

static bool is_conjunction(const struct finder *f, int first, int last)
{
	while (first < last && f->operands.after_and[first + 1])
		first++;
	return first == last;
}

/* Does the jump before the check's block test @operand too? */
static bool follows_claim(const struct finder *f, int operand)
{
	const struct lbr_site *site = f->scene->site;
	u32 start = lbr_cfg__block_start(site->cfg, site->idx);
	const struct lbr_insn *insn = &site->cfg->insns[start];

	return insn->follows && insn[-1].flow == LBR_FLOW_JCC &&
	       operand_tested(f, start - 1) == operand;
}

/* Narrow *@first to *@last, which begin as all the operands. */
static void narrow(const struct finder *f, int *first, int *last)
{
	const struct lbr_site *site = f->scene->site;
	int claims[LBR_MAX_OPERANDS] = {};
	int own = operand_tested(f, site->idx), low, high, sole;
	struct lbr_marks before;

	count_claims(f, claims);
	/* A select often has no column in the statement, or a jump's. What it reads has its own. */
	if (site->taken < 0 && (own < 0 || claims[own] > 1)) {
		if (own >= 0)
			claims[own]--;
		own = sole_input(f, *first, *last);
		if (own >= 0)
			claims[own]++;
	}
	if (own < 0)
		return;
	low = high = own;
	/* In "ok = a && b && c;" the first jump has the column of the last operator. */
	if (!claims[0] && claims[own] > 1 && own == *last && f->spot->statement) {
		lbr_scene__marks_before(f->scene, f->spot, false, &before);
		if (lbr_marks__has(&before, f->spot->statement)) {
			claims[own]--;
			claims[0]++;
			low = high = own = 0;
		}
	}
	for (int i = 0; i < site->nr_feeds; i++) {
		int fed = operand_of(f, site->feeds[i]);

		if (fed >= 0) {
			low = min(low, fed);
			high = max(high, fed);
		}
	}
	while (low > 0 && !claims[low - 1])
		low--;
	while (high + 1 < f->operands.nr && !claims[high + 1])
		high++;
	*first = low;
	*last = high;

	/* Operands that were merged and then parted again have a jump each, at one column. */
	if (low == high || site->nr_feeds > 1 || claims[own] != high - low + 1 || f->spot->helper)
		return;
	sole = sole_input(f, low, high);
	if (is_conjunction(f, low, high) && follows_claim(f, own))
		*first = high;
	else if (sole >= 0 && (sole != low || !follows_claim(f, own)))
		*first = *last = sole;
}

/* Without the source, what the check reads may still show that its operand is on the next line. */
static void guess_line(const struct lbr_scene *scene, const struct lbr_spot *spot,
		       struct lbr_place *place)
{
	struct finder f = {
		.scene = scene, .spot = spot, .first_line = spot->at.line + 1,
		.last_line = spot->at.line + 1,
	};
	struct lbr_position position;

	if (!spot->statement || lbr_outline__find(spot->outline, f.last_line) != spot->statement)
		return;
	for (int i = 0; i < scene->site->nr_inputs; i++) {
		if (scene->site->taken >= 0 && position_of(&f, scene->site->inputs[i], &position)) {
			place->at.line = position.line;
			place->at.column = position.column;
		}
	}
}

/* Point @place at its operand. */
void lbr_scene__find_operand(const struct lbr_scene *scene, const struct lbr_spot *spot,
			     struct lbr_place *place)
{
	const struct lbr_source_file *file = NULL;
	struct finder f = { .scene = scene, .spot = spot };
	int first = 0, last;

	if (place->at.file && !place->text)
		file = lbr_lines__source(scene->lines, &place->at);
	if (!file) {
		if (!spot->is_whole && place->at.file)
			guess_line(scene, spot, place);
		return;
	}
	lbr_source_file__statement(file, place->at.line, &f.first_line, &f.last_line);
	lbr_source_file__operands(file, place->at.line, &f.operands);
	last = f.operands.nr - 1;
	if (last < 0)
		return;
	if (last && !spot->is_whole)
		narrow(&f, &first, &last);
	place->condition.first = f.operands.at[first].first;
	place->condition.last = f.operands.at[last].last;
	place->condition = lbr_source_file__tidy(file, place->condition);
	place->at.line = place->condition.first.line;
	place->at.column = place->condition.first.column;
}
