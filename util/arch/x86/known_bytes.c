// SPDX-License-Identifier: GPL-2.0
/* Runs one instruction for the emulator of known_bytes.h. Memory is in known_memory.c. */
#include <linux/kernel.h>
#include "known_bytes.h"

#define WORD		sizeof(u64)

/* One instruction, and all that running it needs. */
struct known_step {
	struct lbr_known	*m;
	struct lbr_world	*w;
	struct lbr_machine_insn	insn;
	const struct lbr_op	*op;
};

void lbr_known__init(struct lbr_known *m)
{
	memset(m, 0, offsetof(struct lbr_known, stack));
	m->regs[LBR_REG_STACK] = lbr_word__of(LBR_STACK_END, LBR_MARK_STACK);
}

static struct lbr_word truncated(struct lbr_word word, u8 size)
{
	word.num = lbr_low_bytes(word.num, size);
	word.known &= lbr_bytes(size);
	return word;
}

static struct lbr_word widened(struct lbr_word word, u8 size)
{
	word = truncated(word, size);
	word.known |= ~lbr_bytes(size);
	return word;
}

/* Base plus scaled index of a memory operand. Adding the displacement would lose the name. */
static struct lbr_word base_of(const struct lbr_known *m, const struct lbr_operand *operand)
{
	struct lbr_word base = lbr_word__of(0, 0), index;

	if (operand->reg != LBR_NO_REG)
		base = m->regs[operand->reg];
	if (operand->index == LBR_NO_REG)
		return base;
	index = m->regs[operand->index];
	if (!lbr_word__has(base, WORD) || !lbr_word__has(index, WORD))
		return lbr_word__unknown(base.marks | index.marks);
	return lbr_word__of(base.num + index.num * operand->scale, base.marks | index.marks);
}

/* What an operand of @insn holds. The bytes above its size are not known. */
struct lbr_word lbr_known__operand(const struct lbr_known *m, struct lbr_world *w,
				   struct lbr_machine_insn insn, const struct lbr_operand *operand)
{
	struct lbr_word word;
	u64 global;

	switch (operand->kind) {
	case LBR_OPERAND_IMM:
		return lbr_word__of(operand->num, 0);
	case LBR_OPERAND_REG:
		return truncated(m->regs[operand->reg], operand->size);
	case LBR_OPERAND_HIGH_BYTE:
		word = m->regs[operand->reg];
		return truncated((struct lbr_word){
			.num = word.num >> 8, .known = word.known >> 1, .marks = word.marks }, 1);
	case LBR_OPERAND_MEM:
		return lbr_known__load(m, w, base_of(m, operand), operand->num, operand->size);
	case LBR_OPERAND_OPAQUE:
		global = lbr_x86__global(insn.bytes, insn.len, insn.addr);
		if (global && w->read_global && w->read_global(w->globals, global, &word.num))
			return truncated(lbr_word__of(word.num, 0), operand->size);
		if (global)
			return lbr_known__load(m, w, lbr_word__of(global, 0), 0, operand->size);
		return lbr_word__unknown(0);
	default:
		return lbr_word__unknown(0);
	}
}

static struct lbr_word get(const struct known_step *s, const struct lbr_operand *operand)
{
	return lbr_known__operand(s->m, s->w, s->insn, operand);
}

static void set_part(struct lbr_word *reg, struct lbr_word value, u8 size, int first)
{
	value = truncated(value, size);
	*reg = (struct lbr_word){
		.num = (reg->num & ~(lbr_low_bytes(~0ULL, size) << 8 * first)) |
		       value.num << 8 * first,
		.known = (reg->known & ~(lbr_bytes(size) << first)) | value.known << first,
		.marks = reg->marks | value.marks,
	};
}

static void set(const struct known_step *s, const struct lbr_operand *operand,
		struct lbr_word value)
{
	struct lbr_known *m = s->m;
	struct lbr_word *reg;

	if (operand->kind == LBR_OPERAND_MEM) {
		lbr_known__store(m, s->w, lbr_word__add(base_of(m, operand), operand->num), value,
				 operand->size);
	} else if (operand->kind == LBR_OPERAND_OPAQUE) {
		lbr_known__expose(m, s->w, value);
	} else if (operand->kind == LBR_OPERAND_REG && operand->size >= 4) {
		m->regs[operand->reg] = widened(value, operand->size);
	} else if (operand->kind == LBR_OPERAND_REG || operand->kind == LBR_OPERAND_HIGH_BYTE) {
		reg = &m->regs[operand->reg];
		/* Part of the made-up stack address must not pass for a real number. */
		if (reg->marks & LBR_MARK_STACK)
			*reg = lbr_word__unknown(0);
		set_part(reg, value, operand->size, operand->kind == LBR_OPERAND_HIGH_BYTE);
	}
}

/* A byte that a mask clears is known, whatever it held. */
static void apply_mask(struct lbr_word *word, struct lbr_word mask)
{
	for (size_t i = 0; i < WORD; i++) {
		if ((mask.known >> i & 1) && !(mask.num >> i * 8 & 0xff))
			word->known |= 1 << i;
	}
}

static void run_arithmetic(const struct known_step *s)
{
	const struct lbr_op *op = s->op;
	u8 size = op->dst.size, code = op->code;
	struct lbr_word a = get(s, &op->dst), b = get(s, &op->src), result;
	bool is_shift = code >= LBR_OP_SHL && code <= LBR_OP_SAR;
	struct lbr_known *m = s->m;

	if ((code == LBR_OP_XOR || code == LBR_OP_SUB) && lbr_op__has_same_regs(op))
		a = b = lbr_word__of(0, 0);
	if (code == LBR_OP_AND || code == LBR_OP_TEST)
		apply_mask(&a, b);
	result = lbr_word__unknown(a.marks | b.marks);
	if (code == LBR_OP_NOT) {
		set(s, &op->dst, lbr_word__has(a, size) ? lbr_word__of(~a.num, a.marks) : result);
		return;
	}

	m->flags.known = 0;
	m->flags_marks = a.marks | b.marks;
	if (lbr_word__has(a, size) && lbr_word__has(b, is_shift ? 1 : size) && code != LBR_OP_ADC &&
	    code != LBR_OP_SBB)
		result = lbr_word__of(lbr_op__compute(op, a.num, b.num, false, &m->flags),
				      m->flags_marks);
	if (code != LBR_OP_CMP && code != LBR_OP_TEST)
		set(s, &op->dst, result);
}

/* "sbb %eax, %eax" turns the carry into a mask, as array_index_nospec() does. */
static void run_borrow(const struct known_step *s)
{
	struct lbr_known *m = s->m;
	struct lbr_word mask = lbr_word__unknown(0);

	if (m->flags.known & LBR_CF)
		mask = lbr_word__of(m->flags.bits & LBR_CF ? ~0ULL : 0,
				    m->flags_marks & ~LBR_MARK_STACK);
	set(s, &s->op->dst, mask);
	m->flags.known = 0;
}

static void run_select(const struct known_step *s)
{
	enum lbr_outcome outcome = lbr_flags__outcome(s->m->flags, s->op->cc);
	struct lbr_word no = lbr_word__of(0, 0), yes = lbr_word__of(1, 0), value;

	if (s->op->code == LBR_OP_CMOV) {
		no = get(s, &s->op->dst);
		yes = get(s, &s->op->src);
	}
	value = outcome == LBR_TRUE ? yes : no;
	value.marks |= s->m->flags_marks & ~LBR_MARK_STACK;
	if (outcome == LBR_UNKNOWN)
		value = lbr_word__unknown(no.marks | yes.marks);
	set(s, &s->op->dst, value);
}

static void run_extend(const struct known_step *s)
{
	struct lbr_word value = get(s, &s->op->src);
	u8 size = s->op->src.size;

	if (s->op->code == LBR_OP_MOV && s->op->src.kind != LBR_OPERAND_IMM) {
		value = widened(value, size);
	} else if (s->op->code == LBR_OP_MOVSX && lbr_word__has(value, size)) {
		value.num = lbr_sign_extend(value.num, size);
		value.known = LBR_ALL_BYTES;
	}
	set(s, &s->op->dst, value);
}

static void run_string(const struct known_step *s, struct lbr_effect effect)
{
	struct lbr_word *regs = s->m->regs, size = lbr_word__of(1, 0), byte = regs[LBR_REG_RESULT];

	if (effect.repeats) {
		size = regs[LBR_RCX];
		regs[LBR_RCX] = lbr_word__of(0, 0);
	}
	size.num *= effect.size;
	if (!lbr_word__has(size, WORD))
		size = lbr_word__unknown(0);
	if (effect.size > 1 && (byte.num || !lbr_word__has(byte, effect.size)))
		byte = lbr_word__unknown(0);

	if (effect.kind == LBR_EFFECT_FILL) {
		lbr_known__fill(s->m, s->w, regs[LBR_RDI], byte, size);
	} else {
		if (!lbr_known__copy(s->m, s->w, regs[LBR_RDI], regs[LBR_RSI], size) &&
		    effect.repeats && s->insn.may_fault)
			regs[LBR_RCX] = lbr_word__unknown(0);
		regs[LBR_RSI] = size.known ? lbr_word__add(regs[LBR_RSI], size.num) :
					     lbr_word__unknown(regs[LBR_RSI].marks);
	}
	regs[LBR_RDI] = size.known ? lbr_word__add(regs[LBR_RDI], size.num) :
				     lbr_word__unknown(regs[LBR_RDI].marks);
}

/* "bt". On memory the bit number may reach past the operand, so only registers are modelled. */
static void run_bit_test(const struct known_step *s, const struct lbr_operand *number)
{
	struct lbr_word bits = get(s, &s->op->src), bit = get(s, number);
	u8 size = s->op->src.size;

	s->m->flags.known = 0;
	if (s->op->src.kind != LBR_OPERAND_REG || !lbr_word__has(bits, size) ||
	    !lbr_word__has(bit, 1))
		return;
	s->m->flags.bits = bits.num >> bit.num % (8 * size) & 1 ? LBR_CF : 0;
	s->m->flags.known = LBR_CF;
	s->m->flags_marks = bits.marks | bit.marks;
}

static void run_other(const struct known_step *s)
{
	const struct lbr_op *op = s->op;
	struct lbr_effect effect = lbr_x86__effect(s->insn.bytes, s->insn.len);
	u8 marks = get(s, &op->src).marks | get(s, &op->dst).marks;

	if (effect.kind == LBR_EFFECT_FILL || effect.kind == LBR_EFFECT_COPY) {
		run_string(s, effect);
		return;
	}
	if (effect.kind == LBR_EFFECT_BIT_TEST) {
		run_bit_test(s, &effect.bit);
		return;
	}
	s->m->flags.known = 0;
	set(s, &op->dst, lbr_word__unknown(marks));
	for (int reg = 0; reg < LBR_NR_REGS; reg++) {
		if (op->clobbers & 1 << reg)
			s->m->regs[reg] = lbr_word__unknown(marks | s->m->regs[reg].marks);
	}
}

void lbr_known__push(struct lbr_known *m, const struct lbr_world *w, struct lbr_word value)
{
	m->regs[LBR_REG_STACK] = lbr_word__add(m->regs[LBR_REG_STACK], -WORD);
	lbr_known__store(m, w, m->regs[LBR_REG_STACK], value, WORD);
}

static struct lbr_word pop(const struct known_step *s)
{
	struct lbr_word *top = &s->m->regs[LBR_REG_STACK];
	struct lbr_word value = lbr_known__load(s->m, s->w, *top, 0, WORD);

	*top = lbr_word__add(*top, WORD);
	return value;
}

/* Run one instruction, which must not be a branch. */
void lbr_known__step(struct lbr_known *m, struct lbr_world *w, struct lbr_machine_insn insn)
{
	const struct lbr_op *op = insn.op;
	const struct known_step s = { m, w, insn, op };
	struct lbr_word value;

	if (op->dst.kind == LBR_OPERAND_REG && op->dst.reg == LBR_REG_STACK &&
	    op->code != LBR_OP_PUSH)
		m->nr_pushed = 0;
	switch (op->code) {
	case LBR_OP_NONE:
		break;
	case LBR_OP_MOV:
	case LBR_OP_MOVSX:
		run_extend(&s);
		break;
	case LBR_OP_LEA:
		value = op->src.kind == LBR_OPERAND_MEM ? base_of(m, &op->src) :
							  lbr_word__unknown(0);
		/* A narrow result needs only as much of its base. */
		if (op->src.kind == LBR_OPERAND_MEM && lbr_word__has(value, op->dst.size))
			value.known = LBR_ALL_BYTES;
		set(&s, &op->dst, lbr_word__add(value, op->src.num));
		break;
	case LBR_OP_XCHG:
		value = get(&s, &op->dst);
		set(&s, &op->dst, get(&s, &op->src));
		set(&s, &op->src, value);
		break;
	case LBR_OP_PUSH:
		lbr_known__push(m, w, get(&s, &op->dst));
		m->nr_pushed += m->nr_pushed < LBR_NR_REGS;
		break;
	case LBR_OP_LEAVE:
		m->regs[LBR_REG_STACK] = m->regs[LBR_REG_FRAME];
		m->regs[LBR_REG_FRAME] = pop(&s);
		break;
	case LBR_OP_POP:
		set(&s, &op->dst, pop(&s));
		break;
	case LBR_OP_CMOV:
	case LBR_OP_SETCC:
		run_select(&s);
		break;
	default:
		if (op->code == LBR_OP_SBB && lbr_op__has_same_regs(op))
			run_borrow(&s);
		else if (op->code >= LBR_OP_ADD)
			run_arithmetic(&s);
		else
			run_other(&s);
	}
}
