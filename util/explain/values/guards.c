// SPDX-License-Identifier: GPL-2.0
/*
 * Of the conditionals that run before a check, few have to do with its failure:
 *
 *	if (count > sysctl_max)		no guard: its other successor fails too
 *		return -ENOMEM;
 *	if (!sysctl_l3mdev)		no guard: both successors meet again
 *		dev = master_of(dev);
 *	if (!sysctl_protected)		a guard: its other successor avoids the check
 *		return 0;
 *	if (!capable(CAP_FOWNER))	the check
 *		return -EPERM;
 */
#include <linux/bitmap.h>
#include <linux/kernel.h>
#include "lbrsnap/util/code/constprop.h"
#include "lbrsnap/util/code/outcomes.h"
#include "lbrsnap/util/code/patterns.h"
#include "lbrsnap/util/errnos.h"
#include "guards.h"
#include "util/debug.h"

/* How a path ends. These reuse the result bits of lbr_outcomes__from(). */
#define ENDS_ZERO	LBR_GIVES_GOAL
#define ENDS_ERRNO	LBR_GIVES_FAILURE
#define ENDS_NUMBER	LBR_GIVES_PERHAPS
#define ENDS_VARIABLE	(LBR_GIVES_OTHER | LBR_GIVES_NO_ANSWER)
#define ENDS_BLOCKED	LBR_GIVES_FOLLOWED

/* Asks how the paths from some instruction can end, without going through @blocked. */
struct exit_query {
	struct lbr_outcome_query	query;
	struct lbr_cfg			*cfg;
	/* Both are bitmaps by instruction. */
	unsigned long			*blocked;
	unsigned long			*passing;	/* run only if the check passes; or NULL */
	bool				*has_passed;	/* a path has come to one in @passing */
};

static u64 end_at(const struct lbr_outcome_query *query, u32 idx, const struct lbr_emu *state)
{
	const struct exit_query *e = container_of(query, struct exit_query, query);
	const struct lbr_value *result = &state->regs[LBR_REG_RESULT];

	if (test_bit(idx, e->blocked))
		return ENDS_BLOCKED;
	if (e->passing && test_bit(idx, e->passing))
		*e->has_passed = true;
	if (e->cfg->insns[idx].flow != LBR_FLOW_RET || !result->known)
		return 0;
	if (result->known >= sizeof(s32) && lbr_is_errno((s32)result->num))
		return ENDS_ERRNO;
	return lbr_low_bytes(result->num, result->known) ? ENDS_NUMBER : ENDS_ZERO;
}

static bool exit_query__init(struct exit_query *e, const struct lbr_text *text, struct lbr_cfg *cfg)
{
	*e = (struct exit_query){ .cfg = cfg };
	e->query = lbr_outcome_query__returns(text, 0, sizeof(int));
	e->query.end_at = end_at;
	e->query.reg = LBR_NO_REG;
	e->blocked = bitmap_zalloc(cfg->nr);
	return e->blocked;
}

static u32 successor(const struct lbr_cfg *cfg, u32 idx, bool taken)
{
	return taken ? cfg->insns[idx].jump : lbr_cfg__next(cfg, idx);
}

/* How paths can end after that edge of the conditional at @idx, given the constants there. */
static u64 ends_after(const struct exit_query *e, u32 idx, bool taken)
{
	struct lbr_constprop prop;
	struct lbr_emu state;

	if (lbr_constprop__init(&prop, e->cfg) || !lbr_constprop__state(&prop, idx, &state))
		lbr_emu__init(&state);
	lbr_constprop__exit(&prop);
	return lbr_outcomes__from(e->cfg, successor(e->cfg, idx, taken), &state, &e->query);
}

/* Blocks @idx, and a shortest path from that edge of it to @goal. False if there is no path. */
static bool block_shortest_path(struct exit_query *e, u32 idx, bool taken, u32 goal)
{
	const struct lbr_cfg *cfg = e->cfg;
	u32 *queue = calloc(cfg->nr, 2 * sizeof(*queue));
	u32 nr = 0, start = successor(cfg, idx, taken);
	u32 *before;	/* by instruction: its predecessor on the path plus 1, or 0 */
	bool found;

	if (!queue || start == LBR_NO_INSN || start == idx) {
		free(queue);
		return false;
	}
	before = queue + cfg->nr;
	before[idx] = before[start] = idx + 1;
	queue[nr++] = start;
	for (u32 i = 0; i < nr && !before[goal]; i++) {
		lbr_cfg__for_each_edge(cfg, queue[i], edge) {
			if (before[edge.to])
				continue;
			before[edge.to] = queue[i] + 1;
			queue[nr++] = edge.to;
		}
	}
	found = before[goal];
	for (u32 at = goal; found && !__test_and_set_bit(at, e->blocked);)
		at = before[at] - 1;
	free(queue);
	return found;
}

/* The instructions that can follow if the check passes, and not if it fails. Or NULL. */
static unsigned long *find_passing(const struct lbr_site *site)
{
	const struct lbr_cfg *cfg = site->cfg;
	unsigned long *passing =
		lbr_cfg__reach(cfg, successor(cfg, site->idx, !site->taken), site->idx);
	unsigned long *failing =
		lbr_cfg__reach(cfg, successor(cfg, site->idx, site->taken), site->idx);

	for (size_t i = 0; passing && i < BITS_TO_LONGS(cfg->nr); i++)
		passing[i] &= failing ? ~failing[i] : 0;
	bitmap_free(failing);
	return passing;
}

/*
 * Is that edge of the conditional at @idx a guard of the check @site? It is if it leads to the
 * check, while the other edge can avoid that path, and then either succeed or go on as if the check
 * had passed.
 */
bool lbr_site__is_guarded_by(const struct lbr_site *site, const struct lbr_text *text, u32 idx,
			     bool taken)
{
	u64 failing = ENDS_ERRNO, other = 0;
	bool has_passed = false;
	struct exit_query e;

	if (idx == site->idx || !exit_query__init(&e, text, site->cfg))
		return false;
	if (site->taken >= 0) {
		/* Stop at the check: what follows a retry is not the result of this failure. */
		__set_bit(site->idx, e.blocked);
		failing |= ends_after(&e, site->idx, site->taken);
		__clear_bit(site->idx, e.blocked);
		e.query.watch = lbr_cfg__successor(site->cfg, site->idx, !site->taken);
		e.passing = find_passing(site);
		e.has_passed = &has_passed;
	}
	if (block_shortest_path(&e, idx, taken, site->idx))
		other = ends_after(&e, idx, !taken);
	bitmap_free(e.blocked);
	bitmap_free(e.passing);
	pr_debug2("guard: %s+%#llx, %s: the other edge ends in %#llx, the check in %#llx\n",
		  site->cfg->func->name,
		  (unsigned long long)(site->cfg->insns[idx].addr - site->cfg->func->start),
		  taken ? "taken" : "not taken", (unsigned long long)other,
		  (unsigned long long)failing);
	if ((has_passed || (other & LBR_GIVES_WATCHED)) && (other & ENDS_VARIABLE))
		return true;
	if (!(other & LBR_GIVES_WATCHED))
		other &= ~failing;
	return other & (ENDS_ZERO | ENDS_NUMBER);
}

/*
 * Given that @helper returned 0, or with @is_yes nonzero: did the conditional at @idx take that
 * edge, and did that matter to the result? With a @taken of -1: did the instruction at @idx run?
 */
enum lbr_certainty lbr_helper__needs(const struct lbr_text *text, struct lbr_cfg *helper,
				     bool is_yes, u32 idx, s8 taken)
{
	const u64 yes = ENDS_NUMBER | ENDS_ERRNO, answer = is_yes ? yes : ENDS_ZERO;
	enum lbr_certainty certainty = LBR_CERTAINLY_NOT;
	u8 *holds = calloc(helper->nr, 1);
	struct lbr_emu entry;
	struct exit_query e;

	if (!holds || !exit_query__init(&e, text, helper)) {
		free(holds);
		return LBR_CERTAINLY_NOT;
	}
	/* An edge that forces this result is a possible reason for it. */
	if (taken < 0 ||
	    (!(ends_after(&e, idx, taken) & ~answer) && (ends_after(&e, idx, !taken) & ~answer)))
		certainty = LBR_POSSIBLY;
	if (taken < 0)
		__set_bit(idx, e.blocked);
	else
		holds[idx] = taken ? LBR_HOLD_FALSE : LBR_HOLD_TRUE;
	e.query.holds = holds;
	lbr_emu__init(&entry);
	if (!(lbr_outcomes__from(helper, 0, &entry, &e.query) & (answer | ENDS_VARIABLE)))
		certainty = LBR_CERTAINLY;
	bitmap_free(e.blocked);
	free(holds);
	return certainty;
}

/* False only if the known values show that control cannot come to @idx and take that edge. */
static bool can_take(struct lbr_check_paths *p, u32 idx, s8 taken)
{
	struct lbr_cfg *cfg = p->site->cfg;

	if (!lbr_arg_replay__run_to(&p->replay, cfg, idx, &p->state))
		return p->replay.run.gave_up;
	return taken < 0 || (p->state.flags_marks & LBR_MARK_STALE) ||
	       lbr_flags__outcome(p->state.flags, lbr_cfg__condition(cfg, idx)) !=
		       (taken ? LBR_FALSE : LBR_TRUE);
}

/* Can the check fail, with the values that are known? */
bool lbr_check_paths__can_fail(struct lbr_check_paths *p)
{
	return can_take(p, p->site->idx, p->site->taken);
}

/*
 * Answers lbr_check_paths__took() from the verdict's path, or returns LBR_POSSIBLY. *@since gets
 * the oldest instruction from which the path is complete up to the check.
 */
static enum lbr_certainty took_on_path(const struct lbr_check_paths *p, u32 idx, s8 taken,
				       u32 *since)
{
	const struct lbr_step *check = p->steps ? &p->steps[p->step] : NULL;
	bool is_whole = check && check->certain && !check->gap;

	*since = p->site->idx;
	for (s32 i = p->step - 1; check && i >= 0 && p->steps[i].depth >= check->depth; i--) {
		const struct lbr_step *step = &p->steps[i];

		if (step->depth > check->depth)
			continue;
		if (step->cfg != p->site->cfg)
			break;
		if (step->certain && step->idx == idx)
			return taken < 0 || step->taken == taken ? LBR_CERTAINLY :
								   LBR_CERTAINLY_NOT;
		is_whole &= step->certain;
		if (is_whole)
			*since = step->idx;
		is_whole &= !step->gap;
	}
	return LBR_POSSIBLY;
}

/*
 * Did the conditional at @idx take that edge before the check? With a @taken of -1: did the
 * instruction run? If the path does not show it, it is certain when blocking it cuts the check off.
 */
enum lbr_certainty lbr_check_paths__took(struct lbr_check_paths *p, u32 idx, s8 taken)
{
	struct lbr_cfg *cfg = p->site->cfg;
	struct lbr_run *run = &p->replay.run;
	u32 since, next = taken < 0 ? idx : successor(cfg, idx, taken);
	enum lbr_certainty certainty = took_on_path(p, idx, taken, &since);

	if (certainty != LBR_POSSIBLY)
		return certainty;
	if (!lbr_cfg__reaches(cfg, next, since) || !can_take(p, idx, taken))
		return LBR_CERTAINLY_NOT;
	if (taken < 0 && lbr_cfg__dominates(cfg, idx, since))
		return LBR_CERTAINLY;
	if (!can_take(p, since, -1))
		return LBR_POSSIBLY;
	run->blocked = (struct lbr_blocked){ cfg, idx, taken };
	certainty = can_take(p, since, -1) ? LBR_POSSIBLY : LBR_CERTAINLY;
	run->blocked.cfg = NULL;
	return certainty;
}

/* The index among the stack parameters of the slot @offset(%rsp) at @idx; negative if none. */
s64 lbr_check_paths__stack_param(struct lbr_check_paths *p, u32 idx, s64 offset)
{
	const struct lbr_world *w = &p->replay.run.world;
	s64 above;

	if (!lbr_arg_replay__run_to(&p->replay, p->site->cfg, idx, &p->state) ||
	    !lbr_word__has(p->state.regs[LBR_REG_STACK], sizeof(u64)))
		return -1;
	above = p->state.regs[LBR_REG_STACK].num + offset - w->frames[w->nr_frames - 1];
	return above / (s64)sizeof(u64) - 1;
}
