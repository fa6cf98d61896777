// SPDX-License-Identifier: GPL-2.0
/*
 * A jump usually lies several inlined functions deep. The reader wants the
 * statement that turned it into the error: in the innermost function that still
 * deals in error codes, and not in the predicate or accessor that it called.
 */
#include <errno.h>
#include <linux/kernel.h>
#include "../code/op.h"
#include "place.h"

#define NEARBY_LINES	4
#define NEARBY_INPUTS	12

static bool same_copy(const struct lbr_inline *a, const struct lbr_inline *b)
{
	return a->die.addr == b->die.addr;
}

static bool deals_in_errors(const struct lbr_chain *chain, int level, const struct lbr_chain *made,
			    struct lbr_lines *lines)
{
	const struct lbr_inline *helper = &chain->at[level];
	const struct lbr_source_file *file;

	if (helper->in_header || helper->returns == LBR_RETURNS_BOOL ||
	    helper->returns == LBR_RETURNS_VOID)
		return false;
	file = lbr_lines__source(lines, helper);
	if (file)
		return lbr_source_file__gives_errors(file, helper->line);
	if (helper->returns != LBR_RETURNS_POINTER)
		return true;
	return (made && made->nr > level && same_copy(&made->at[level], helper)) ||
	       lbr_inline__calls(helper, "ERR_PTR");
}

/* The level of @chain to show. @made, which may be NULL, is where the error code was made. */
static int headline_level(const struct lbr_chain *chain, const struct lbr_chain *made,
			  struct lbr_lines *lines)
{
	int level = 0;

	while (level + 1 < chain->nr && deals_in_errors(chain, level + 1, made, lines))
		level++;
	/* A function that only passes on what its helper returns names no error itself. */
	for (int deeper = level + 2; deeper < chain->nr && !chain->at[deeper - 1].in_header &&
	     chain->at[deeper - 1].returns != LBR_RETURNS_BOOL &&
	     chain->at[deeper - 1].returns != LBR_RETURNS_VOID; deeper++) {
		if (deals_in_errors(chain, deeper, made, lines))
			level = deeper;
	}
	return level;
}

static bool same_statement(struct lbr_lines *lines, const struct lbr_place *a,
			   const struct lbr_place *b)
{
	const struct lbr_source_file *file;
	int first, last;

	if (!a->at.file || !b->at.file)
		return a->addr == b->addr;
	if (strcmp(a->at.file, b->at.file))
		return false;
	file = a->at.line == b->at.line ? NULL : lbr_lines__source(lines, &a->at);
	if (!file)
		return a->at.line == b->at.line;
	lbr_source_file__statement(file, a->at.line, &first, &last);
	return b->at.line >= first && b->at.line <= last;
}

static int add_place(struct lbr_placed *placed, struct lbr_lines *lines,
		     const struct lbr_place *place)
{
	lbr_array__for_each(&placed->candidates, known) {
		if (same_statement(lines, known, place))
			return 0;
	}
	return lbr_array__push(&placed->candidates, *place);
}

static const struct lbr_chain *chain_at(struct lbr_lines *lines, const struct lbr_site *site,
					u64 addr)
{
	const struct lbr_func *part = lbr_cfg__part(site->cfg, addr);

	return lbr_lines__at(lines, part ?: lbr_text__find(&lines->recording->text, addr), addr);
}

/* Where an instruction is, as the reader would say. */
struct spot {
	struct lbr_place place;
	const struct lbr_chain *chain;
	const struct lbr_source_file *file;
	int level;
	const struct lbr_inline *helper;	/* that the place calls, and the code is in */
};

/* @addr is @site's own, or that of an instruction that feeds it. */
static struct spot locate(struct lbr_lines *lines, const struct lbr_site *site, u64 addr)
{
	struct spot spot = {
		.place = { .site = *site, .addr = site->cfg->insns[site->idx].addr },
		.chain = chain_at(lines, site, addr),
	};
	int level;

	spot.place.symbol = lbr_cfg__part(site->cfg, spot.place.addr);
	if (!spot.chain->nr)
		return spot;
	level = headline_level(spot.chain,
			       site->made_at ? chain_at(lines, site, site->made_at) : NULL, lines);
	if (spot.chain->at[level].line < 1)
		return spot;
	spot.level = level;
	spot.place.at = spot.chain->at[level];
	spot.place.text = spot.chain->text;
	spot.file = spot.chain->text ? NULL : lbr_lines__source(lines, &spot.place.at);
	spot.helper = level + 1 < spot.chain->nr ? &spot.chain->at[level + 1] : NULL;
	return spot;
}

/*
 * "p = find(); if (!p) ..." becomes one jump inside find(), and the caller's
 * test has no code of its own. The source shows that test; DWARF only hints.
 */
static int add_spot(struct lbr_placed *placed, struct lbr_lines *lines, struct spot spot)
{
	struct lbr_place *place = &spot.place, test = *place;

	if (spot.helper && spot.file) {
		place->at.line = lbr_source_file__test_of(spot.file, place->at.line) ?:
				 place->at.line;
	} else if (spot.helper && spot.helper->returns == LBR_RETURNS_POINTER) {
		test.at.line = lbr_debuginfo__next_line(spot.chain->debuginfo, &place->at);
		if (test.at.line && test.at.line <= place->at.line + NEARBY_LINES &&
		    add_place(placed, lines, &test))
			return -ENOMEM;
	}
	return add_place(placed, lines, place);
}

static bool is_test(const struct spot *spot)
{
	return spot->file && lbr_source_file__is_test(spot->file, spot->place.at.line);
}

/* Shared exits may give a select an earlier return's line, so with the source look both ways. */
static bool is_near(const struct spot *a, const struct spot *b, bool either_way)
{
	return a->place.at.file && same_copy(&a->place.at, &b->place.at) &&
	       (either_way || (a->place.at.line <= b->place.at.line &&
			       a->place.at.line + NEARBY_INPUTS >= b->place.at.line));
}

/*
 * A check that became a select gets the line of the assignment or the return
 * that it feeds, or none at all. Its own line survives on what it tests.
 */
static int add_check(struct lbr_placed *placed, struct lbr_lines *lines,
		     const struct lbr_site *site)
{
	struct spot own = locate(lines, site, site->cfg->insns[site->idx].addr), earliest = own;
	struct spot test = site->nr_inputs ? locate(lines, site, site->inputs[0]) : own;
	int above;

	/* An inlined callee's check and the caller's "if (err)" can share one jump. */
	if (test.level > own.level && same_copy(&test.chain->at[own.level], &own.place.at) &&
	    (!test.file || is_test(&test)))
		return add_spot(placed, lines, test);
	if (!own.chain->nr || is_test(&own) ||
	    (own.place.at.file && (own.helper || site->taken >= 0)))
		return add_spot(placed, lines, own);
	above = own.file ? lbr_source_file__test_above(own.file, own.place.at.line) : 0;
	for (int i = 0; i < site->nr_inputs; i++) {
		struct spot input = locate(lines, site, site->inputs[i]);

		if (own.place.at.file && !is_near(&input, &own, own.file))
			continue;
		if (is_test(&input) || (input.place.at.file && !own.place.at.file))
			return add_spot(placed, lines, input);
		if (!own.file && same_copy(&earliest.place.at, &input.place.at) &&
		    earliest.place.at.line == own.place.at.line)
			earliest = input;
	}
	own.place.at.line = above ?: own.place.at.line;
	placed->line_is_guessed |= own.file || !own.place.at.file;
	/* Without the source, either line may be the condition. */
	return (own.file ? 0 : add_spot(placed, lines, earliest)) ?: add_spot(placed, lines, own);
}

/* Does any instruction of the function belong to the statement at @line of that inlined copy? */
static bool has_code(struct lbr_lines *lines, const struct lbr_site *site, const struct spot *own,
		     int line)
{
	int first, last;

	lbr_source_file__statement(own->file, line, &first, &last);
	for (u32 idx = 0; idx < site->cfg->nr_real; idx++) {
		const struct lbr_op *op = lbr_cfg__op(site->cfg, idx);
		const struct lbr_chain *chain;

		if (op->cc == LBR_NO_CC && op->code != LBR_OP_SBB &&
		    site->cfg->insns[idx].flow != LBR_FLOW_CALL)
			continue;
		chain = chain_at(lines, site, site->cfg->insns[idx].addr);
		for (int i = 0; i < chain->nr; i++) {
			if (same_copy(&chain->at[i], &own->place.at) &&
			    chain->at[i].line >= first && chain->at[i].line <= last)
				return true;
		}
	}
	return false;
}

/*
 * Two checks in a row that end alike can become one test of a range or a mask.
 * The sign of that is a statement with no jump of its own.
 */
static int add_merged(struct lbr_placed *placed, struct lbr_lines *lines,
		      const struct lbr_site *site)
{
	struct spot own = locate(lines, site, site->cfg->insns[site->idx].addr);
	int err = 0;

	for (int direction = -1; own.file && site->taken >= 0 && direction <= 1; direction += 2) {
		struct lbr_place twin = own.place;

		while (!err &&
		       (twin.at.line = lbr_source_file__twin(own.file, twin.at.line, direction)) &&
		       lbr_source_file__share_a_name(own.file, own.place.at.line, twin.at.line) &&
		       !has_code(lines, site, &own, twin.at.line) &&
		       placed->candidates.nr < LBR_MAX_SITES)
			err = add_place(placed, lines, &twin);
	}
	return err;
}

/* Of two tests of one condition the compiler keeps the first, though the second may decide. */
static int add_retest(struct lbr_placed *placed, struct lbr_lines *lines,
		      const struct lbr_site *site)
{
	struct spot own = locate(lines, site, site->cfg->insns[site->idx].addr);
	struct lbr_place later = own.place;

	later.at.line = own.file && site->taken >= 0 ?
		lbr_source_file__retest(own.file, own.place.at.line) : 0;
	return later.at.line && !has_code(lines, site, &own, later.at.line) ?
	       add_place(placed, lines, &later) : 0;
}

static int add_site(struct lbr_placed *placed, struct lbr_lines *lines, const struct lbr_site *site)
{
	struct spot call;
	int err;

	if (site->is_call) {
		call = locate(lines, site, site->cfg->insns[site->idx].addr);
		return add_place(placed, lines, &call.place);
	}
	err = add_retest(placed, lines, site) ?:
	      add_check(placed, lines, site) ?:
	      add_merged(placed, lines, site);
	for (int i = 0; !err && site->nr_feeds > 1 && i < site->nr_feeds; i++)
		err = add_spot(placed, lines, locate(lines, site, site->feeds[i]));
	return err;
}

/* Call lbr_placed__exit() in any case. */
int lbr_placed__init(struct lbr_placed *placed, const struct lbr_verdict *verdict,
		     struct lbr_lines *lines)
{
	bool decided = verdict->kind == LBR_EXACT || verdict->kind == LBR_AMBIGUOUS;
	int err = 0;

	*placed = (struct lbr_placed){ .kind = verdict->kind };
	if (verdict->headline.cfg) {
		err = add_site(placed, lines, &verdict->headline);
		if (err)
			return err;
		placed->headline = placed->candidates.at[0];
		if (!decided)
			placed->candidates.nr = 0;
	}
	for (size_t i = 0; !err && i < verdict->candidates.nr; i++)
		err = add_site(placed, lines, &verdict->candidates.at[i]);

	if (decided && (placed->candidates.nr > 1 || placed->line_is_guessed))
		placed->kind = LBR_AMBIGUOUS;
	else if (decided && verdict->exhaustive)
		placed->kind = LBR_EXACT;
	if (placed->kind == LBR_EXACT)
		placed->candidates.nr = 0;
	return err;
}

void lbr_placed__exit(struct lbr_placed *placed)
{
	lbr_array__free(&placed->candidates);
}
