// SPDX-License-Identifier: GPL-2.0
/*
 * An abstract interpreter for x86. A value is either a constant in its low bytes, or an unknown
 * base plus a known offset, which is enough to tell stack slots and the members of a struct apart.
 * emulator.h defines the terms.
 *
 * Aliasing: the stack is "exposed" from the lowest address in it that was ever put into a
 * register, upwards, because nothing says how large the object at that address is. A call may
 * change the exposed part of the stack, and all other memory. A store through any other base is
 * assumed not to change the stack.
 */
#include <string.h>
#include <linux/kernel.h>
#include "emulator.h"
#include "idioms.h"

/* One instruction, while it runs. */
struct emu_step {
	struct lbr_emu *m;
	const struct lbr_op *op;
	s32 stamp;
	enum lbr_outcome force;
	struct lbr_insn_inputs *in;
};

void lbr_emu__init(struct lbr_emu *m)
{
	memset(m, 0, sizeof(*m));
	for (int reg = 0; reg < LBR_NR_REGS; reg++)
		m->regs[reg] = lbr_value__unknown(LBR_DEF_REG(reg));
	m->flags_def = LBR_DEF_OLDER;
	m->exposed = LBR_NOT_EXPOSED;
}

/* Whether condition @cc holds in @m, or LBR_UNKNOWN. */
enum lbr_outcome lbr_emu__test(const struct lbr_emu *m, u8 cc)
{
	return lbr_flags__outcome(m->flags, cc);
}

static bool is_stack(const struct lbr_emu *m, s32 base)
{
	return base == m->regs[LBR_REG_STACK].base;
}

/* False if the address is not one base plus a known distance. */
static bool address_of(const struct lbr_emu *m, const struct lbr_operand *mem, struct lbr_slot *at)
{
	if (mem->kind != LBR_OPERAND_MEM || mem->reg == LBR_NO_REG || mem->index != LBR_NO_REG ||
	    m->regs[mem->reg].known)
		return false;
	at->base = m->regs[mem->reg].base;
	at->offset = m->regs[mem->reg].num + mem->num;
	at->size = mem->size;
	return true;
}

/* Forget the slots that a store to @mem may alias, and keep @value in a slot if possible. */
static void store(struct lbr_emu *m, const struct lbr_operand *mem, struct lbr_value value)
{
	struct lbr_slot at = { .value = value }, *free_slot = NULL;
	bool has_address = address_of(m, mem, &at);

	for (struct lbr_slot *slot = m->slots; slot < m->slots + LBR_NR_SLOTS; slot++) {
		if (has_address && slot->base == at.base) {
			if ((u64)slot->offset - at.offset < at.size ||
			    (u64)at.offset - slot->offset < slot->size)
				slot->size = 0;
		} else if (!is_stack(m, slot->base) && !(has_address && is_stack(m, at.base))) {
			slot->size = 0;
		}
		if (!slot->size && !free_slot)
			free_slot = slot;
	}
	if (!has_address || at.size > 8)
		return;
	if (!free_slot)
		free_slot = &m->slots[m->next_slot++ % LBR_NR_SLOTS];
	*free_slot = at;
}

static struct lbr_value load(struct emu_step *s, const struct lbr_operand *mem)
{
	struct lbr_slot at;

	if (address_of(s->m, mem, &at)) {
		for (struct lbr_slot *slot = s->m->slots; slot < s->m->slots + LBR_NR_SLOTS;
		     slot++) {
			if (slot->size >= at.size && slot->base == at.base &&
			    slot->offset == at.offset) {
				s->in->load |= slot->overwritten;
				return slot->value;
			}
		}
	}
	s->in->load = true;
	return lbr_value__unknown(s->stamp);
}

static struct lbr_value get(struct emu_step *s, const struct lbr_operand *from)
{
	struct lbr_value value;

	if (from->kind == LBR_OPERAND_IMM)
		return lbr_value__constant(from->num, LBR_DEF_NONE);
	if (from->kind == LBR_OPERAND_NONE)
		return lbr_value__unknown(LBR_DEF_NONE);
	if (from->kind == LBR_OPERAND_REG)
		return s->m->regs[from->reg];
	if (from->kind != LBR_OPERAND_HIGH_BYTE)
		return load(s, from);
	value = s->m->regs[from->reg];
	return value.known >= 2 ? lbr_value__constant(value.num >> 8 & 0xff, value.def) :
				  lbr_value__unknown(s->stamp);
}

static bool is_frame_register(const struct lbr_operand *operand)
{
	return operand->kind == LBR_OPERAND_REG &&
	       (operand->reg == LBR_REG_STACK || operand->reg == LBR_REG_FRAME);
}

static void put(struct emu_step *s, const struct lbr_operand *to, struct lbr_value value)
{
	struct lbr_value *reg;

	if (value.def == LBR_DEF_NONE)
		value.def = s->stamp;
	if (value.known && value.known < to->size)
		value = lbr_value__unknown(value.def);
	value.known = min(value.known, to->size);
	if (!value.known && is_stack(s->m, value.base) && !is_frame_register(to))
		s->m->exposed = min(s->m->exposed, (s64)value.num);
	if (to->kind == LBR_OPERAND_MEM)
		store(s->m, to, value);
	if (to->kind != LBR_OPERAND_REG && to->kind != LBR_OPERAND_HIGH_BYTE)
		return;

	reg = &s->m->regs[to->reg];
	if (value.known && to->size >= 4) {
		*reg = lbr_value__constant(lbr_low_bytes(value.num, to->size), value.def);
	} else if (value.known && reg->known >= 2) {
		int shift = to->kind == LBR_OPERAND_HIGH_BYTE ? 8 : 0;
		u64 mask = lbr_low_bytes(~0ULL, to->size) << shift;

		reg->num = (reg->num & ~mask) | (value.num << shift & mask);
		reg->def = value.def;
	} else {
		*reg = to->kind == LBR_OPERAND_REG ? value : lbr_value__unknown(s->stamp);
	}
}

/* Mark the instruction as a select, and return its outcome: the forced one, or else @computed. */
static enum lbr_outcome choose(struct emu_step *s, enum lbr_outcome computed)
{
	s->in->select = true;
	s->in->outcome = s->force != LBR_UNKNOWN ? s->force : computed;
	return s->in->outcome;
}

static enum lbr_outcome choose_by_flags(struct emu_step *s, u8 cc)
{
	s->in->flags = s->m->flags_def;
	return choose(s, lbr_emu__test(s->m, cc));
}

static void set_flags(struct emu_step *s, struct lbr_flags flags)
{
	s->m->flags = flags;
	s->m->flags_def = s->stamp;
}

/*
 * Replace an unknown operand by a constant where that gives the same result:
 *
 *	xor %eax, %eax		or $-1, %eax		do not depend on %eax
 *	sar $31, %eax		and $8, %eax		depend on one bit, so they are selects
 */
static void fold_to_constant(struct emu_step *s, struct lbr_value *a, struct lbr_value *b)
{
	const struct lbr_op *op = s->op;
	u8 size = op->dst.size, code = op->code;
	u64 imm = lbr_low_bytes(op->src.num, size), bit = 0;

	if (lbr_op__cancels(op) && lbr_op__has_same_regs(op)) {
		*a = *b = lbr_value__constant(0, LBR_DEF_NONE);
		return;
	}
	if (op->src.kind != LBR_OPERAND_IMM)
		return;
	if ((code == LBR_OP_OR && imm == lbr_low_bytes(~0ULL, size)) ||
	    (code == LBR_OP_AND && !imm))
		*a = lbr_value__constant(0, LBR_DEF_NONE);
	else if ((code == LBR_OP_SAR || code == LBR_OP_SHR) && imm == 8U * size - 1)
		bit = 1ULL << imm;
	else if (code == LBR_OP_AND && !(imm & (imm - 1)))
		bit = imm;

	if (bit && choose(s, a->known >= size ? !!(a->num & bit) : LBR_UNKNOWN) != LBR_UNKNOWN)
		*a = lbr_value__constant(s->in->outcome ? bit : 0, a->def);
}

static void run_arithmetic(struct emu_step *s, struct lbr_value a, struct lbr_value b)
{
	struct lbr_value result = lbr_value__unknown(s->stamp);
	u8 size = s->op->dst.size, code = s->op->code;
	enum lbr_outcome carry = LBR_FALSE;
	struct lbr_flags flags = {};

	/* Aligning the stack only leaves some of it unused, so the slots stay apart as they are. */
	if (code == LBR_OP_AND && s->op->dst.kind == LBR_OPERAND_REG &&
	    s->op->dst.reg == LBR_REG_STACK) {
		set_flags(s, (struct lbr_flags){});
		return;
	}
	fold_to_constant(s, &a, &b);
	s->in->values[0] = a.def;
	s->in->values[1] = b.def;
	if (code == LBR_OP_ADC || code == LBR_OP_SBB)
		carry = choose_by_flags(s, LBR_CC_BELOW);

	if (size && a.known >= size && b.known >= (code >= LBR_OP_SHL ? 1 : size) &&
	    carry != LBR_UNKNOWN) {
		result = lbr_value__constant(lbr_op__compute(s->op, a.num, b.num, carry, &flags),
					     s->stamp);
	} else if (size == 8 && !a.known && b.known == 8 &&
		   (code == LBR_OP_ADD || code == LBR_OP_SUB)) {
		result.base = a.base;
		result.num = code == LBR_OP_ADD ? a.num + b.num : a.num - b.num;
	}
	if (code != LBR_OP_NOT)
		set_flags(s, flags);
	if (code != LBR_OP_CMP && code != LBR_OP_TEST)
		put(s, &s->op->dst, result);
}

static struct lbr_value run_lea(struct emu_step *s)
{
	const struct lbr_operand *mem = &s->op->src;
	struct lbr_value result = lbr_value__unknown(s->stamp), parts[2];
	const u8 regs[] = { mem->reg, mem->index };

	if (mem->kind != LBR_OPERAND_MEM)
		return result;
	for (int i = 0; i < 2; i++) {
		parts[i] = regs[i] == LBR_NO_REG ? lbr_value__constant(0, LBR_DEF_NONE) :
						   s->m->regs[regs[i]];
		s->in->values[i] = parts[i].def;
	}
	if (parts[1].known < s->op->dst.size)
		return result;
	result.num = parts[0].num + parts[1].num * mem->scale + mem->num;
	result.known = parts[0].known;
	result.base = parts[0].base;
	return result;
}

static struct lbr_value extend(struct lbr_value value, u8 size, bool sign)
{
	if (value.known >= size)
		return lbr_value__constant(sign ? lbr_sign_extend(value.num, size) :
						  lbr_low_bytes(value.num, size), value.def);
	return value.known ? lbr_value__unknown(value.def) : value;
}

static void run_other(struct emu_step *s)
{
	for (int reg = 0; reg < LBR_NR_REGS; reg++) {
		if (s->op->clobbers & 1 << reg)
			s->m->regs[reg] = lbr_value__unknown(s->stamp);
	}
	if (s->op->clobbers_flags)
		set_flags(s, (struct lbr_flags){});
	put(s, &s->op->dst, lbr_value__unknown(s->stamp));
}

/* Saved registers are not followed through the stack: the ABI says that they come back. */
static void run_stack_op(struct emu_step *s, struct lbr_value value)
{
	static const struct lbr_operand top = {
		.kind = LBR_OPERAND_MEM, .size = 8, .reg = LBR_REG_STACK, .index = LBR_NO_REG,
	};
	struct lbr_value *regs = s->m->regs;

	if (s->op->code == LBR_OP_PUSH) {
		regs[LBR_REG_STACK].num -= 8;
		if (s->op->dst.kind == LBR_OPERAND_IMM)
			put(s, &top, value);
		return;
	}
	if (s->op->code == LBR_OP_LEAVE) {
		regs[LBR_REG_STACK] = regs[LBR_REG_FRAME];
		regs[LBR_REG_FRAME] = lbr_value__unknown(s->stamp);
	} else {
		put(s, &s->op->dst, load(s, &top));
	}
	regs[LBR_REG_STACK].num += 8;
}

/*
 * Run one instruction other than a call. What it produces gets the def @stamp, and @in says what
 * it read. If it is a select and @force is not LBR_UNKNOWN, it has that outcome whatever the flags
 * are.
 */
void lbr_emu__run(struct lbr_emu *m, const struct lbr_op *op, s32 stamp, enum lbr_outcome force,
		  struct lbr_insn_inputs *in)
{
	struct emu_step s = { m, op, stamp, force, in };
	struct lbr_value dst, src;

	*in = (struct lbr_insn_inputs){
		.values = { LBR_DEF_NONE, LBR_DEF_NONE },
		.flags = op->cc == LBR_NO_CC ? LBR_DEF_NONE : m->flags_def,
		.outcome = LBR_UNKNOWN,
	};
	switch (op->code) {
	case LBR_OP_NONE:
		return;
	case LBR_OP_LEA:
		put(&s, &op->dst, run_lea(&s));
		return;
	case LBR_OP_MOV:
	case LBR_OP_MOVSX:
		src = get(&s, &op->src);
		if (op->src.kind != LBR_OPERAND_IMM && op->src.size < op->dst.size)
			src = extend(src, op->src.size, op->code == LBR_OP_MOVSX);
		put(&s, &op->dst, src);
		return;
	case LBR_OP_SETCC:
		put(&s, &op->dst, choose_by_flags(&s, op->cc) == LBR_UNKNOWN ?
		    lbr_value__unknown(stamp) : lbr_value__constant(in->outcome, stamp));
		return;
	default:
		break;
	}

	dst = get(&s, &op->dst);
	src = get(&s, &op->src);
	in->values[0] = dst.def;
	in->values[1] = src.def;
	if (op->code == LBR_OP_OTHER) {
		run_other(&s);
	} else if (op->code == LBR_OP_XCHG) {
		put(&s, &op->dst, src);
		put(&s, &op->src, dst);
	} else if (op->code == LBR_OP_CMOV) {
		if (choose_by_flags(&s, op->cc) == LBR_UNKNOWN)
			put(&s, &op->dst, lbr_value__unknown(stamp));
		else
			put(&s, &op->dst, in->outcome == LBR_TRUE ? src : dst);
	} else if (op->code < LBR_OP_ADD) {
		run_stack_op(&s, dst);
	} else {
		run_arithmetic(&s, dst, src);
	}
}

/* Does an argument point at @slot, or at the start of a struct that may hold it? */
static bool is_passed_to_callee(const struct lbr_emu *m, const struct lbr_slot *slot)
{
	for (u32 regs = LBR_ARGUMENTS; regs; regs &= regs - 1) {
		const struct lbr_value *arg = &m->regs[__builtin_ctz(regs)];

		if (!arg->known && arg->base == slot->base && (s64)arg->num <= slot->offset)
			return true;
	}
	return false;
}

/* Apply a call without running it: clobber the caller-saved registers and exposed memory. */
void lbr_emu__call(struct lbr_emu *m, s32 stamp)
{
	for (struct lbr_slot *slot = m->slots; slot < m->slots + LBR_NR_SLOTS; slot++) {
		if (slot->size && !is_stack(m, slot->base))
			slot->size = 0;
		if (!slot->size || slot->sealed_by || slot->offset < m->exposed)
			continue;
		/* If several calls may have written it, blame one that got its address. */
		if (slot->value.known || is_passed_to_callee(m, slot)) {
			slot->value = lbr_value__unknown(stamp);
			slot->overwritten = true;
		}
	}
	for (int reg = 0; reg < LBR_NR_REGS; reg++) {
		if (LBR_CALLER_SAVED & 1 << reg)
			m->regs[reg] = lbr_value__unknown(stamp);
	}
	m->flags.known = 0;
	m->flags_def = stamp;
}

/*
 * Call this on entering a callee whose instructions are run, at call depth @depth (not 0). It
 * protects the callers' unexposed slots, which would otherwise count as exposed as soon as the
 * callee takes an address in its own frame, below them.
 */
void lbr_emu__seal(struct lbr_emu *m, u8 depth)
{
	for (struct lbr_slot *slot = m->slots; slot < m->slots + LBR_NR_SLOTS; slot++) {
		if (!slot->sealed_by && slot->offset < m->exposed)
			slot->sealed_by = depth;
	}
}

/*
 * Undo lbr_emu__seal() on leaving the callee, after the stack pointer is restored, and drop the
 * slots in its frame. @exposed is the value of m->exposed before the call.
 */
void lbr_emu__unseal(struct lbr_emu *m, u8 depth, s64 exposed)
{
	for (struct lbr_slot *slot = m->slots; slot < m->slots + LBR_NR_SLOTS; slot++) {
		if (slot->sealed_by == depth)
			slot->sealed_by = 0;
		if (is_stack(m, slot->base) && slot->offset < (s64)m->regs[LBR_REG_STACK].num)
			slot->size = 0;
	}
	m->exposed = exposed;
}
