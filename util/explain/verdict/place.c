// SPDX-License-Identifier: GPL-2.0
/*
 * Turns the instructions that a verdict names into statements. source_check.c finds those where
 * there is source, and dwarf_check.c where there is none.
 */
#include <linux/kernel.h>
#include "lbrsnap/util/errnos.h"
#include "dwarf_check.h"
#include "place.h"
#include "source_check.h"

/* In lines. Of a longer arm, only the statement that makes the result is shown. */
#define MAX_ARM 4

struct placer {
	struct lbr_placed	*placed;
	const struct lbr_verdict *verdict;
	struct lbr_lines	*lines;
	struct lbr_source_goal	goal;
	u32			doubts;
	int			err;
};

static bool is_same_statement(const struct lbr_place *a, const struct lbr_place *b)
{
	if (!a->at.file || !b->at.file)
		return a->addr == b->addr;
	if (a->stmt && b->stmt)
		return a->stmt == b->stmt;
	return a->at.line == b->at.line && !strcmp(a->at.file, b->at.file);
}

static void set_condition(struct lbr_place *place, struct lbr_tokens condition)
{
	place->condition = condition;
	if (lbr_tokens__is_empty(condition))
		return;
	place->at.line = condition.first->at.line;
	place->at.column = condition.first->at.column;
}

static struct lbr_place place_at(const struct lbr_site_context *c,
				 const struct lbr_inline_frame *frame)
{
	u64 addr = lbr_site_context__address(c, c->site.idx);

	return (struct lbr_place){
		.site = c->site, .symbol = lbr_cfg__part(c->site.cfg, addr), .addr = addr,
		.at = frame->at, .text = frame->chain->text, .outcome = -1,
	};
}

/* Add @place. If its statement is a candidate already, return that one instead. */
static struct lbr_place *add_place(struct placer *p, const struct lbr_place *place)
{
	lbr_array__for_each(&p->placed->candidates, known) {
		if (is_same_statement(known, place))
			return known;
	}
	if (!p->err)
		p->err = lbr_array__push(&p->placed->candidates, *place);
	return NULL;
}

static struct lbr_tokens arm_that_ran(const struct lbr_test *test)
{
	const struct lbr_stmt *stmt = test->stmt;
	const struct lbr_stmt *first = test->outcome ? stmt->body : stmt->orelse, *last = first;

	if (test->outcome >= 0 && first) {
		while (last->next)
			last = last->next;
		if (last->all.end[-1].at.line - first->all.first->at.line < MAX_ARM)
			return (struct lbr_tokens){ first->all.first, last->all.end };
	}
	if (!lbr_test__is_check(test) || !test->best.end)
		return (struct lbr_tokens){};
	return test->best.end->head;
}

static void add_source_check(struct placer *p, const struct lbr_site_context *c,
			     const struct lbr_source_check *check)
{
	struct lbr_place place = place_at(c, &check->frame), *known;

	place.stmt = check->test.stmt;
	place.at.line = place.stmt->head.first->at.line;
	place.at.column = place.stmt->head.first->at.column;
	place.arm = arm_that_ran(&check->test);
	set_condition(&place, lbr_source_check__operand(check, c, &place.outcome));
	known = add_place(p, &place);
	/* Two jumps of one statement are one candidate, which then stands for all its operands. */
	if (known && (known->condition.first != place.condition.first ||
		      known->condition.end != place.condition.end)) {
		set_condition(known, check->test.condition);
		known->outcome = check->test.outcome;
	}
}

static void add_frame(struct placer *p, const struct lbr_site_context *c,
		      const struct lbr_inline_frame *frame)
{
	struct lbr_place place = place_at(c, frame);

	place.stmt = place.text ? NULL : lbr_lines__stmt(p->lines, &place.at);
	add_place(p, &place);
}

/*
 * Add a site that is a call. Some routes name a call in place of the test of its result. That is
 * only the check's line if the call stands in the test, as in "if (!capable(cap))".
 */
static void add_call(struct placer *p, const struct lbr_site_context *c)
{
	const struct lbr_inline_frame frame = lbr_inlines__call(c->chain);
	const struct lbr_stmt *stmt = lbr_lines__stmt(p->lines, &frame.at);
	enum lbr_route route = p->verdict->confidence.route;
	struct lbr_test test;

	if ((route == LBR_ROUTE_CALLEE_RESULT || route == LBR_ROUTE_CALLS) && frame.at.file &&
	    !(stmt && lbr_test__init(&test, stmt, &p->goal)))
		p->doubts |= LBR_DOUBT_NO_LINE;
	add_frame(p, c, &frame);
}

static void add_site(struct placer *p, const struct lbr_site *site, bool is_check)
{
	struct lbr_site_context c;
	struct lbr_source_checks in_source = { .context = &c, .goal = &p->goal };
	struct lbr_dwarf_checks in_dwarf = { .context = &c, .is_error = p->goal.error };

	lbr_site_context__init(&c, p->lines, site);
	if (site->is_call || !is_check || !c.chain->debuginfo || !c.chain->nr) {
		add_call(p, &c);
		return;
	}
	lbr_source_checks__find(&in_source);
	for (int i = 0; i < in_source.nr; i++)
		add_source_check(p, &c, &in_source.at[i]);
	if (!in_source.nr)
		lbr_dwarf_checks__find(&in_dwarf);
	for (int i = 0; i < in_dwarf.nr; i++)
		add_frame(p, &c, &in_dwarf.at[i]);
	p->doubts |= in_source.doubts | in_dwarf.doubts;
}

/* Does the source say that @site is no check for this error? */
static bool is_refuted(const struct placer *p, const struct lbr_site *site)
{
	struct lbr_placed ignored = {};
	struct placer trial = *p;

	trial.placed = &ignored;
	trial.doubts = 0;
	add_site(&trial, site, true);
	lbr_placed__exit(&ignored);
	return trial.doubts & LBR_DOUBT_NOT_IN_SOURCE;
}

/* A call record or probes also list tests in the clean-up. Add only what the source confirms. */
static void add_confirmed(struct placer *p)
{
	bool is_whole = true;

	lbr_array__for_each(&p->verdict->candidates, site) {
		if (is_refuted(p, site))
			is_whole = false;
		else
			add_site(p, site, true);
	}
	if (p->placed->candidates.nr && !is_whole)
		p->doubts |= LBR_DOUBT_UNLISTED;
}

static void add_sites(struct placer *p, bool has_check)
{
	const struct lbr_verdict *verdict = p->verdict;
	struct lbr_placed *placed = p->placed;

	if (verdict->headline.cfg)
		add_site(p, &verdict->headline, has_check);
	if (placed->candidates.nr && !has_check) {
		placed->headline = placed->candidates.at[0];
		placed->candidates.nr = 0;
	}
	for (size_t i = 0; !p->err && i < verdict->candidates.nr; i++)
		add_site(p, &verdict->candidates.at[i], has_check || verdict->from_code);
}

/* Work out how the source would spell the goal: as an errno, a drop reason or a call. */
static void find_goal(struct placer *p, const struct lbr_snapshot *snap)
{
	const struct lbr_site *call = &p->verdict->goal_call;
	struct lbr_site_context c;

	if (snap && snap->target->channel == LBR_CHANNEL_DROP)
		p->goal.reason = snap->target->request;
	else if (snap && snap->target->channel != LBR_CHANNEL_SECCOMP &&
		 (snap->flags & LBR_SNAP_FAILED) && lbr_is_errno(snap->retval))
		p->goal.error = -snap->retval;
	if (!call->cfg)
		return;
	lbr_site_context__init(&c, p->lines, call);
	for (int level = 0; level < min(c.chain->nr, LBR_MAX_CALL_LEVELS); level++) {
		const struct lbr_stmt *stmt = lbr_lines__stmt(p->lines, &c.chain->at[level]);

		/* A log call is only the goal if it makes the error: "return invalf(...);". */
		if (p->verdict->confidence.route != LBR_ROUTE_LOG_CALL ||
		    (stmt && stmt->kind == LBR_STMT_RETURN))
			p->goal.calls[level] = stmt;
	}
}

/*
 * @snap is the failure that @verdict explains, or NULL if that is some other result.
 * Call lbr_placed__exit() in any case.
 */
int lbr_placed__init(struct lbr_placed *placed, const struct lbr_verdict *verdict,
		     const struct lbr_snapshot *snap, struct lbr_lines *lines)
{
	struct placer p = { .placed = placed, .verdict = verdict, .lines = lines };
	bool has_check = verdict->confidence.route;

	*placed = (struct lbr_placed){
		.confidence = verdict->confidence, .kind = lbr_verdict__kind(verdict),
		.headline.outcome = -1,
	};
	find_goal(&p, snap);
	if (verdict->confidence.route == LBR_ROUTE_CALLS ||
	    verdict->confidence.route == LBR_ROUTE_PROBES)
		add_confirmed(&p);
	if (!placed->candidates.nr)
		add_sites(&p, has_check);
	if (p.err || !has_check || !placed->candidates.nr)
		return p.err;

	placed->confidence.doubts &= ~LBR_DOUBT_SEVERAL;
	placed->confidence.doubts |= p.doubts | (placed->candidates.nr > 1 ? LBR_DOUBT_SEVERAL : 0);
	placed->kind = lbr_confidence__kind(&placed->confidence);
	if (verdict->headline.cfg || placed->kind == LBR_EXACT)
		placed->headline = placed->candidates.at[0];
	if (placed->kind == LBR_EXACT)
		placed->candidates.nr = 0;
	return 0;
}

/* Add doubts that came up after the place was found. Returns 0 or -ENOMEM. */
int lbr_placed__doubt(struct lbr_placed *placed, u32 doubts)
{
	if (placed->kind == LBR_EXACT && lbr_array__push(&placed->candidates, placed->headline))
		return -ENOMEM;
	placed->confidence.doubts |= doubts;
	placed->kind = lbr_confidence__kind(&placed->confidence);
	return 0;
}

void lbr_placed__exit(struct lbr_placed *placed)
{
	lbr_array__free(&placed->candidates);
}
