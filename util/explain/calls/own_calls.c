// SPDX-License-Identifier: GPL-2.0
/*
 * Matches call instructions with the call record. A direct call of a traced function must be the
 * next entry that returns into the activation, or the path is wrong. Four things allow more than
 * one match, and then all are given:
 *
 * - A callee that is not traced, as in lib/, has no entry, and a pointer may lead to such a callee.
 * - A callee's tail jump is an entry with the same return address. So is a loop's next turn.
 * - Under an exit hook, a tail jump returns into the tracer, as any deeper function's may.
 * - Once the function has been entered again, any later call may be the inner activation's.
 */
#include <linux/kernel.h>
#include "own_calls.h"

/* Entries that one call through a pointer can stand for: its callee, and where that jumped on. */
#define MAX_JUMPS 6

static const struct lbr_call *call_at(const struct lbr_own_calls *own, u32 i)
{
	return &own->call_record->at[i];
}

/* Set up @own for the activation @span. False unless the call record has its calls. */
bool lbr_own_calls__of_call(struct lbr_own_calls *own, const struct lbr_text *text,
			    const struct lbr_call_record *call_record, struct lbr_call_span span)
{
	const struct lbr_call *call = &call_record->at[span.call];

	*own = (struct lbr_own_calls){ .text = text, .call_record = call_record };
	if (!span.end || !(call->flags & (LBR_CALL_WHOLE | LBR_CALL_LATE)))
		return false;
	own->is_partial = call->flags & LBR_CALL_LATE;
	own->activation = (struct lbr_activation){
		.cfg = lbr_cfg__get(text, lbr_text__callee(text, call->callee)),
		.first = span.call + 1, .end = span.end,
		.returns_to = call->flags & LBR_CALL_HOOKED ? 0 : call->returns_to,
	};
	return own->activation.cfg;
}

/* List the own calls. Returns 0, -ENOMEM, or -ENODATA if a partial activation has too few. */
int lbr_own_calls__init(struct lbr_own_calls *own)
{
	const struct lbr_activation *a = &own->activation;

	own->jump = -1;
	for (u32 i = a->first; i < a->end && own->jump < 0; i++) {
		if (lbr_activation__made(a, call_at(own, i))) {
			if (lbr_array__push(&own->made, i))
				return -ENOMEM;
		} else if (call_at(own, i)->returns_to == a->returns_to && !own->may_lack_jump) {
			own->jump = i;
		}
	}
	if (!own->is_partial)
		return 0;
	/* Only the newest calls are without holes. An older one was kept for another reason. */
	if (own->made.nr < LBR_MAX_OWN_CALLS)
		return -ENODATA;
	memmove(own->made.at, own->made.at + own->made.nr - LBR_MAX_OWN_CALLS,
		LBR_MAX_OWN_CALLS * sizeof(*own->made.at));
	own->made.nr = LBR_MAX_OWN_CALLS;
	if (lbr_call_record__newest(own->call_record, a->end, a->cfg->func->start) >= a->first)
		own->is_guess = true;
	return 0;
}

void lbr_own_calls__exit(struct lbr_own_calls *own)
{
	lbr_array__free(&own->made);
}

/* The instruction that made the oldest call, or LBR_NO_INSN. */
u32 lbr_own_calls__first_site(const struct lbr_own_calls *own)
{
	return lbr_cfg__call_before(own->activation.cfg, call_at(own, own->made.at[0])->returns_to);
}

/* gap_first() up to gap_end() are the entries between the own calls @nr_made - 1 and @nr_made. */
static u32 gap_first(const struct lbr_own_calls *own, u32 nr_made)
{
	return nr_made ? own->made.at[nr_made - 1] + 1 : own->activation.first;
}

static u32 gap_end(const struct lbr_own_calls *own, u32 nr_made)
{
	if (nr_made < own->made.nr)
		return own->made.at[nr_made];
	return own->jump < 0 ? own->activation.end : own->jump;
}

static bool is_reentered(const struct lbr_own_calls *own, u32 first, u32 end)
{
	while (first < end && !lbr_activation__is_reentered(&own->activation, call_at(own, first)))
		first++;
	return first < end;
}

/*
 * How many of the first own calls may belong to an interrupt, which ran the same function before
 * this activation had made a call.
 */
u32 lbr_own_calls__max_skipped(const struct lbr_own_calls *own)
{
	if (own->is_partial || !is_reentered(own, gap_first(own, 0), gap_end(own, 0)))
		return 0;
	return own->made.nr;
}

/* May the function return after @nr_made calls? It must have made them all, and no tail jump. */
bool lbr_own_calls__allow_return(const struct lbr_own_calls *own, u32 nr_made)
{
	return nr_made == own->made.nr && own->jump < 0;
}

static u32 count_calls_of(const struct lbr_cfg *cfg, u64 target)
{
	u32 nr = 0;

	for (u32 idx = 0; idx < cfg->nr; idx++)
		nr += cfg->insns[idx].flow != LBR_FLOW_JCC && cfg->insns[idx].target == target;
	return nr;
}

/*
 * Set up @inner for a callee that is not traced, so that no entry marks where it begins. The calls
 * that return into it are surely from this call only if nothing else ran in that stretch before
 * them, and no other instruction calls it.
 */
static void match_untraced(const struct lbr_own_calls *own, u32 idx, u32 first, u32 end,
			   struct lbr_own_calls *inner)
{
	const struct lbr_activation *a = &own->activation;
	const struct lbr_insn *insn = &a->cfg->insns[idx];
	struct lbr_func *callee = lbr_activation__untraced_callee(a, own->text, idx);
	bool has_calls = false;

	*inner = (struct lbr_own_calls){ .text = own->text, .call_record = own->call_record };
	inner->activation = (struct lbr_activation){
		.cfg = lbr_cfg__get(own->text, callee), .first = first, .end = end,
		.returns_to = insn->flow == LBR_FLOW_TAIL ? a->returns_to : insn->addr + insn->len,
		.untraced_depth = a->untraced_depth + 1,
	};
	if (!inner->activation.cfg)
		return;
	for (u32 i = first; i < end; i++)
		has_calls |= lbr_activation__made(&inner->activation, call_at(own, i));
	inner->is_guess = has_calls && (first != a->first || own->is_guess ||
					count_calls_of(a->cfg, insn->target) > 1);
}

/* Add a match in which the instruction at @idx stands for the entries from @first up to @end. */
static int add_match(const struct lbr_own_calls *own, u32 idx, struct lbr_call_match match,
		     u32 first, u32 end, struct lbr_call_matches *matches)
{
	const struct lbr_insn *insn = &own->activation.cfg->insns[idx];

	if (match.call < 0) {
		match.callee = lbr_text__callee(own->text, insn->target);
		match.is_unlikely = !insn->target;
		match_untraced(own, idx, first, end, &match.inner);
	} else {
		match.callee = lbr_text__callee(own->text, call_at(own, match.call)->callee);
		lbr_own_calls__of_call(&match.inner, own->text, own->call_record,
				       (struct lbr_call_span){ match.call, end });
		first = match.call;
	}
	match.inner.may_lack_jump = is_reentered(own, first, end) ||
				      (insn->flow == LBR_FLOW_TAIL && own->may_lack_jump);
	return lbr_array__push(&matches->all, match);
}

/*
 * Add the matches in which the call stands for @nr own entries. If the function was entered again,
 * it may stand for any of the following ones too.
 */
static int add_call(const struct lbr_own_calls *own, u32 idx, u32 nr_made, u32 nr, bool is_traced,
		    struct lbr_call_matches *matches)
{
	struct lbr_call_match match = { .call = is_traced ? (long)own->made.at[nr_made] : -1 };
	u32 first = is_traced ? own->made.at[nr_made] : gap_first(own, nr_made);
	u32 last = nr_made + nr;
	int err = 0;

	if (is_reentered(own, first, gap_end(own, last)))
		last = own->made.nr;
	for (match.nr_made = nr_made + nr; !err && match.nr_made <= last; match.nr_made++)
		err = add_match(own, idx, match, first, gap_end(own, match.nr_made),
				matches);
	return err;
}

static bool is_traced(const struct lbr_own_calls *own, const struct lbr_insn *insn)
{
	const struct lbr_func *callee = lbr_text__callee(own->text, insn->target);

	return callee && callee->is_traced;
}

static bool may_jump_on(const struct lbr_own_calls *own, const struct lbr_call *call)
{
	struct lbr_func *callee = lbr_text__callee(own->text, call->callee);
	const struct lbr_cfg *cfg = lbr_cfg__get(own->text, callee);

	for (u32 i = 0; cfg && i < cfg->nr_exits; i++) {
		if (cfg->insns[cfg->exits[i]].flow == LBR_FLOW_TAIL)
			return true;
	}
	return !cfg;
}

static bool is_target(const struct lbr_own_calls *own, const struct lbr_insn *insn,
		      const struct lbr_call *call)
{
	const struct lbr_func *callee = lbr_text__callee(own->text, insn->target);

	return callee && lbr_call__is_of(call, callee->start);
}

static int match_call(const struct lbr_own_calls *own, u32 idx, u32 nr_made,
		      struct lbr_call_matches *matches)
{
	const struct lbr_insn *insn = &own->activation.cfg->insns[idx];
	const u32 *next = own->made.at + nr_made;
	u32 run = 0;
	bool is_seen;
	int err = 0;

	while (nr_made + run < own->made.nr && run < MAX_JUMPS &&
	       call_at(own, next[run])->returns_to == insn->addr + insn->len &&
	       (!run || (may_jump_on(own, call_at(own, next[run - 1])) &&
			 !is_target(own, insn, call_at(own, next[run])))))
		run++;
	/* A function that has since been dropped from the tracer may still have an entry. */
	is_seen = run && (!insn->target || is_target(own, insn, call_at(own, *next)));
	if (is_traced(own, insn) && !is_seen)
		return 0;
	if (!is_traced(own, insn))
		err = add_call(own, idx, nr_made, 0, false, matches);
	for (u32 nr = 1; !err && nr <= run; nr++)
		err = add_call(own, idx, nr_made, nr, is_seen, matches);
	return err;
}

static bool may_be_jump(const struct lbr_own_calls *own, u32 i)
{
	if (own->jump >= 0)
		return i == own->jump;
	return call_at(own, i)->flags & LBR_CALL_HOOKED ||
	       call_at(own, i)->returns_to == own->activation.returns_to;
}

static int match_jump(const struct lbr_own_calls *own, u32 idx, u32 nr_made,
		      struct lbr_call_matches *matches)
{
	const struct lbr_insn *insn = &own->activation.cfg->insns[idx];
	struct lbr_call_match match = { .nr_made = own->made.nr, .call = -1 };
	u32 first = gap_first(own, nr_made), end = own->activation.end;
	u32 next_own = nr_made < own->made.nr ? own->made.at[nr_made] : end;
	int err = 0;

	if (next_own != end && !is_reentered(own, first, next_own))
		return 0;
	if (!is_traced(own, insn) && (insn->target || own->jump < 0))
		err = add_match(own, idx, match, first, end, matches);
	for (match.call = first; !err && match.call < next_own; match.call++) {
		if (may_be_jump(own, match.call) &&
		    (!insn->target || is_target(own, insn, call_at(own, match.call))))
			err = add_match(own, idx, match, first, end, matches);
	}
	return err;
}

/*
 * List the matches for the call or tail jump at @idx, after @nr_made own calls. Returns 0 or
 * -ENOMEM. Free @matches->all in any case.
 */
int lbr_own_calls__match(const struct lbr_own_calls *own, u32 idx, u32 nr_made,
			 struct lbr_call_matches *matches)
{
	*matches = (struct lbr_call_matches){};
	if (own->activation.cfg->insns[idx].flow == LBR_FLOW_TAIL)
		return match_jump(own, idx, nr_made, matches);
	return match_call(own, idx, nr_made, matches);
}
