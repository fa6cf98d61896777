// SPDX-License-Identifier: GPL-2.0
/*
 * Runs the steps of a path through the emulator, with a frame for each call.
 *
 * A gap is where the branch stack begins in the middle of a function, so that what ran before is
 * not known. An opaque call is one into code that the path cannot follow: through a pointer, or to
 * a function whose text was not saved.
 */
#include <linux/kernel.h>
#include "replay.h"

/* A value from before the gap at step n has the def GAP_DEF - n. */
#define GAP_DEF	(-64)
/* More than the bases that a constant propagation uses in one function. */
#define GAP_BASES	(1 << 17)

/* Most states are asked for near a path's end, so a run is saved this many steps before it. */
#define RESUME_DISTANCE	96

struct replay_frame {
	struct lbr_value saved[LBR_NR_REGS];
	s64 exposed;			/* of the emulator, at its call */
	s32 first, call;
	struct lbr_value error;		/* that a function behind its opaque call returned */
};

struct replay_run {
	struct lbr_replay *r;
	struct lbr_emu *m;
	struct replay_frame frames[LBR_MAX_PATH_DEPTH + 1];
	int depth;
};

struct lbr_replay_checkpoint {
	s32 step;
	int depth;
	struct lbr_emu m;
	struct replay_frame frames[];
};

bool lbr_replay__is_before_gap(s32 def)
{
	return def <= GAP_DEF;
}

/* The step that made a value; for one from before a gap, the step after that gap. */
s32 lbr_replay__step_of(s32 def)
{
	if (def >= 0)
		return def;
	return lbr_replay__is_before_gap(def) ? GAP_DEF - def : 0;
}

/* Bases only need to differ from each other and from those of other frames. */
static s32 older_base(s32 base, int depth)
{
	return GAP_DEF - (depth + 2) * GAP_BASES + base;
}

/* Reset the state to the constants that hold on every path to step @i, such as a preset error. */
static void cross_gap(struct replay_run *p, s32 i)
{
	const struct lbr_step *step = &p->r->path->steps.at[i];
	const struct lbr_constprop *prop = lbr_constprops__get(p->r->props, step->cfg);
	struct lbr_emu *m = p->m;

	if (!prop || !lbr_constprop__state(prop, step->idx, m))
		lbr_emu__init(m);
	for (int reg = 0; reg < LBR_NR_REGS; reg++) {
		m->regs[reg].def = GAP_DEF - i;
		m->regs[reg].base = older_base(m->regs[reg].base, step->depth);
	}
	for (struct lbr_slot *slot = m->slots; slot < m->slots + LBR_NR_SLOTS; slot++) {
		slot->value.def = GAP_DEF - i;
		slot->value.base = older_base(slot->value.base, step->depth);
		slot->base = older_base(slot->base, step->depth);
	}
	m->flags_def = GAP_DEF - i;
}

static void opaque_call(struct replay_run *p, s32 i)
{
	lbr_emu__call(p->m, i);
	if (i == p->r->failing_call)
		p->m->regs[LBR_REG_RESULT] = lbr_value__constant(p->r->retval, i);
}

/*
 * A function that ran under an opaque call has returned. Assume that the opaque callee passes its
 * result on, unless that is a constant other than the error.
 */
static void return_to_unseen(struct replay_run *p, struct replay_frame *caller)
{
	struct lbr_value rax = p->m->regs[LBR_REG_RESULT];

	opaque_call(p, caller->call);
	if (lbr_value__is(&rax, p->r->retval, p->r->size)) {
		caller->error = rax;
	} else if (caller->error.known) {
		p->r->loose = true;
		rax = caller->error;
	} else if (rax.known) {
		return;
	}
	if (caller->call != p->r->failing_call)
		p->m->regs[LBR_REG_RESULT] = rax;
}

static void leave_frame(struct replay_run *p)
{
	struct replay_frame *caller;

	p->r->log[p->frames[p->depth].first].result = p->m->regs[LBR_REG_RESULT];
	if (--p->depth < 0)
		return;
	caller = &p->frames[p->depth];
	if (p->r->path->steps.at[caller->call].opaque)
		return_to_unseen(p, caller);
	for (int reg = 0; reg < LBR_NR_REGS; reg++) {
		if (LBR_CALLEE_SAVED & 1 << reg)
			p->m->regs[reg] = caller->saved[reg];
	}
	lbr_emu__unseal(p->m, p->depth + 1, caller->exposed);
}

static void change_frames(struct replay_run *p, s32 i)
{
	const struct lbr_step *step = &p->r->path->steps.at[i];

	while (p->depth > step->depth - step->guessed)
		leave_frame(p);
	if (p->depth < step->depth) {
		p->r->log[i].call = p->depth < 0 ? LBR_NO_STEP : p->frames[p->depth].call;
		p->frames[++p->depth].first = i;
		p->m->regs[LBR_REG_STACK].num -= 8;
		lbr_emu__seal(p->m, p->depth);
	}
	p->r->log[i].frame = p->frames[p->depth].first;
	p->r->log[p->r->log[i].frame].last = i;
}

static enum lbr_outcome forced_outcome(const struct lbr_replay *r, s32 i)
{
	for (int n = 0; n < r->nr_forced; n++) {
		if (r->forced[n].step == i)
			return r->forced[n].outcome;
	}
	return LBR_UNKNOWN;
}

static void run_step(struct replay_run *p, s32 i)
{
	const struct lbr_step *step = &p->r->path->steps.at[i];
	const struct lbr_op *op = lbr_cfg__op(step->cfg, step->idx);
	enum lbr_outcome natural = lbr_emu__test(p->m, op->cc),
			 actual = forced_outcome(p->r, i);
	u8 flow = lbr_step__insn(step)->flow;
	struct lbr_logged *log = &p->r->log[i];
	const struct lbr_value *regs = p->m->regs;

	log->from_stack = lbr_op__restores(op) ||
			  (op->src.kind == LBR_OPERAND_MEM && op->src.reg != LBR_NO_REG &&
			   regs[op->src.reg].base == regs[LBR_REG_STACK].base);
	lbr_emu__run(p->m, op, i, actual, &log->in);
	if (flow == LBR_FLOW_JCC)
		actual = step->taken ? LBR_TRUE : LBR_FALSE;
	p->r->contradictions += natural != LBR_UNKNOWN && actual != LBR_UNKNOWN &&
				natural != actual;

	if (flow == LBR_FLOW_CALL || flow == LBR_FLOW_TAIL) {
		struct replay_frame *frame = &p->frames[p->depth];

		memcpy(frame->saved, regs, sizeof(frame->saved));
		frame->exposed = p->m->exposed;
		frame->call = i;
		frame->error.known = 0;
		if (step->opaque)
			opaque_call(p, i);
	}
}

/* Without memory there is no checkpoint, and states are only slower to find. */
static void save_checkpoint(const struct replay_run *p, s32 step)
{
	size_t size = (p->depth + 1) * sizeof(*p->frames);
	struct lbr_replay_checkpoint *saved = malloc(sizeof(*saved) + size);

	free(p->r->checkpoint);
	p->r->checkpoint = saved;
	if (!saved)
		return;
	saved->step = step;
	saved->depth = p->depth;
	saved->m = *p->m;
	memcpy(saved->frames, p->frames, size);
}

/* Set up a run from the checkpoint, if there is one by the step @end. Returns the first step. */
static s32 begin(struct replay_run *p, s32 end)
{
	const struct lbr_replay_checkpoint *saved = p->r->checkpoint;

	if (!saved || saved->step > end) {
		p->depth = -1;
		lbr_emu__init(p->m);
		return 0;
	}
	p->depth = saved->depth;
	*p->m = saved->m;
	memcpy(p->frames, saved->frames, (p->depth + 1) * sizeof(*p->frames));
	return saved->step;
}

/* Run up to, but not including, the step @end. With LBR_NO_STEP, run the whole path. */
static void play(struct replay_run *p, s32 end)
{
	s32 nr = p->r->path->steps.nr, save_at = (end == LBR_NO_STEP ? nr : end) - RESUME_DISTANCE;

	for (s32 i = begin(p, end); i < nr; i++) {
		if (i == save_at)
			save_checkpoint(p, i);
		change_frames(p, i);
		if (p->r->path->steps.at[i].gap)
			cross_gap(p, i);
		if (i == end)
			return;
		run_step(p, i);
	}
	while (p->depth >= 0)
		leave_frame(p);
}

/* @size is how many bytes of @retval count. Returns 0 or -ENOMEM. */
int lbr_replay__init(struct lbr_replay *replay, const struct lbr_path *path,
		     struct lbr_constprops *props, u64 retval, u8 size)
{
	*replay = (struct lbr_replay){
		.path = path, .props = props, .retval = retval, .size = size,
		.failing_call = LBR_NO_STEP,
		.log = calloc(2 * path->steps.nr, sizeof(*replay->log)),
	};
	return replay->log ? 0 : -ENOMEM;
}

void lbr_replay__exit(struct lbr_replay *replay)
{
	zfree(&replay->log);
	zfree(&replay->checkpoint);
	replay->path = NULL;
}

/* Run the whole path, and fill in the log and the members that follow it. */
void lbr_replay__run(struct lbr_replay *replay)
{
	struct lbr_emu m;
	struct replay_run p = { .r = replay, .m = &m };

	replay->contradictions = 0;
	replay->loose = false;
	zfree(&replay->checkpoint);
	play(&p, LBR_NO_STEP);
	replay->result = m.regs[LBR_REG_RESULT];
}

/* Fill in @state as it was just before @step in the last run, which this repeats in part. */
void lbr_replay__state(struct lbr_replay *replay, s32 step, struct lbr_emu *state)
{
	struct lbr_replay again = *replay;
	struct replay_run p = { .r = &again, .m = state };

	again.log = replay->log + replay->path->steps.nr;
	play(&p, step);
	replay->checkpoint = again.checkpoint;
}
