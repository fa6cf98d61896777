// SPDX-License-Identifier: GPL-2.0
/*
 * A limit is often fetched long before it is compared, and scaled or spilled on the way:
 *
 *	lock_limit = rlimit(RLIMIT_MEMLOCK);
 *	lock_limit >>= PAGE_SHIFT;
 *	...
 *	if (locked <= lock_limit || capable(CAP_IPC_LOCK))
 *
 * So every definition that reaches a use is followed, through arithmetic and the stack, as far as
 * a load, a call or the function's entry. The pointer that a load goes through is not followed.
 */
#include <linux/kernel.h>
#include "lbrsnap/util/code/patterns.h"
#include "slice.h"

/* In instructions, for one slice. */
#define MAX_STEPS	1024
#define MAX_WRITERS	48
#define FLAGS		LBR_OPERAND_NONE

struct slicer {
	struct lbr_slice	*slice;
	struct lbr_cfg		*cfg;
	u32			writers[MAX_WRITERS];	/* the definitions found so far */
	int			nr_writers;
	u32			queue[MAX_STEPS];
	int			nr_queued, nr_steps;
	/* By instruction: the last @search to visit it. */
	u8			*seen;
	u8			search;
	bool			only_copies;		/* stop at any instruction but a copy */
	bool			is_cut;
};

/*
 * Is it a stack slot? Without frame pointers that register is general, but is then seldom used with
 * a negative offset.
 */
static bool is_slot(const struct lbr_operand *operand)
{
	return operand->kind == LBR_OPERAND_MEM && operand->index == LBR_NO_REG &&
	       (operand->reg == LBR_REG_STACK ||
		(operand->reg == LBR_REG_FRAME && operand->num < 0));
}

static bool reads_dst(const struct lbr_op *op)
{
	return lbr_op__is_arithmetic(op) || lbr_op__picks_operand(op);
}

static bool is_memory(const struct lbr_operand *operand)
{
	return operand->kind == LBR_OPERAND_OPAQUE ||
	       (operand->kind == LBR_OPERAND_MEM && !is_slot(operand));
}

/* The operand that @op reads from memory other than the stack, or NULL. */
const struct lbr_operand *lbr_op__loaded(const struct lbr_op *op)
{
	if (lbr_op__takes_address(op) || lbr_op__does_nothing(op))
		return NULL;
	if (is_memory(&op->src))
		return &op->src;
	return is_memory(&op->dst) && reads_dst(op) ? &op->dst : NULL;
}

static bool defines(struct lbr_cfg *cfg, u32 idx, const struct lbr_operand *loc)
{
	const struct lbr_op *op = lbr_cfg__op(cfg, idx);
	bool is_call = cfg->insns[idx].flow == LBR_FLOW_CALL;

	if (cfg->insns[idx].hook)
		return false;
	if (loc->kind == FLAGS)
		return is_call || lbr_op__sets_flags(op);
	if (loc->kind == LBR_OPERAND_REG)
		return is_call ? LBR_CALLER_SAVED & 1 << loc->reg :
				 lbr_op__writes_reg(op, loc->reg);
	return is_slot(&op->dst) && op->dst.reg == loc->reg && op->dst.num == loc->num &&
	       lbr_op__writes_dst(op);
}

static void add_writer(struct slicer *s, u32 idx)
{
	for (int i = 0; i < s->nr_writers; i++) {
		if (s->writers[i] == idx)
			return;
	}
	s->is_cut |= s->nr_writers == MAX_WRITERS;
	if (s->nr_writers < MAX_WRITERS)
		s->writers[s->nr_writers++] = idx;
}

static void enqueue(struct slicer *s, u32 idx)
{
	if (s->seen[idx] == s->search || !s->cfg->insns[idx].reachable)
		return;
	s->is_cut |= s->nr_steps == MAX_STEPS;
	if (s->nr_steps == MAX_STEPS)
		return;
	s->nr_steps++;
	s->seen[idx] = s->search;
	s->queue[s->nr_queued++] = idx;
}

/*
 * Does this edge prove the register to be 0? A compiler reuses such a register as the constant 0,
 * so its earlier definitions have nothing to do with the later use.
 */
static bool finds_zero(struct lbr_cfg *cfg, u32 idx, bool taken, const struct lbr_operand *loc)
{
	u32 compare;

	if (loc->kind != LBR_OPERAND_REG || cfg->insns[idx].flow != LBR_FLOW_JCC ||
	    !lbr_cc__means_equal(lbr_cfg__condition(cfg, idx), taken))
		return false;
	compare = lbr_cfg__compare(cfg, idx);
	return compare + 1 == idx && lbr_op__tests_register(lbr_cfg__op(cfg, compare)) &&
	       lbr_cfg__op(cfg, compare)->dst.reg == loc->reg;
}

static void step_back(struct slicer *s, u32 idx, const struct lbr_operand *loc)
{
	const struct lbr_insn *insns = s->cfg->insns;

	if (!idx && loc->kind == LBR_OPERAND_REG)
		s->slice->parameters |= LBR_ARGUMENTS & 1 << loc->reg;
	if (idx && insns[idx].follows && !finds_zero(s->cfg, idx - 1, false, loc))
		enqueue(s, idx - 1);
	for (u32 at = insns[idx].first_jumper; at != LBR_NO_INSN; at = insns[at].next_jumper) {
		if (!finds_zero(s->cfg, at, true, loc))
			enqueue(s, at);
	}
	for (size_t i = 0; insns[idx].is_case && i < s->cfg->cases.nr; i++) {
		if (s->cfg->cases.at[i].to == idx)
			enqueue(s, s->cfg->cases.at[i].from);
	}
}

/* Adds the reaching definitions of @loc before @idx to s->writers. */
static void follow(struct slicer *s, u32 idx, const struct lbr_operand *loc)
{
	s->search++;
	s->nr_queued = 0;
	step_back(s, idx, loc);
	for (int i = 0; i < s->nr_queued; i++) {
		u32 at = s->queue[i];

		if (!at && loc->kind == LBR_OPERAND_MEM && loc->reg == LBR_REG_STACK &&
		    loc->num >= s->slice->slot) {
			s->slice->slot_reader = idx;
			s->slice->slot = loc->num;
		}
		if (!defines(s->cfg, at, loc))
			step_back(s, at, loc);
		/* A call clobbers many registers, but defines only its result. */
		else if (s->cfg->insns[at].flow != LBR_FLOW_CALL ||
			 (loc->kind == LBR_OPERAND_REG && loc->reg == LBR_REG_RESULT))
			add_writer(s, at);
	}
}

static void follow_register(struct slicer *s, u32 idx, u8 reg)
{
	if (reg != LBR_NO_REG && reg != LBR_REG_STACK)
		follow(s, idx, &(struct lbr_operand){ .kind = LBR_OPERAND_REG, .reg = reg });
}

static void follow_operand(struct slicer *s, u32 idx, const struct lbr_operand *operand)
{
	if (operand->kind == LBR_OPERAND_REG)
		follow_register(s, idx, operand->reg);
	else if (is_slot(operand))
		follow(s, idx, operand);
}

static void add_def(struct slicer *s, u32 idx)
{
	s->is_cut |= s->slice->nr == LBR_MAX_SLICE_INSNS;
	if (s->slice->nr < LBR_MAX_SLICE_INSNS)
		s->slice->defs[s->slice->nr++] = idx;
}

/* True for the likes of "xor %eax, %eax". */
static bool ignores_operands(const struct lbr_op *op)
{
	return lbr_op__cancels(op) && op->dst.kind == LBR_OPERAND_REG &&
	       op->src.kind == LBR_OPERAND_REG && op->dst.reg == op->src.reg;
}

static void expand(struct slicer *s, u32 idx)
{
	const struct lbr_op *op = lbr_cfg__op(s->cfg, idx);
	bool is_copy =
		lbr_op__is_move(op) && (op->src.kind == LBR_OPERAND_REG || is_slot(&op->src));

	if (s->cfg->insns[idx].flow == LBR_FLOW_CALL || (s->only_copies && !is_copy)) {
		add_def(s, idx);
		return;
	}
	if (!lbr_op__is_modelled(op))
		return;
	if (lbr_op__loaded(op))
		add_def(s, idx);
	if (lbr_op__is_select(op))
		follow(s, idx, &(struct lbr_operand){ .kind = FLAGS });
	if (ignores_operands(op))
		return;
	if (lbr_op__takes_address(op) && op->src.kind == LBR_OPERAND_MEM) {
		follow_register(s, idx, op->src.reg);
		follow_register(s, idx, op->src.index);
		return;
	}
	if (reads_dst(op))
		follow_operand(s, idx, &op->dst);
	if (!lbr_op__tests_register(op))
		follow_operand(s, idx, &op->src);
}

/* False if a limit cut the slice short. */
static bool find(struct lbr_slice *slice, struct lbr_cfg *cfg, u32 idx,
		 const struct lbr_operand *loc, bool only_copies)
{
	struct slicer s = {
		.slice = slice, .cfg = cfg, .seen = calloc(cfg->nr, 1), .only_copies = only_copies,
	};

	*slice = (struct lbr_slice){};
	if (!s.seen)
		return false;
	follow(&s, idx, loc);
	for (int i = 0; i < s.nr_writers; i++)
		expand(&s, s.writers[i]);
	free(s.seen);
	return !s.is_cut;
}

/* The slice of the flags that the conditional at @idx tests. */
void lbr_slice__of_flags(struct lbr_slice *slice, struct lbr_cfg *cfg, u32 idx)
{
	find(slice, cfg, idx, &(struct lbr_operand){ .kind = FLAGS }, false);
}

/* The slice of the value in @reg before @idx. */
void lbr_slice__of_register(struct lbr_slice *slice, struct lbr_cfg *cfg, u32 idx, u8 reg)
{
	find(slice, cfg, idx, &(struct lbr_operand){ .kind = LBR_OPERAND_REG, .reg = reg }, false);
}

/* Follows only copies of @reg back from @idx. False unless slice->defs has all its definitions. */
bool lbr_slice__of_copy(struct lbr_slice *slice, struct lbr_cfg *cfg, u32 idx, u8 reg)
{
	const struct lbr_operand loc = { .kind = LBR_OPERAND_REG, .reg = reg };

	return reg != LBR_NO_REG && find(slice, cfg, idx, &loc, true) && slice->nr &&
	       !slice->parameters && !slice->slot_reader;
}

/* The only definition of the value in @reg before @idx, looking through copies; or LBR_NO_INSN. */
u32 lbr_cfg__sole_def(struct lbr_cfg *cfg, u32 idx, u8 reg)
{
	struct lbr_slice slice;

	return lbr_slice__of_copy(&slice, cfg, idx, reg) && slice.nr == 1 ? slice.defs[0] :
									    LBR_NO_INSN;
}

/* The conditionals that can run before @idx, nearest first. Returns how many, at most @max. */
int lbr_cfg__conditionals_before(struct lbr_cfg *cfg, u32 idx, u32 *found, int max)
{
	const struct lbr_operand flags = { .kind = FLAGS };
	struct slicer s = { .cfg = cfg, .seen = calloc(cfg->nr, 1), .search = 1 };
	int nr = 0;

	if (!s.seen)
		return 0;
	s.seen[idx] = s.search;
	step_back(&s, idx, &flags);
	for (int i = 0; i < s.nr_queued && nr < max; i++) {
		if (cfg->insns[s.queue[i]].flow == LBR_FLOW_JCC)
			found[nr++] = s.queue[i];
		step_back(&s, s.queue[i], &flags);
	}
	free(s.seen);
	return nr;
}
