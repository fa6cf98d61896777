// SPDX-License-Identifier: GPL-2.0
/* Reads the log of a replay backwards: what went into a value, and what a check tested. */
#include <linux/kernel.h>
#include "tracker.h"

/* How far "a | b | c" is taken apart. Compilers merge at most a few conditions. */
#define MAX_FEED_DEPTH	4

bool lbr_path_slice__has(const struct lbr_path_slice *slice, s32 step)
{
	for (int i = 0; i < slice->nr; i++) {
		if (slice->steps[i] == step)
			return true;
	}
	return false;
}

/* Add the step @def to @slice, and recursively the defs of what that step read. */
void lbr_path_slice__add(struct lbr_path_slice *slice, const struct lbr_tracker *t, s32 def)
{
	const struct lbr_insn_inputs *in;

	slice->older |= def < 0 && def != LBR_DEF_NONE;
	if (def < 0 || slice->nr == LBR_MAX_SLICE || lbr_path_slice__has(slice, def))
		return;
	slice->steps[slice->nr++] = def;
	in = &t->r.log[def].in;
	/* What a select tested is not part of the value that it made. */
	if (in->select && !lbr_op__selects_from_operands(lbr_tracker__op(t, def)))
		return;
	lbr_path_slice__add(slice, t, in->values[0]);
	lbr_path_slice__add(slice, t, in->values[1]);
}

/* Is step @i a conditional or a select that found two values equal? */
bool lbr_tracker__is_match(const struct lbr_tracker *t, s32 i)
{
	enum lbr_outcome outcome = t->r.log[i].in.outcome;

	if (lbr_tracker__flow(t, i) == LBR_FLOW_JCC)
		outcome = lbr_tracker__step(t, i)->taken ? LBR_TRUE : LBR_FALSE;
	return outcome != LBR_UNKNOWN && lbr_cc__means_equal(lbr_tracker__op(t, i)->cc, outcome);
}

/*
 * The compiler can turn "if (a) goto out; if (b) goto out;" into one jump. Find the setcc
 * instructions for a and b:
 *
 *	setg %al
 *	sete %dl
 *	or   %dl,%al
 *	jne  out
 */
static void find_feeds(const struct lbr_tracker *t, struct lbr_site *site, s32 step, s32 frame,
		       int depth)
{
	const struct lbr_insn_inputs *in;

	if (step < 0 || depth > MAX_FEED_DEPTH || t->r.log[step].frame != frame)
		return;
	in = &t->r.log[step].in;
	if (lbr_op__makes_bool(lbr_tracker__op(t, step)) && site->nr_feeds < LBR_MAX_FEEDS) {
		site->feeds[site->nr_feeds++] = lbr_replay__address(&t->r, step);
	} else if (lbr_op__joins_bools(lbr_tracker__op(t, step))) {
		find_feeds(t, site, in->values[0], frame, depth + 1);
		if (in->values[1] != in->values[0])
			find_feeds(t, site, in->values[1], frame, depth + 1);
	}
}

/* A value from a callee counts as made by the call. */
static s32 within_frame(const struct lbr_tracker *t, s32 step, s32 frame)
{
	while (step >= 0 && t->r.log[step].frame != frame)
		step = t->r.log[t->r.log[step].frame].call;
	return step;
}

static void find_inputs(const struct lbr_tracker *t, struct lbr_site *site, s32 step)
{
	struct lbr_path_slice seen = { .steps = { step }, .nr = 1 };

	for (int i = 0; i < seen.nr; i++) {
		const struct lbr_insn_inputs *in = &t->r.log[seen.steps[i]].in;
		const s32 defs[] = { in->flags, in->values[0], in->values[1] };

		/* What a select chooses between says nothing of its condition. */
		for (int n = 0; n < (in->flags == LBR_DEF_NONE ? 3 : 1); n++) {
			s32 from = within_frame(t, defs[n], t->r.log[step].frame);

			if (from < 0 || lbr_path_slice__has(&seen, from) ||
			    site->nr_inputs == LBR_MAX_FEEDS)
				continue;
			seen.steps[seen.nr++] = from;
			site->inputs[site->nr_inputs++] = lbr_replay__address(&t->r, from);
		}
	}
}

/* Add a finding. @i is the step that it names, or LBR_NO_STEP. */
void lbr_tracker__report(struct lbr_tracker *t, struct lbr_confidence confidence, s32 i,
			 u32 penalty)
{
	struct lbr_finding found = {
		.confidence = confidence, .penalty = t->penalty + penalty, .path = t->r.path,
		.step = i, .site.taken = -1,
		.is_constant = lbr_value__is(&t->r.result, t->r.retval, t->r.size),
	};
	s32 def = t->r.result.def;

	if (i != LBR_NO_STEP) {
		const struct lbr_step *step = lbr_tracker__step(t, i);

		found.site.cfg = step->cfg;
		found.site.idx = step->idx;
		found.site.is_call = step->opaque;
		found.site.callee = step->callee;
		found.site.is_preset = def < i;
		found.site.made_at = def < 0 ? 0 : lbr_replay__address(&t->r, def);
		if (lbr_tracker__flow(t, i) == LBR_FLOW_JCC)
			found.site.taken = step->taken;
		found.site.is_match = lbr_tracker__is_match(t, i);
		find_feeds(t, &found.site, t->r.log[i].in.flags, t->r.log[i].frame, 0);
		find_inputs(t, &found.site, i);
	}
	found.def = def;
	found.made = lbr_replay__step_of(def);
	if (!t->err)
		t->err = lbr_array__push(&t->out->all, found);
}
