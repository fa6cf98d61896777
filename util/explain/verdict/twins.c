// SPDX-License-Identifier: GPL-2.0
/*
 * Twins are checks that end alike, and that the compiler has made one. Two in a row
 * become one test of a range or a mask. Two in different arms of an "if" share one copy
 * of their code, which is known as cross-jumping. Nothing in the record can tell which of
 * them failed, so the aim is to notice them from what DWARF has left, and to name both.
 */
#include <linux/kernel.h>
#include <linux/string.h>
#include "spot.h"

/* A twin that has lost its marks leaves this many lines bare: its test and its body. */
#define MIN_TWIN_LINES 2

static void add(struct lbr_twins *twins, struct lbr_spot spot)
{
	if (twins->nr < LBR_MAX_TWINS)
		twins->at[twins->nr++] = spot;
}

/* Is @twin a test with no jump, and not merely that of an inlined call's result? */
static bool is_absorbed(const struct lbr_spot *spot, const struct lbr_statement *twin)
{
	const struct lbr_statement *above = lbr_statement__previous(spot->outline, twin);

	if (twin->has_body && (twin[1].has_body || twin[1].has_bracket))
		return false;
	return twin->indent == spot->statement->indent && lbr_statement__may_test(twin) &&
	       !twin->calls_inline && !(above && above->room == 1 && above->calls_inline) &&
	       !lbr_inline__declares(&spot->at, twin->line);
}

/* Tests that begin in the check's own block, next to its statement, have no jump but its. */
static void find_merged(const struct lbr_spot *spot, const struct lbr_marks *before,
			struct lbr_twins *twins)
{
	int own = 0;

	while (own < before->nr && before->at[own] != spot->statement)
		own++;
	for (int n = own - 1; own < before->nr && n >= 0; n--) {
		if (!is_absorbed(spot, before->at[n]))
			break;
		add(twins, lbr_spot__move(*spot, before->at[n]));
	}
	for (int n = own + 1; n < before->nr && is_absorbed(spot, before->at[n]); n++)
		add(twins, lbr_spot__move(*spot, before->at[n]));
}

/* gcc may part a merged test again, into two jumps that both have the row of the second check. */
static bool is_first_of_two(const struct lbr_scene *scene, const struct lbr_spot *spot)
{
	const struct lbr_site *site = scene->site;
	struct lbr_spot second;
	u32 next;

	if (site->taken < 0)
		return false;
	next = lbr_cfg__side(site->cfg, site->idx, !site->taken);
	next = lbr_cfg__next_conditional(site->cfg, next);
	if (next == LBR_NO_INSN)
		return false;
	second = lbr_scene__locate(scene, lbr_scene__address(scene, next));
	return second.statement == spot->statement && !second.helper &&
	       second.at.line == spot->at.line && second.at.column == spot->at.column;
}

/* Does a jump of @parent lead to the check whichever way it goes? */
static bool is_in_both_arms(const struct lbr_scene *scene, const struct lbr_statement *parent)
{
	const struct lbr_cfg *cfg = scene->site->cfg;
	u32 check = lbr_cfg__next_conditional(cfg, scene->site->idx);

	for (u32 idx = 0; check != LBR_NO_INSN && idx < cfg->nr_real; idx++) {
		if (cfg->insns[idx].flow == LBR_FLOW_JCC && idx != check &&
		    lbr_cfg__next_conditional(cfg, lbr_cfg__side(cfg, idx, true)) == check &&
		    lbr_cfg__next_conditional(cfg, lbr_cfg__side(cfg, idx, false)) == check) {
			struct lbr_spot jump = lbr_scene__locate(scene, cfg->insns[idx].addr);

			if (jump.statement == parent && !jump.helper)
				return true;
		}
	}
	return false;
}

/*
 * The twin lies below @above and before @after, and has no row at all. The source, if it is
 * there, shows a line that reads the same.
 */
static struct lbr_spot name_between(const struct lbr_scene *scene, const struct lbr_spot *spot,
				    const struct lbr_statement *above,
				    const struct lbr_statement *after)
{
	const struct lbr_source_file *file = lbr_lines__source(scene->lines, &spot->at);
	int own = spot->statement->line;

	for (int line = above->line + 1; file && after && line < after->line; line++) {
		if (line != own && !strcmp(skip_spaces(lbr_source_file__line(file, line)),
					   skip_spaces(lbr_source_file__line(file, own))))
			return lbr_spot__move_to_line(*spot, line);
	}
	return lbr_spot__move(*spot, above);
}

/*
 * The last statement of an earlier block that jumps straight into the body of @parent, where
 * the check is; or NULL. No "if" does that, so the block ended with a twin of the check.
 */
static const struct lbr_statement *find_intruder(const struct lbr_scene *scene,
						 const struct lbr_spot *spot,
						 const struct lbr_statement *parent)
{
	const struct lbr_cfg *cfg = scene->site->cfg;
	u32 start = lbr_cfg__block_start(cfg, scene->site->idx);
	const struct lbr_statement *found = NULL;

	for (u32 idx = cfg->insns[start].first_jumper; idx != LBR_NO_INSN;
	     idx = cfg->insns[idx].next_jumper) {
		struct lbr_spot jump = lbr_scene__locate(scene, cfg->insns[idx].addr);
		const struct lbr_statement *from = jump.statement;

		if (from && lbr_inline__same_copy(&jump.at, &spot->at) && from < parent &&
		    from->indent > parent->indent && from->room > MIN_TWIN_LINES && from > found)
			found = from;
	}
	return found;
}

static void find_cross_jumped(const struct lbr_scene *scene, const struct lbr_spot *spot,
			      const struct lbr_marks *before, struct lbr_twins *twins)
{
	const struct lbr_statement *parent = lbr_statement__parent(spot->outline, spot->statement);
	const struct lbr_statement *above = lbr_scene__error_in(scene, spot);
	struct lbr_cfg *cfg = scene->site->cfg;
	const struct lbr_statement *intruder;
	u32 start = lbr_cfg__block_start(cfg, scene->site->idx);

	/* Arms that differ only in a value need no jump: a select picks that. */
	if (parent && ((lbr_marks__has(before, parent) && parent->has_code &&
			scene->site->nr_feeds < 2 && scene->site->taken >= 0) ||
		       is_in_both_arms(scene, parent))) {
		add(twins, name_between(scene, spot, parent, lbr_statement__after(parent)));
		return;
	}
	intruder = parent ? find_intruder(scene, spot, parent) : NULL;
	if (intruder)
		add(twins, name_between(scene, spot, intruder, parent));
	/* The jump can keep the line of one twin, and the error that of the other's "return". */
	if (scene->error_is_own && !spot->helper && above && above < spot->statement &&
	    above->indent > 2 && above->line != scene->error.line &&
	    lbr_cfg__sole_predecessor(cfg, start) == LBR_NO_INSN &&
	    !lbr_statement__returns_at(above, scene->error.line, scene->error.column))
		add(twins, lbr_spot__move_to_line(*spot, scene->error.line));
}

static int compare_addresses(const void *a, const void *b)
{
	return lbr_compare(*(const u64 *)a, *(const u64 *)b);
}

/* clang gives all of a merged test the line of the first check, and marks no statements. */
static bool may_hide_twin(const struct lbr_scene *scene, const struct lbr_spot *spot,
			  enum lbr_merge merge)
{
	struct lbr_position last = {};
	u64 feeds[LBR_MAX_FEEDS];

	if (!spot->outline)
		return false;
	if (merge == LBR_MERGE_RANGE)
		return true;
	memcpy(feeds, scene->site->feeds, sizeof(feeds));
	qsort(feeds, scene->site->nr_feeds, sizeof(*feeds), compare_addresses);
	/* The operands of one condition have a column each, from left to right. */
	for (int i = 0; scene->site->nr_feeds > 1 && i < scene->site->nr_feeds; i++) {
		struct lbr_spot feed = lbr_scene__locate(scene, feeds[i]);
		struct lbr_position position = { feed.at.line, feed.at.column };

		if (!feed.helper && (!position.line || (position.line == last.line &&
							position.column <= last.column)))
			return true;
		last = position;
	}
	return false;
}

void lbr_scene__find_twins(const struct lbr_scene *scene, const struct lbr_spot *spot,
			   struct lbr_twins *twins)
{
	enum lbr_merge merge = LBR_MERGE_NONE;
	struct lbr_marks before;
	bool is_parted;

	*twins = (struct lbr_twins){};
	if (scene->compare != LBR_NO_INSN)
		merge = lbr_cfg__merge_at(scene->site->cfg, scene->compare);
	if (!spot->statement) {
		twins->nameless = may_hide_twin(scene, spot, merge);
		return;
	}
	lbr_scene__marks_before(scene, spot, false, &before);
	is_parted = is_first_of_two(scene, spot);
	if (merge != LBR_MERGE_NONE || is_parted)
		find_merged(spot, &before, twins);
	twins->first_is_likelier = is_parted && twins->nr;
	find_cross_jumped(scene, spot, &before, twins);
}
