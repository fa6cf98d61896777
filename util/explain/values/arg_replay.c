// SPDX-License-Identifier: GPL-2.0
/*
 * The calls in progress at a check come from the call chain of the snapshot that saw it, and the
 * innermost ones from its path. Tail jumps are in neither, so between a call and the next function,
 * every sequence of tail jumps is tried.
 */
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/arch/x86/layout.h"
#include "lbrsnap/util/code/patterns.h"
#include "arg_replay.h"
#include "util/debug.h"

#define MAX_TAIL_JUMPS 3

struct caller_list {
	struct lbr_call_site	calls[LBR_MAX_FRAMES];	/* innermost first */
	int			nr;
};

static bool add_call(struct caller_list *list, struct lbr_cfg *cfg, u32 idx)
{
	if (!cfg || idx >= cfg->nr || cfg->insns[idx].flow != LBR_FLOW_CALL ||
	    list->nr == LBR_MAX_FRAMES)
		return false;
	list->calls[list->nr].cfg = cfg;
	list->calls[list->nr++].idx = idx;
	return true;
}

/*
 * Adds the call that made the frame at @depth around @step. It is the last shallower step before
 * @step; or, if the path starts inside that frame, the instruction before the one returned to.
 */
static bool add_caller(struct caller_list *list, const struct lbr_path *path, s32 step, int depth)
{
	const struct lbr_step *steps = path->steps.at;

	for (s32 i = step; i--;) {
		if (steps[i].depth < depth)
			return steps[i].depth == depth - 1 && steps[i].certain &&
			       add_call(list, steps[i].cfg, steps[i].idx);
	}
	for (size_t i = step; i < path->steps.nr; i++) {
		if (steps[i].depth < depth)
			return steps[i].depth == depth - 1 && steps[i].certain && !steps[i].gap &&
			       add_call(list, steps[i].cfg, steps[i].idx - 1);
	}
	return false;
}

/*
 * Adds the calls in the call chain of the evidence. With @to_delivery, stop at the frames that the
 * delivery's chain shares, and fail unless that is all of the delivery's chain.
 */
static bool add_chain(struct caller_list *list, const struct lbr_case *c, struct lbr_cfg *outermost,
		      bool to_delivery)
{
	const struct lbr_text *text = &c->lines->recording->text;
	const struct lbr_snapshot *snap = c->evidence;
	u32 first = 0, end = snap->nr_chain, theirs = to_delivery ? c->delivery->nr_chain : 0;

	while (end && theirs && snap->chain[end - 1] == c->delivery->chain[theirs - 1]) {
		end--;
		theirs--;
	}
	if (theirs)
		return false;
	/* Unless it ends at a function's exit, the path has covered the innermost frames. */
	if (snap->target->hook != LBR_HOOK_EXIT) {
		while (first < end && !lbr_cfg__part(outermost, snap->chain[first] - 1))
			first++;
		if (first++ == end)
			return false;
	}
	for (u32 i = first; i < end; i++) {
		struct lbr_cfg *cfg = lbr_cfg__get(text, lbr_text__owner(text, snap->chain[i] - 1));

		/* The replay starts at the system call's handler, so stop at the dispatcher. */
		if (cfg && !strcmp(cfg->func->name, LBR_DISPATCHER))
			break;
		if (!cfg || !add_call(list, cfg, lbr_cfg__call_before(cfg, snap->chain[i])))
			return false;
	}
	return true;
}

static bool find_callers(struct caller_list *list, const struct lbr_case *c,
			 const struct lbr_check *check, bool to_delivery)
{
	const struct lbr_path *path = &c->verdict->path;

	list->nr = 0;
	for (int depth = check->step < 0 ? 0 : path->steps.at[check->step].depth; depth; depth--) {
		if (!add_caller(list, path, check->step, depth))
			return false;
	}
	return add_chain(list, c,
			 list->nr ? list->calls[list->nr - 1].cfg : check->place.site.cfg,
			 to_delivery);
}

/* A search for the paths from a call to the entry of @wanted. */
struct entry_search {
	struct lbr_arg_replay	*replay;
	struct lbr_cfg		*wanted;
	struct lbr_known	*state;		/* what they agree on; NULL until one is found */
	bool			has_failed;
};

static void merge_entry_state(struct entry_search *s, const struct lbr_known *m)
{
	if (s->state) {
		lbr_known__merge(s->state, m);
		return;
	}
	s->state = memdup(m, sizeof(*m));
	s->has_failed |= !s->state;
}

static struct lbr_cfg *cfg_at(const struct entry_search *s, u64 target)
{
	const struct lbr_text *text = s->replay->run.text;

	return lbr_cfg__get(text, lbr_text__callee(text, target));
}

static void enter_at(struct entry_search *s, u64 target, const struct lbr_known *m, int jumps_left);

static void follow_tail_jumps(struct entry_search *s, struct lbr_cfg *cfg,
			      const struct lbr_known *m, int jumps_left)
{
	struct lbr_known *there = jumps_left ? malloc(sizeof(*there)) : NULL;

	s->has_failed |= jumps_left && !there;
	for (u32 idx = 0; there && idx < cfg->nr; idx++) {
		if (cfg->insns[idx].flow != LBR_FLOW_TAIL)
			continue;
		lbr_known__assign(there, m);
		if (lbr_run__to(&s->replay->run, cfg, idx, there))
			enter_at(s, cfg->insns[idx].target, there, jumps_left - 1);
	}
	free(there);
}

static int is_wanted(u64 target, void *search)
{
	const struct entry_search *s = search;

	return target == s->wanted->func->start;
}

/*
 * An indirect call went to s->wanted itself, or to a wrapper that changed the arguments and jumped
 * there. Merge the states of all those cases.
 */
static void enter_indirectly(struct entry_search *s, const struct lbr_known *m, int jumps_left)
{
	const struct lbr_text *text = s->replay->run.text;

	s->replay->is_indirect = true;
	merge_entry_state(s, m);
	lbr_text__for_each(text, func) {
		struct lbr_cfg *cfg;

		if (!func->bytes || func == s->wanted->func || lbr_func__is_cold(func) ||
		    !lbr_func__visit_targets(func, is_wanted, s))
			continue;
		cfg = lbr_cfg__get(text, func);
		if (cfg)
			follow_tail_jumps(s, cfg, m, min(jumps_left, 1));
	}
}

/* Control has gone to @target, which is 0 if it is not known. */
static void enter_at(struct entry_search *s, u64 target, const struct lbr_known *m, int jumps_left)
{
	struct lbr_cfg *cfg = target ? cfg_at(s, target) : NULL;

	if (!target)
		enter_indirectly(s, m, jumps_left);
	else if (cfg == s->wanted)
		merge_entry_state(s, m);
	else if (cfg)
		follow_tail_jumps(s, cfg, m, jumps_left);
}

static bool enter(struct lbr_arg_replay *replay, u64 target, struct lbr_cfg *wanted)
{
	struct entry_search s = { .replay = replay, .wanted = wanted };
	bool entered;

	if (!lbr_run__enter(&replay->run, &replay->state))
		return false;
	enter_at(&s, target, &replay->state, MAX_TAIL_JUMPS);
	entered = s.state && !s.has_failed && !lbr_run__is_over_budget(&replay->run);
	if (entered)
		lbr_known__assign(&replay->state, s.state);
	pr_debug2("replay: %s %s\n", entered ? "entered" : "cannot enter", wanted->func->name);
	free(s.state);
	return entered;
}

/* A system call's handler takes a struct pt_regs, so build one on the emulated stack. */
static void pass_syscall_args(struct lbr_arg_replay *replay, const struct lbr_piece *args)
{
	struct lbr_known *m = &replay->state;
	struct lbr_word *top = &m->regs[LBR_REG_STACK];

	*top = lbr_word__add(*top, -LBR_PT_REGS_SIZE * sizeof(u64));
	for (size_t i = 0; i < min_t(size_t, args->size / sizeof(u64), LBR_NR_ARG_REGS); i++) {
		u64 offset = lbr_x86__pt_regs_word(lbr_x86__syscall_reg(i)) * sizeof(u64);

		lbr_known__store(m, &replay->run.world, lbr_word__add(*top, offset),
				 lbr_word__of(args->data[i], 0), sizeof(u64));
	}
	m->regs[lbr_x86__arg_reg(0)] = *top;
	replay->run.world.memory_marks = LBR_MARK_MEMORY;
}

/*
 * With more than six words, some went on the stack, perhaps a struct that did not fit in the last
 * register. So only the first five are certain.
 */
static void pass_args(struct lbr_arg_replay *replay, const struct lbr_piece *args)
{
	size_t nr = args->size / sizeof(u64);

	if (nr > LBR_NR_ARG_REGS)
		nr = LBR_NR_ARG_REGS - 1;
	for (size_t i = 0; i < nr; i++)
		replay->state.regs[lbr_x86__arg_reg(i)] = lbr_word__of(args->data[i], 0);
	replay->run.world.memory_marks = LBR_MARK_MEMORY | LBR_MARK_STALE;
}

static void init(struct lbr_arg_replay *replay, const struct lbr_text *text)
{
	struct lbr_word *top = &replay->state.regs[LBR_REG_STACK];

	memset(replay, 0, sizeof(*replay));
	replay->run.text = text;
	lbr_known__init(&replay->state);
	/* This leaves room for arguments on the stack. */
	*top = lbr_word__add(*top, -LBR_NR_REGS * sizeof(u64));
}

/* Names the argument registers, so that fields.c can tell what is a copy of a parameter. */
static void name_parameters(struct lbr_arg_replay *replay)
{
	struct lbr_known *m = &replay->state;

	replay->run.world.nr_names = 0;
	for (u32 i = 0; i < m->nr_words; i++)
		m->stack[i].name = 0;
	for (int reg = 0; reg < LBR_NR_REGS; reg++)
		m->regs[reg].name = 0;
	for (int i = 0; i < LBR_NR_ARG_REGS; i++) {
		enum lbr_reg reg = lbr_x86__arg_reg(i);

		m->regs[reg].name =
			lbr_world__name(&replay->run.world, (struct lbr_name){ .reg = reg });
	}
}

/* Starts a replay at a function's entry, with no known values. */
void lbr_arg_replay__blank(struct lbr_arg_replay *replay, const struct lbr_text *text)
{
	init(replay, text);
	lbr_run__enter(&replay->run, &replay->state);
	name_parameters(replay);
}

static bool start(struct lbr_arg_replay *replay, const struct lbr_case *c,
		  const struct lbr_check *check, const struct lbr_snapshot *snap)
{
	const struct lbr_piece *regs = lbr_saved__find(snap, LBR_PIECE_SYSCALL_ARGS);
	const struct lbr_piece *args = lbr_saved__find(snap, LBR_PIECE_ARGS);
	u64 target = snap->target->addr;
	struct caller_list list;

	if ((!regs && !args) || snap->target->channel != LBR_CHANNEL_RETURN ||
	    !find_callers(&list, c, check, true))
		return false;
	init(replay, &c->lines->recording->text);
	replay->run.world.snap = snap;
	replay->run.world.memory = LBR_PIECE_MEMORY;
	if (regs)
		pass_syscall_args(replay, regs);
	else
		pass_args(replay, args);

	for (int i = list.nr; i--;) {
		struct lbr_cfg *cfg = list.calls[i].cfg;

		if (!enter(replay, target, cfg) ||
		    !lbr_run__to(&replay->run, cfg, list.calls[i].idx, &replay->state))
			return false;
		target = cfg->insns[list.calls[i].idx].target;
	}
	if (!enter(replay, target, check->place.site.cfg))
		return false;
	name_parameters(replay);
	return true;
}

/*
 * Replays the arguments of @snap up to the entry of the function of @check. False if it has no
 * arguments, or they cannot be followed that far.
 */
bool lbr_arg_replay__start(struct lbr_arg_replay *replay, const struct lbr_case *c,
			   const struct lbr_check *check, const struct lbr_snapshot *snap)
{
	struct lbr_replay_cache *last = c->replays;

	if (!last)
		return start(replay, c, check, snap);
	if (last->cfg != check->place.site.cfg || last->step != check->step) {
		last->cfg = check->place.site.cfg;
		last->step = check->step;
		last->has_started = start(&last->replay, c, check, snap);
	}
	if (last->has_started)
		*replay = last->replay;
	return last->has_started;
}

/* @m gets the state before the instruction @idx of the function that was entered. */
bool lbr_arg_replay__run_to(struct lbr_arg_replay *replay, struct lbr_cfg *cfg, u32 idx,
			    struct lbr_known *m)
{
	lbr_known__assign(m, &replay->state);
	replay->run.nr_steps = 0;
	return lbr_run__to(&replay->run, cfg, idx, m);
}

/* The tail jump from the function at @target to @wanted. It has no cfg unless there is just one. */
static struct lbr_call_site find_tail_jump(const struct lbr_text *text, u64 target,
					   const struct lbr_cfg *wanted)
{
	struct lbr_cfg *cfg = target ? lbr_cfg__get(text, lbr_text__callee(text, target)) : NULL;
	struct lbr_call_site found = {};

	for (u32 idx = 0; cfg && idx < cfg->nr; idx++) {
		if (cfg->insns[idx].flow != LBR_FLOW_TAIL ||
		    cfg->insns[idx].target != wanted->func->start)
			continue;
		if (found.cfg)
			return (struct lbr_call_site){};
		found = (struct lbr_call_site){ cfg, idx };
	}
	return found;
}

/* Lists the direct calls and tail jumps that led to @check, innermost first; no cfg ends it. */
void lbr_check__callers(const struct lbr_check *check, const struct lbr_case *c,
			struct lbr_call_site callers[LBR_MAX_CALLERS + 1])
{
	const struct lbr_cfg *wanted = check->place.site.cfg;
	struct caller_list list;
	int nr = 0;

	/* Even if this fails, the calls that it has found so far are right. */
	find_callers(&list, c, check, false);
	for (int i = 0; i < list.nr && nr + 2 <= LBR_MAX_CALLERS; i++) {
		u64 target = list.calls[i].cfg->insns[list.calls[i].idx].target;

		if (target != wanted->func->start) {
			callers[nr] = find_tail_jump(&c->lines->recording->text, target, wanted);
			if (!callers[nr].cfg)
				break;
			nr++;
		}
		callers[nr++] = list.calls[i];
		wanted = list.calls[i].cfg;
	}
	callers[nr].cfg = NULL;
}

/*
 * The low 32 bits of an argument of the call at @call, which precedes @check; or -1 if unknown. It
 * is mostly a constant. Otherwise try the function's code alone, and then a replay of @snap.
 */
s64 lbr_check__argument(const struct lbr_check *check, const struct lbr_case *c,
			const struct lbr_snapshot *snap, struct lbr_cfg *cfg, u32 call,
			int argument)
{
	const struct lbr_operand reg = {
		.kind = LBR_OPERAND_REG, .reg = lbr_x86__arg_reg(argument),
	};
	u32 writer = lbr_cfg__writer(cfg, call, &reg);
	struct lbr_arg_replay *replay;
	struct lbr_known *m;
	s64 number = -1;

	if (writer != LBR_NO_INSN && lbr_op__moves_constant(lbr_cfg__op(cfg, writer)))
		return (u32)lbr_cfg__op(cfg, writer)->src.num;
	replay = malloc(sizeof(*replay));
	m = malloc(sizeof(*m));
	for (int replays = 0; replay && m && number < 0 && replays < 2; replays++) {
		if (!replays)
			lbr_arg_replay__blank(replay, &c->lines->recording->text);
		else if (cfg != check->place.site.cfg ||
			 !lbr_arg_replay__start(replay, c, check, snap) || replay->is_indirect)
			break;
		if (lbr_arg_replay__run_to(replay, cfg, call, m) &&
		    lbr_word__has(m->regs[reg.reg], sizeof(u32)))
			number = (u32)m->regs[reg.reg].num;
	}
	free(replay);
	free(m);
	return number;
}
