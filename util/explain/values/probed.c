// SPDX-License-Identifier: GPL-2.0
/* Plans what a probe at the deciding jump must read, and turns what it read into variables. */
#include <linux/kernel.h>
#include "lbrsnap/util/code/patterns.h"
#include "value_query.h"

#define WORD sizeof(u64)
/* In instructions: how long before the jump a variable may have been fetched. */
#define MAX_FETCH_DISTANCE 12

/* Take the state at the jump back to the comparison. False if memory changed in between. */
static bool undo_to_compare(struct lbr_value_query *q)
{
	for (u32 idx = q->compare; idx < q->idx; idx++) {
		const struct lbr_op *op = lbr_cfg__op(q->cfg, idx);

		if (lbr_op__only_compares(op) || lbr_op__does_nothing(op))
			continue;
		if (!lbr_op__writes_one_register(op))
			return false;
		q->state.regs[op->dst.reg] = lbr_word__unknown(0);
	}
	return true;
}

/* Makes each register symbolic: it has a name and no value, as has any load through it. */
static void name_registers(struct lbr_value_query *q)
{
	struct lbr_world *w = &q->replay.run.world;

	lbr_known__init(&q->state);
	for (int reg = 0; reg < LBR_NR_REGS; reg++) {
		const struct lbr_name name = { .reg = reg };

		q->state.regs[reg] = (struct lbr_word){ .name = lbr_world__name(w, name) };
	}
}

/*
 * Do names stay valid across the instruction @idx? Not across a store or a call, which may change
 * the memory that a name stands for, nor across a sign extension of a register.
 */
static bool keeps_names(struct lbr_cfg *cfg, u32 idx)
{
	const struct lbr_op *op = lbr_cfg__op(cfg, idx);

	if (cfg->insns[idx].flow != LBR_FLOW_NEXT)
		return cfg->insns[idx].flow == LBR_FLOW_JCC || cfg->insns[idx].flow == LBR_FLOW_JMP;
	if (lbr_op__only_compares(op) || lbr_op__does_nothing(op))
		return true;
	if (op->dst.kind != LBR_OPERAND_REG)
		return false;
	if (lbr_op__extends_sign(op))
		return op->src.kind == LBR_OPERAND_MEM;
	return lbr_op__is_move(op) || lbr_op__takes_address(op) || lbr_op__is_arithmetic(op);
}

static void step_to(struct lbr_value_query *q, const u32 *insns, int from, int to)
{
	for (int i = from; i > to; i--) {
		if (q->cfg->insns[insns[i]].flow == LBR_FLOW_NEXT)
			lbr_known__step(&q->state, &q->replay.run.world,
					lbr_cfg__machine_insn(q->cfg, insns[i]));
	}
}

static void find_in_registers(struct lbr_value_query *q, const struct lbr_word *named,
			      const u64 *regs, const char *name, struct lbr_scalar *value)
{
	for (int reg = 0; value->is_copy && reg < LBR_NR_REGS; reg++) {
		/*
		 * A known byte was zeroed by a narrower copy, so the register lacks part of the
		 * value.
		 */
		if (named[reg].name != value->word.name ||
		    (named[reg].known & lbr_bytes(value->size)))
			continue;
		lbr_scalar__set(value, regs[lbr_x86__pt_regs_word(reg)]);
		lbr_value_query__add(q, name, value, true);
	}
}

/*
 * By the time of the jump, the pointer that led to a variable is often overwritten:
 *
 *	mov  0x8(%rax),%eax		attr->size
 *	cmp  $0x40,%eax
 *	ja   fail			the probe is here
 *
 * But a register still holds the value. Run the last few instructions symbolically to find it.
 */
static void read_fetched(struct lbr_value_query *q, const u64 *regs)
{
	const struct lbr_place *place = &q->check->place;
	struct lbr_word at_jump[LBR_NR_REGS];
	u32 insns[MAX_FETCH_DISTANCE + 1] = { q->idx };
	int first = 0;

	while (first < MAX_FETCH_DISTANCE) {
		u32 before = lbr_cfg__sole_predecessor(q->cfg, insns[first]);

		if (before == LBR_NO_INSN || !keeps_names(q->cfg, before))
			break;
		insns[++first] = before;
	}
	q->replay.run.world = (struct lbr_world){};
	name_registers(q);
	step_to(q, insns, first, 0);
	memcpy(at_jump, q->state.regs, sizeof(at_jump));

	for (int i = 0; i <= first; i++) {
		struct lbr_eval_ctx at = lbr_value_query__ctx(q, insns[i], 0);
		const char *next = q->text;
		struct lbr_scalar value;
		char name[LBR_MAX_NAME];

		/* In an earlier statement, a variable may have held another value. */
		if (!lbr_place__statement_has(place, q->c->lines, insns[i]))
			continue;
		name_registers(q);
		step_to(q, insns, first, i);
		while (lbr_value_query__next_missing(q, &at, &next, name, &value))
			find_in_registers(q, at_jump, regs, name, &value);
	}
}

/*
 * With @regs, reads the variables from what a probe saw. Without, the registers are symbolic, and
 * the loads that the variables need are left as names in the world, for list_reads(). Returns
 * whether q->state could be taken back to the comparison.
 */
static bool read_probed(struct lbr_value_query *q, const struct lbr_snapshot *snap, const u64 *regs)
{
	struct lbr_world *w = &q->replay.run.world;
	struct lbr_eval_ctx at;
	u64 size = 0;

	lbr_arg_replay__blank(&q->replay, &q->c->lines->recording->text);
	if (lbr_arg_replay__run_to(&q->replay, q->cfg, q->idx, &q->state))
		size = lbr_value_query__frame_size(q);
	*w = (struct lbr_world){ .snap = snap, .memory = LBR_PIECE_CHECK_MEMORY };
	name_registers(q);
	for (int reg = 0; regs && reg < LBR_NR_REGS; reg++)
		q->state.regs[reg] = lbr_word__of(regs[lbr_x86__pt_regs_word(reg)], 0);
	at = lbr_value_query__ctx(q, q->idx, size);
	lbr_value_query__read(q, &at, true);
	if (!undo_to_compare(q))
		return false;
	at = lbr_value_query__ctx(q, q->compare, size);
	lbr_value_query__read(q, &at, true);
	return true;
}

/* False unless a probe saw this check, and @operands could be read as they were compared. */
bool lbr_value_query__read_probe(struct lbr_value_query *q, const struct lbr_snapshot *snap,
				 struct lbr_word operands[2])
{
	const struct lbr_piece *regs = lbr_saved__find(snap, LBR_PIECE_CHECK_REGS);
	bool has_operands;

	if (!regs || regs->addr != q->cfg->insns[q->idx].addr ||
	    regs->size < LBR_PT_REGS_SIZE * WORD)
		return false;
	has_operands = read_probed(q, snap, regs->data);
	if (has_operands)
		lbr_value_query__operands(q, operands);
	read_fetched(q, regs->data);
	return has_operands;
}

/* Turns the named loads into the probe's reads. A base is always named before a load from it. */
static void list_reads(const struct lbr_world *w, struct lbr_watch *watch)
{
	s8 read_of[LBR_MAX_NAMES + 1];

	memset(read_of, -1, sizeof(read_of));
	for (int i = 1; i <= w->nr_names && watch->nr_reads < LBR_MAX_READS; i++) {
		const struct lbr_name *name = &w->names[i], *base = &w->names[name->base];
		struct lbr_read read = { name->offset, -1, read_of[name->base], name->size };

		if (name->reg != LBR_NO_REG)
			continue;
		if (name->base && base->reg != LBR_NO_REG)
			read.word = lbr_x86__pt_regs_word(base->reg);
		read_of[i] = watch->nr_reads;
		watch->reads[watch->nr_reads++] = read;
	}
}

/* Plans a probe at the innermost check. False unless it would find values that @vals lacks. */
bool lbr_check_values__plan_watch(const struct lbr_check_values *vals, const struct lbr_case *c,
				  struct lbr_watch *watch)
{
	const struct lbr_check *check;
	struct lbr_word operands[2];
	struct lbr_value_query *q;
	bool is_wanted;

	if (!vals->checks.nr)
		return false;
	check = &vals->checks.at[vals->checks.nr - 1];
	q = check->place.site.taken < 0 ? NULL : lbr_value_query__new(c, check);
	if (!q)
		return false;
	q->known = vals;
	if (read_probed(q, NULL, NULL))
		lbr_value_query__operands(q, operands);
	*watch = (struct lbr_watch){
		.addr = q->cfg->insns[q->idx].addr, .condition = lbr_cfg__condition(q->cfg, q->idx),
	};
	list_reads(&q->replay.run.world, watch);
	is_wanted = q->nr_missing || (vals->proof[0] && !vals->nr_readings &&
				      q->masking == LBR_NO_INSN && !q->text[0] &&
				      lbr_cfg__tested_call(q->cfg, q->idx) == LBR_NO_INSN);
	free(q);
	if (watch->condition == LBR_NO_CC)
		return false;
	watch->condition ^= !check->place.site.taken;
	return is_wanted;
}
