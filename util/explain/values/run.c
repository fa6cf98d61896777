// SPDX-License-Identifier: GPL-2.0
/*
 * A branch stack holds only the last few branches, and the path from the arguments to a check is
 * longer than that. So all paths are run. A conditional jump with known flags takes one successor,
 * any other takes both, and where paths meet only the values that they agree on are kept. What is
 * left at the goal holds whichever path the call took.
 *
 * A callee matters only if it is given a pointer into the stack. It is then run too; or, if its
 * code was not saved, assumed to change whatever it can reach.
 */
#include <linux/bitmap.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/array.h"
#include "run.h"
#include "util/debug.h"

/* Past FOLLOW_STEPS, callees are no longer entered. Past MAX_STEPS, the run gives up. */
#define FOLLOW_STEPS	40000
#define MAX_STEPS	100000
#define MAX_DEPTH	5
/* Each state that is kept takes 8 KiB. */
#define MAX_STATES	2048

/* To allocate one takes longer than to fill it, so the runs of callees use them again. */
struct lbr_run_state {
	struct lbr_run_state	*next;
	struct lbr_known	known;
};

struct dataflow {
	struct lbr_run		*run;
	struct lbr_cfg		*cfg;
	u32			goal;		/* or LBR_NO_INSN, for the function's return */
	struct lbr_known	**states;	/* before each instruction where paths meet */
	struct lbr_known	*result;
	struct lbr_run_state	*taken;		/* a list of the memory of those two */
	unsigned long		*pending;	/* by instruction */
	unsigned long		*leads_to_goal;	/* by instruction; NULL if all may */
	u32			nr_states;
	bool			has_failed;
};

/* If the run is over budget, a goal that it did not reach may be reachable all the same. */
bool lbr_run__is_over_budget(const struct lbr_run *run)
{
	return run->nr_steps > MAX_STEPS;
}

/* Push a return address. False if calls nest too deep. */
bool lbr_run__enter(struct lbr_run *run, struct lbr_known *m)
{
	struct lbr_world *w = &run->world;

	lbr_known__push(m, w, lbr_word__unknown(0));
	m->nr_pushed = 0;
	if (w->nr_frames == LBR_MAX_FRAMES || !lbr_word__has(m->regs[LBR_REG_STACK], sizeof(u64)) ||
	    m->regs[LBR_REG_STACK].num < LBR_STACK_START ||
	    m->regs[LBR_REG_STACK].num >= LBR_STACK_END)
		return false;
	w->frames[w->nr_frames++] = m->regs[LBR_REG_STACK].num;
	return true;
}

/* A copy of @m, which is added to @list. NULL without memory. */
static struct lbr_known *copy_state(struct lbr_run *run, struct lbr_run_state **list,
				    const struct lbr_known *m)
{
	struct lbr_run_state *state = run->spare;

	if (state)
		run->spare = state->next;
	else
		state = malloc(sizeof(*state));
	if (!state)
		return NULL;
	state->next = *list;
	*list = state;
	lbr_known__assign(&state->known, m);
	return &state->known;
}

static void put_states(struct lbr_run *run, struct lbr_run_state *list)
{
	for (struct lbr_run_state *next; list; list = next) {
		next = list->next;
		list->next = run->spare;
		run->spare = list;
	}
}

static void free_spare_states(struct lbr_run *run)
{
	for (struct lbr_run_state *next; run->spare; run->spare = next) {
		next = run->spare->next;
		free(run->spare);
	}
}

static void end_call(struct lbr_known *m, struct lbr_word result)
{
	for (int reg = 0; reg < LBR_NR_REGS; reg++) {
		if (LBR_CALLER_SAVED & 1 << reg)
			m->regs[reg] = lbr_word__unknown(0);
	}
	m->regs[LBR_REG_RESULT] = result;
	m->flags.known = 0;
	m->nr_pushed = 0;
}

static bool only_reads(const char *name)
{
	static const char *const names[] = {
		"__check_object_size", "_copy_to_user", "check_zeroed_user", "memchr_inv", "memcmp",
		"strcmp", "strncmp", "strlen", "strnlen", "bcmp",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (*name == *names[i] && !strcmp(name, names[i]))
			return true;
	}
	return false;
}

/* The "memcpy" of "__pi_memcpy" or "__memcpy". */
static const char *plain_name(const char *name)
{
	name += strstarts(name, "__pi") ? strlen("__pi") : 0;
	while (*name == '_')
		name++;
	return name;
}

/* Models copy_from_user(), memcpy() and the like, which are assembly or loops. False for others. */
static bool run_known_function(struct lbr_run *run, const char *name, struct lbr_known *m)
{
	struct lbr_word *regs = m->regs, first = regs[LBR_REG_ARG1], value;
	int size = lbr_x86__get_user_size(name);
	struct lbr_world *w = &run->world;
	const char *plain = plain_name(name);
	bool copied;

	if (size) {
		value = lbr_known__load(m, w, regs[LBR_REG_RESULT], 0, size);
		value.known |= ~lbr_bytes(size);
		regs[LBR_REG_GOT_FROM_USER] = value;
		regs[LBR_REG_RESULT] =
			lbr_word__has(value, size) ? lbr_word__of(0, 0) : lbr_word__unknown(0);
		m->flags.known = 0;
	} else if (lbr_x86__is_user_copier(name)) {
		copied = lbr_known__copy(m, w, first, regs[LBR_REG_ARG2],
					 regs[LBR_REG_LEFT_TO_COPY]);
		regs[LBR_REG_LEFT_TO_COPY] = copied ? lbr_word__of(0, 0) : lbr_word__unknown(0);
		regs[LBR_REG_RESULT] = lbr_word__unknown(0);
		regs[LBR_REG_ARG1] = lbr_word__unknown(0);
		regs[LBR_REG_ARG2] = lbr_word__unknown(0);
		m->flags.known = 0;
	} else if (!strcmp(plain, "copy_from_user")) {
		copied = lbr_known__copy(m, w, first, regs[LBR_REG_ARG2], regs[LBR_REG_ARG3]);
		end_call(m, copied ? lbr_word__of(0, 0) : lbr_word__unknown(0));
	} else if (!strcmp(plain, "memcpy")) {
		lbr_known__copy(m, w, first, regs[LBR_REG_ARG2], regs[LBR_REG_ARG3]);
		end_call(m, first);
	} else if (!strcmp(plain, "memset")) {
		lbr_known__fill(m, w, first, regs[LBR_REG_ARG2], regs[LBR_REG_ARG3]);
		end_call(m, first);
	} else if (only_reads(name)) {
		end_call(m, lbr_word__unknown(0));
	} else {
		return false;
	}
	return true;
}

/* Argument @index, counting on into those that were pushed. */
static struct lbr_word argument(struct lbr_run *run, const struct lbr_known *m, int index)
{
	if (index < LBR_NR_ARG_REGS)
		return m->regs[lbr_x86__arg_reg(index)];
	return lbr_known__load(m, &run->world, m->regs[LBR_REG_STACK],
			       (index - LBR_NR_ARG_REGS) * sizeof(u64), sizeof(u64));
}

static bool follow_call(struct lbr_run *run, struct lbr_func *callee, struct lbr_known *m)
{
	struct lbr_cfg *cfg = lbr_cfg__get(run->text, callee);
	int nr_frames = run->world.nr_frames;
	struct lbr_run_state *taken = NULL;
	struct lbr_known *inner;
	bool returned;

	if (!cfg || run->depth == MAX_DEPTH || run->nr_steps > FOLLOW_STEPS)
		return false;
	inner = copy_state(run, &taken, m);
	run->depth++;
	returned = inner && lbr_run__enter(run, inner) && lbr_run__to(run, cfg, LBR_NO_INSN, inner);
	run->depth--;
	run->world.nr_frames = nr_frames;
	if (returned) {
		lbr_known__take_stack(m, inner);
		end_call(m, inner->regs[LBR_REG_RESULT]);
	}
	put_states(run, taken);
	return returned;
}

static void run_call(struct lbr_run *run, const struct lbr_insn *insn, struct lbr_known *m)
{
	struct lbr_func *callee = insn->target ? lbr_text__callee(run->text, insn->target) : NULL;
	int nr_args = LBR_NR_ARG_REGS + m->nr_pushed;
	u8 marks = 0;

	if (insn->hook || (callee && run_known_function(run, callee->name, m)))
		return;
	for (int i = 0; i < nr_args; i++)
		marks |= argument(run, m, i).marks;
	if ((marks & LBR_MARK_STACK) && callee && follow_call(run, callee, m))
		return;
	if (marks & LBR_MARK_STACK) {
		pr_debug3("replay: %s may change the stack\n", callee ? callee->name : "a callee");
		for (int i = 0; i < nr_args; i++)
			lbr_known__expose(m, &run->world, argument(run, m, i));
	}
	lbr_known__clobber(m);
	end_call(m, lbr_word__unknown(0));
}

/* True if @to has changed. */
static bool join(struct dataflow *f, struct lbr_known **to, const struct lbr_known *m)
{
	if (*to)
		return lbr_known__merge(*to, m);
	*to = f->nr_states++ < MAX_STATES ? copy_state(f->run, &f->taken, m) : NULL;
	f->has_failed |= !*to;
	return *to;
}

/* Most of a large function comes after the goal, and need not be run. */
static bool is_useless(const struct dataflow *f, u32 idx)
{
	return f->leads_to_goal && !test_bit(idx, f->leads_to_goal);
}

static void go_to(struct dataflow *f, u32 idx, const struct lbr_known *m)
{
	if (idx != LBR_NO_INSN && !is_useless(f, idx) && join(f, &f->states[idx], m))
		__set_bit(idx, f->pending);
}

/* Returns the next instruction of this path, or LBR_NO_INSN. Other successors are queued. */
static u32 run_instruction(struct dataflow *f, u32 idx, struct lbr_known *m)
{
	const struct lbr_insn *insn = &f->cfg->insns[idx];
	const struct lbr_blocked *blocked = &f->run->blocked;
	bool is_blocked = blocked->cfg == f->cfg && blocked->idx == idx;
	enum lbr_outcome jumps = LBR_UNKNOWN;

	if (is_blocked && blocked->taken < 0)
		return LBR_NO_INSN;
	switch (insn->flow) {
	case LBR_FLOW_NEXT:
		lbr_known__step(m, &f->run->world, lbr_cfg__machine_insn(f->cfg, idx));
		break;
	case LBR_FLOW_CALL:
		run_call(f->run, insn, m);
		break;
	case LBR_FLOW_JCC:
		if (!(m->flags_marks & LBR_MARK_STALE))
			jumps = lbr_flags__outcome(m->flags, lbr_cfg__condition(f->cfg, idx));
		if (jumps != LBR_FALSE && !(is_blocked && blocked->taken))
			go_to(f, insn->jump, m);
		if (jumps == LBR_TRUE || (is_blocked && !blocked->taken))
			return LBR_NO_INSN;
		break;
	case LBR_FLOW_JMP:
		return insn->jump;
	case LBR_FLOW_TABLE:
		lbr_cfg__for_each_edge(f->cfg, idx, edge)
			go_to(f, edge.to, m);
		return LBR_NO_INSN;
	case LBR_FLOW_TAIL:
	case LBR_FLOW_RET:
		if (f->goal != LBR_NO_INSN)
			return LBR_NO_INSN;
		if (insn->flow == LBR_FLOW_TAIL)
			run_call(f->run, insn, m);
		join(f, &f->result, m);
		return LBR_NO_INSN;
	default:
		break;
	}
	return lbr_cfg__next(f->cfg, idx);
}

/* Runs from @idx until the path ends, or meets another. */
static void run_block(struct dataflow *f, u32 idx, struct lbr_known *m)
{
	do {
		f->has_failed |= ++f->run->nr_steps > MAX_STEPS;
		if (idx == f->goal)
			join(f, &f->result, m);
		idx = run_instruction(f, idx, m);
	} while (idx != LBR_NO_INSN && !f->has_failed && !is_useless(f, idx) &&
		 f->cfg->insns[idx].first_jumper == LBR_NO_INSN &&
		 !lbr_cfg__may_be_case(f->cfg, idx));
	go_to(f, idx, m);
}

static void run_to_fixpoint(struct dataflow *f, struct lbr_known *m)
{
	u32 idx = 0, nr = f->cfg->nr;

	go_to(f, 0, m);
	while (!f->has_failed) {
		idx = find_next_bit(f->pending, nr, idx);
		if (idx >= nr)
			idx = find_first_bit(f->pending, nr);
		if (idx >= nr)
			break;
		__clear_bit(idx, f->pending);
		lbr_known__assign(m, f->states[idx]);
		run_block(f, idx++, m);
	}
}

/*
 * Advances @m from the state at the function's entry to the state before @goal; or, with
 * LBR_NO_INSN, to the state at its return. False if @goal cannot be reached, or the run gave up; @m
 * is then undefined.
 */
bool lbr_run__to(struct lbr_run *run, struct lbr_cfg *cfg, u32 goal, struct lbr_known *m)
{
	struct dataflow f = {
		.run = run, .cfg = cfg, .goal = goal,
		.states = calloc(cfg->nr, sizeof(*f.states)),
		.pending = bitmap_zalloc(cfg->nr),
		.leads_to_goal = goal == LBR_NO_INSN ? NULL : lbr_cfg__reach_back(cfg, goal),
	};
	bool reached;

	if (f.states && f.pending && cfg->nr)
		run_to_fixpoint(&f, m);
	else
		f.has_failed = true;
	run->gave_up = f.has_failed;
	reached = f.result && !f.has_failed;
	if (reached)
		lbr_known__assign(m, f.result);
	put_states(run, f.taken);
	if (!run->depth)
		free_spare_states(run);
	free(f.states);
	bitmap_free(f.pending);
	bitmap_free(f.leads_to_goal);
	return reached;
}
