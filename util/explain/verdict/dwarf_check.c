// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the line of a check from DWARF alone. Without the source, nothing says what kind of
 * statement a line holds. So this takes the jump's own line, in the innermost inline frame that can
 * make the error. Wherever DWARF leaves another statement possible, that is listed too, or the
 * verdict gets a doubt. Each such case is a rule in code/rules.h.
 */
#include <linux/kernel.h>
#include "dwarf_check.h"
#include "fault.h"

/* In instructions. The jumps that a merged test is split into again lie this close. */
#define MAX_SPREAD	12
/* How far below a call the test of its result may make the error. */
#define NEARBY_LINES	3

/* The frame in which to name a call: that of the .c file, and not a wrapper's from a header. */
struct lbr_inline_frame lbr_inlines__call(const struct lbr_inlines *chain)
{
	int level = 0;

	while (level + 1 < chain->nr && !chain->at[level + 1].in_header &&
	       !lbr_is_uaccess(chain->at[level + 1].function))
		level++;
	return lbr_inlines__frame(chain, level);
}

static void add(struct lbr_dwarf_checks *checks, const struct lbr_inline_frame *frame)
{
	if (checks->nr < LBR_MAX_LINES)
		checks->at[checks->nr++] = *frame;
	else
		checks->doubts |= LBR_DOUBT_MERGED;
}

static void add_by(struct lbr_dwarf_checks *checks, const struct lbr_inline_frame *frame,
		   enum lbr_rule rule)
{
	if (frame->at.file && lbr_site_context__fires(checks->context, rule))
		add(checks, frame);
}

static void doubt_by(struct lbr_dwarf_checks *checks, u32 doubt, enum lbr_rule rule)
{
	if (lbr_site_context__fires(checks->context, rule))
		checks->doubts |= doubt;
}

/* Are both in the same inlined instance of a function? */
static bool is_in(const struct lbr_inline_frame *a, const struct lbr_inline_frame *b)
{
	return a->at.file && b->at.file && lbr_inline__same_copy(&a->at, &b->at);
}

/*
 * A predicate cannot make an error code, a header's helpers seldom do, and a function that gives
 * a pointer only does with ERR_PTR().
 */
static bool may_make_error(const struct lbr_site_context *c, const struct lbr_inline_frame *frame)
{
	const struct lbr_inline *func = &frame->at;

	if (!func->file || func->returns == LBR_RETURNS_BOOL || lbr_is_uaccess(func->function))
		return false;
	if (func->returns == LBR_RETURNS_POINTER)
		return lbr_inline__calls(func, "ERR_PTR");
	return !func->in_header || is_in(frame, &c->error);
}

/* The innermost function of @chain from which an error can be passed up. */
static struct lbr_inline_frame innermost_origin(const struct lbr_site_context *c,
						const struct lbr_inlines *chain)
{
	struct lbr_inline_frame frame = lbr_inlines__frame(chain, 0), callee;

	while (frame.at.file && lbr_frame__callee(&frame)) {
		callee = lbr_inlines__frame(chain, frame.level + 1);
		if (!may_make_error(c, &callee))
			break;
		frame = callee;
	}
	return frame;
}

/* The mark of the statement that @frame is in, or NULL if that is lost. */
static const struct lbr_inline_frame *own_mark(const struct lbr_marks *before,
					       const struct lbr_inline_frame *frame)
{
	for (int i = before->nr - 1; i >= 0; i--) {
		if (is_in(&before->at[i], frame) && before->at[i].at.line <= frame->at.line)
			return &before->at[i];
	}
	return NULL;
}

/* Of the marks on the failing branch, the first that is further down in @frame's function. */
static const struct lbr_inline_frame *next_mark(const struct lbr_marks *after,
						const struct lbr_inline_frame *frame)
{
	for (int i = 0; i < after->nr; i++) {
		if (is_in(&after->at[i], frame) && after->at[i].at.line > frame->at.line)
			return &after->at[i];
	}
	return NULL;
}

/*
 * Does the failing branch go straight into the body of the statement of @frame? @own is the mark of
 * that statement, and @next the one that follows; either may be NULL.
 */
static bool enters_body(const struct lbr_site_context *c, const struct lbr_inline_frame *frame,
			const struct lbr_inline_frame *own, const struct lbr_inline_frame *next)
{
	const struct lbr_inline *callee = frame == own ? NULL : lbr_frame__callee(frame);

	if (own && next && next->at.column > own->at.column &&
	    (!callee || callee->returns == LBR_RETURNS_BOOL || next->at.line == frame->at.line + 1))
		return true;
	/* The line below a call that gives a pointer may be "if (IS_ERR(p))". */
	return is_in(&c->error, frame) && c->error.at.line == frame->at.line + 1 &&
	       (!callee || callee->returns != LBR_RETURNS_POINTER);
}

/*
 * Add the statement of @frame, and a later one that may be a test without a jump. In
 * "p = find(); if (!p) return -ENOENT;" the only jump lies within find().
 */
static void add_statement(struct lbr_dwarf_checks *checks, const struct lbr_inline_frame *frame)
{
	const struct lbr_site_context *c = checks->context;
	const struct lbr_inline *callee = lbr_frame__callee(frame);
	bool keeps_result = callee && callee->returns != LBR_RETURNS_BOOL &&
			    !lbr_is_uaccess(callee->function);
	const struct lbr_inline_frame *own, *next;
	struct lbr_marks before, after;

	lbr_site_context__marks_before(c, true, &before);
	lbr_site_context__marks_after(c, &after);
	own = own_mark(&before, frame);
	next = next_mark(&after, frame);
	if (enters_body(c, frame, own, next)) {
		add(checks, frame);
		return;
	}
	if (next && keeps_result)
		add_by(checks, next, LBR_RULE_NEXT_STATEMENT);
	else if (keeps_result)
		doubt_by(checks, LBR_DOUBT_NO_LINE, LBR_RULE_KEPT_RESULT);
	add(checks, frame);
	/* A later mark is a test's if a more indented mark, or the error, comes right after it. */
	for (; next && !keeps_result; next = next_mark(&after, next)) {
		if ((!own || next->at.column <= own->at.column) &&
		    enters_body(c, next, next, next_mark(&after, next)))
			add_by(checks, next, LBR_RULE_LATER_STATEMENT);
	}
}

static bool has_position(const struct lbr_site_context *c, const struct lbr_inline_frame *frame,
			 u32 idx)
{
	struct lbr_position position;

	return lbr_site_context__position(c, frame, lbr_site_context__address(c, idx), &position) &&
	       position.line == frame->at.line && position.column == frame->at.column;
}

/*
 * Has another jump nearby the very line and column of @frame? The jumps of one condition differ in
 * their columns, but those of checks that were merged and split again do not.
 */
static bool shares_its_row(const struct lbr_site_context *c, const struct lbr_inline_frame *frame)
{
	struct lbr_cfg *cfg = c->site.cfg;
	u32 first = max_t(int, (int)c->site.idx - MAX_SPREAD, 0);
	u32 end = min(c->site.idx + MAX_SPREAD, cfg->nr_real);

	for (u32 idx = first; !lbr_frame__callee(frame) && idx < end; idx++) {
		if (idx != c->site.idx && cfg->insns[idx].flow == LBR_FLOW_JCC &&
		    has_position(c, frame, idx))
			return true;
	}
	return false;
}

/* Has the statement from @mark to @last_line a jump or a call of its own near the site? */
static bool has_code(const struct lbr_site_context *c, const struct lbr_inline_frame *mark,
		     int last_line)
{
	struct lbr_cfg *cfg = c->site.cfg;
	u32 first = max_t(int, (int)c->site.idx - 2 * MAX_SPREAD, 0);
	u32 end = min(c->site.idx + MAX_SPREAD, cfg->nr_real);
	struct lbr_position position;

	for (u32 idx = first; idx < end; idx++) {
		/* The merged test may well have left a load or a compare with its row. */
		bool counts = cfg->insns[idx].flow != LBR_FLOW_NEXT || c->merge == LBR_MERGE_MASK;

		if (counts &&
		    lbr_site_context__position(c, mark, cfg->insns[idx].addr, &position) &&
		    position.line >= mark->at.line && position.line <= last_line)
			return true;
	}
	return false;
}

/*
 * The jump may stand for two checks; see merged_checks.c. The other check is then the statement
 * next to the jump's own. It has no jump, is indented as far, and lies far enough away to leave
 * room for a body between the two.
 */
static void add_merged(struct lbr_dwarf_checks *checks, const struct lbr_inline_frame *frame)
{
	const struct lbr_site_context *c = checks->context;
	bool is_split = shares_its_row(c, frame);
	const struct lbr_inline_frame *own, *other;
	struct lbr_marks before;

	/* All jumps of a switch have its keyword's position, even an "if" that its cases share. */
	lbr_site_context__marks_before(c, true, &before);
	own = own_mark(&before, frame);
	if (c->site.is_match && !lbr_frame__callee(frame) && own &&
	    own->at.line == frame->at.line && own->at.column == frame->at.column)
		doubt_by(checks, LBR_DOUBT_MERGED, LBR_RULE_MATCHED_CASE);
	if (!is_split && c->merge == LBR_MERGE_NONE && c->site.nr_feeds < 2)
		return;
	if (!c->has_marks && (is_split || c->merge != LBR_MERGE_MASK))
		doubt_by(checks, LBR_DOUBT_MERGED, LBR_RULE_UNMARKED_MERGE);
	lbr_site_context__marks_before(c, is_split, &before);
	own = own_mark(&before, frame);
	for (other = before.at; own && other < before.at + before.nr; other++) {
		const struct lbr_inline_frame *upper = min(own, other), *lower = max(own, other);

		if (lower == upper + 1 && is_in(other, own) && other->at.column == own->at.column &&
		    lower->at.line > upper->at.line + 1 &&
		    !lbr_inline__declares(&other->at, other->at.line) &&
		    !has_code(c, other, other == upper ? lower->at.line - 1 : other->at.line))
			add_by(checks, other, LBR_RULE_MERGED_MARK);
	}
}

/* How far the least indented statement on those lines of @frame's file is indented. */
static int indent_of(const struct lbr_inline_frame *frame, int first, int last)
{
	return lbr_line_rows__least_column(&frame->chain->rows, frame->at.file, first, last);
}

/*
 * Equal checks in two arms may share the code of the second:
 *
 *	if (a) {
 *		if (x)			jumps to the copy below
 *			return -EINVAL;
 *	} else if (b) {
 *		if (x)			the site
 *			return -EINVAL;
 *
 * The sign is a jump from further up into a nested block, past the less indented statement that
 * holds the block. No plain "if" compiles to that.
 */
static bool is_jumped_into(const struct lbr_site_context *c, const struct lbr_inline_frame *frame)
{
	const struct lbr_insn *insns = c->site.cfg->insns;
	u32 start = lbr_cfg__block_start(c->site.cfg, c->site.idx);
	int line = frame->at.line;
	struct lbr_position from;

	for (u32 idx = insns[start].first_jumper; c->has_marks && idx != LBR_NO_INSN;
	     idx = insns[idx].next_jumper) {
		if (insns[start].follows &&
		    lbr_site_context__position(c, frame, insns[idx].addr, &from) &&
		    from.line < line &&
		    indent_of(frame, from.line + 1, line - 1) <
			    min(indent_of(frame, line, line),
				indent_of(frame, from.line, from.line)))
			return true;
	}
	return false;
}

/*
 * Was the error loaded earlier, in a block that is indented further? Then this test did not make
 * it:
 *
 *	if (over) {
 *		ret = -ENOMEM;
 *		goto out;
 *	}
 *	...
 * out:	if (nofail)			the site
 *		ret = 0;
 */
static bool follows_error(const struct lbr_site_context *c, const struct lbr_inline_frame *frame)
{
	int line = c->error.at.line;

	return c->site.is_preset && is_in(&c->error, frame) && line < frame->at.line &&
	       indent_of(frame, line, line) > indent_of(frame, line + 1, frame->at.line);
}

/* Has @frame no line, or only the line of its function's name? */
static bool is_lost(const struct lbr_inline_frame *frame)
{
	return !frame->at.file ||
	       (!lbr_frame__callee(frame) && frame->at.line == lbr_inline__first_line(&frame->at));
}

/* The innermost caller of @inner that goes on to make the error itself. No file if none does. */
static struct lbr_inline_frame find_caller(const struct lbr_dwarf_checks *checks,
					   const struct lbr_inline_frame *inner)
{
	const struct lbr_site_context *c = checks->context;

	for (int level = inner->level - 1; level >= 0; level--) {
		struct lbr_inline_frame caller = lbr_inlines__frame(inner->chain, level);

		if (is_in(&c->error, &caller) && c->error.at.line != caller.at.line &&
		    (c->error_is_own || c->error.at.line <= caller.at.line + NEARBY_LINES))
			return caller;
	}
	/* A drop is made where the packet is freed, and an error may be older than the call. */
	if ((!checks->is_error || c->site.is_preset) && inner->level &&
	    inner->chain->at[inner->level - 1].line != lbr_inline__first_line(&inner->at) &&
	    !is_in(&c->error, inner))
		return lbr_inlines__frame(inner->chain, inner->level - 1);
	return (struct lbr_inline_frame){};
}

static void add_chain(struct lbr_dwarf_checks *checks, const struct lbr_inlines *chain)
{
	const struct lbr_site_context *c = checks->context;
	const struct lbr_inline_frame inner = innermost_origin(c, chain),
			       caller = find_caller(checks, &inner);
	const struct lbr_inline_frame callee = lbr_inlines__frame(chain, inner.level + 1);

	if (is_lost(&inner))
		checks->doubts |= LBR_DOUBT_NO_LINE;
	/* ERR_PTR() of a constant often leaves nothing but the error's row. */
	if (is_in(&callee, &c->error) && callee.at.returns == LBR_RETURNS_POINTER)
		add_by(checks, &callee, LBR_RULE_ERROR_POINTER);
	add_statement(checks, &inner);
	add_merged(checks, &inner);
	if (inner.at.file && is_jumped_into(c, &inner))
		doubt_by(checks, LBR_DOUBT_MERGED, LBR_RULE_JUMP_INTO_BLOCK);
	if (follows_error(c, &inner))
		doubt_by(checks, LBR_DOUBT_PASSED_ON, LBR_RULE_ERROR_FROM_BLOCK);
	/* "if (helper()) return -E;" and "err = helper(); if (err) return err;" look alike here. */
	if (caller.at.file && lbr_site_context__fires(c, LBR_RULE_CALLER_HAS_ERROR))
		add_statement(checks, &caller);
}

/* Was some value found equal to an errno just before, as in "if (err != -EAGAIN) goto out;"? */
static bool follows_test_of_error(const struct lbr_site_context *c)
{
	struct lbr_cfg *cfg = c->site.cfg;
	u32 start = lbr_cfg__block_start(cfg, c->site.idx);
	u32 before = cfg->insns[start].follows ? start - 1 : lbr_cfg__sole_predecessor(cfg, start);
	s32 error = lbr_cfg__compared_error(cfg, before);

	/* A comparison with -1 is seldom one with -EPERM. */
	if (!error || error == -1 ||
	    lbr_cfg__op(cfg, lbr_cfg__compare(cfg, before))->dst.reg != LBR_REG_RESULT)
		return false;
	/* A jump without a row has inherited that of the test. */
	return lbr_cfg__if_equal(cfg, before, error) == start ||
	       c->chain->rows.first == c->chain->rows.end;
}

/* Does the passing branch enter the test's body, as in "if (ok) { ... } return -EINVAL;"? */
static bool skips_body(const struct lbr_site_context *c, const struct lbr_inline_frame *frame)
{
	struct lbr_cfg *cfg = c->site.cfg;
	u32 idx = c->site.taken < 0 ? LBR_NO_INSN :
				      lbr_cfg__successor(cfg, c->site.idx, !c->site.taken);
	struct lbr_position at;

	for (int left = MAX_SPREAD; left && idx != LBR_NO_INSN; left--) {
		if (lbr_site_context__position(c, frame, cfg->insns[idx].addr, &at) &&
		    at.line > frame->at.line)
			return at.line == frame->at.line + 1;
		idx = lbr_cfg__next(cfg, idx);
	}
	return false;
}

/* Jump threading gives an error its own copy of the clean-up after a label, with its tests. */
static bool is_copied(const struct lbr_site_context *c, const struct lbr_inline_frame *frame)
{
	struct lbr_cfg *cfg = c->site.cfg;

	for (u32 idx = 0; c->site.taken >= 0 && idx < cfg->nr_real; idx++) {
		if (idx != c->site.idx && cfg->insns[idx].flow == LBR_FLOW_JCC &&
		    lbr_cfg__compares_alike(cfg, c->site.idx, idx) && has_position(c, frame, idx))
			return true;
	}
	return false;
}

/*
 * A select has the row of the value that it makes, and often gives that to its compare too.
 * The last statement to begin before the compare is the likelier one.
 */
static void add_select(struct lbr_dwarf_checks *checks)
{
	const struct lbr_site_context *c = checks->context;
	const struct lbr_inlines *chain = c->chain;
	struct lbr_inline_frame compare;
	struct lbr_marks marks;
	const struct lbr_inline_frame *mark = NULL;

	if (c->site.nr_inputs)
		chain = lbr_site_context__chain(c, c->site.inputs[0]);
	compare = innermost_origin(c, chain);
	lbr_site_context__marks_before(c, false, &marks);
	for (int i = 0; i < marks.nr; i++) {
		if (is_in(&marks.at[i], &compare))
			mark = &marks.at[i];
	}
	if (mark && mark->at.line != compare.at.line)
		add(checks, mark);
	else if (!mark)
		checks->doubts |= LBR_DOUBT_NO_LINE;
	add(checks, &compare);
	/* "return f() ? -1 : 0;" is also how an error that can only be -1 is passed on. */
	if (c->site.nr_inputs > 1 && lbr_op__makes_mask(lbr_cfg__op(c->site.cfg, c->site.idx)) &&
	    !checks->is_error)
		checks->doubts |= LBR_DOUBT_PASSED_ON;
}

/* Fill in the frames and the doubts of @checks. The caller sets its first two members. */
void lbr_dwarf_checks__find(struct lbr_dwarf_checks *checks)
{
	const struct lbr_site_context *c = checks->context;
	const struct lbr_inlines *chain = c->chain, *compare = c->chain;
	const struct lbr_inlines *key = lbr_site_context__static_branch(c);
	const struct lbr_inline_frame own = lbr_inlines__frame(chain, chain->nr - 1);

	if (lbr_site__is_select(&c->site)) {
		add_select(checks);
		return;
	}
	if (c->site.nr_inputs)
		compare = lbr_site_context__chain(c, c->site.inputs[0]);
	/* clang leaves no line on what it has merged, but the compare may have one. */
	if (is_lost(&own) && compare->nr)
		chain = compare;
	/* An inlined callee's check and its caller's "if (err)" can share one jump. */
	if (innermost_origin(c, compare).level > innermost_origin(c, chain).level &&
	    lbr_site_context__fires(c, LBR_RULE_COMPARE_IN_CALLEE))
		add_chain(checks, compare);
	add_chain(checks, chain);
	/* A static key is a test without a conditional: a jump or a nop that the kernel patches. */
	if (key) {
		const struct lbr_inline_frame frame = innermost_origin(c, key);

		add_by(checks, &frame, LBR_RULE_STATIC_KEY);
	}
	/* clang marks nothing, so a test that it has folded into this one leaves only its error. */
	if (!c->has_marks && skips_body(c, &own))
		doubt_by(checks, LBR_DOUBT_NO_LINE, LBR_RULE_UNMARKED_SKIP);
	/* Where it has merged the compares of two checks, the jump keeps a line from further up. */
	if (!c->has_marks &&
	    (!compare->nr || compare->at[compare->nr - 1].line < 1 || c->site.nr_feeds))
		doubt_by(checks, LBR_DOUBT_MERGED, LBR_RULE_UNMARKED_COMPARE);
	if (follows_test_of_error(c))
		doubt_by(checks, LBR_DOUBT_PASSED_ON, LBR_RULE_AFTER_TEST_OF_ERROR);
	if (is_copied(c, &own))
		doubt_by(checks, LBR_DOUBT_PASSED_ON, LBR_RULE_COPIED_TEST);
	/* "end = start + len; if (end < start)" becomes a jump on the carry, with the sum's row. */
	if (c->compare != LBR_NO_INSN && lbr_op__is_sum(lbr_cfg__op(c->site.cfg, c->compare)))
		doubt_by(checks, LBR_DOUBT_NO_LINE, LBR_RULE_CARRY);
}
