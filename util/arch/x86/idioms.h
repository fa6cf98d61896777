/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Predicates on decoded instructions and condition codes. Code outside util/arch may not name an
 * opcode, a register or a condition code, and asks these instead.
 */
#ifndef __LBRSNAP_IDIOMS_H
#define __LBRSNAP_IDIOMS_H

#include "op.h"

/* The forms in which a compiler merges two tests into one compare. */
enum lbr_merge {
	LBR_MERGE_NONE,
	LBR_MERGE_RANGE,	/* "x - 5 > 10", unsigned */
	LBR_MERGE_MASK,		/* "x & 0x30" */
	LBR_MERGE_OR,		/* "x | y" */
};

/* Does a conditional on @cc ask whether two values are equal, or whether they are not? */
static inline bool lbr_cc__tests_equality(u8 cc)
{
	return (cc & ~1) == LBR_CC_EQUAL;
}

/* If a conditional on @cc comes out as @is_true, were the values equal? */
static inline bool lbr_cc__means_equal(u8 cc, bool is_true)
{
	return cc == (LBR_CC_EQUAL ^ !is_true);
}

/* If a conditional on @cc comes out as @is_true, was the value not 0, or negative? */
static inline bool lbr_cc__means_error(u8 cc, bool is_true)
{
	return lbr_cc__means_equal(cc, !is_true) || cc == (LBR_CC_SIGN ^ !is_true);
}

static inline bool lbr_cc__is_same_or_opposite(u8 cc, u8 other)
{
	return (cc | 1) == (other | 1);
}

static inline bool lbr_op__does_nothing(const struct lbr_op *op)
{
	return op->code == LBR_OP_NONE;
}

static inline bool lbr_op__is_modelled(const struct lbr_op *op)
{
	return op->code != LBR_OP_OTHER;
}

static inline bool lbr_op__is_arithmetic(const struct lbr_op *op)
{
	return op->code >= LBR_OP_ADD;
}

static inline bool lbr_op__sets_flags(const struct lbr_op *op)
{
	return (lbr_op__is_arithmetic(op) && op->code != LBR_OP_NOT) || op->clobbers_flags;
}

/* "cmp" or "test": it sets the flags and nothing else. */
static inline bool lbr_op__only_compares(const struct lbr_op *op)
{
	return op->code == LBR_OP_CMP || op->code == LBR_OP_TEST;
}

/* "cmp", as opposed to "test". */
static inline bool lbr_op__compares_numbers(const struct lbr_op *op)
{
	return op->code == LBR_OP_CMP;
}

static inline bool lbr_op__tests_bits(const struct lbr_op *op)
{
	return op->code == LBR_OP_TEST || op->code == LBR_OP_AND;
}

/* "and $0x30, %eax" */
static inline bool lbr_op__masks(const struct lbr_op *op)
{
	return op->code == LBR_OP_AND && op->src.kind == LBR_OPERAND_IMM;
}

/* "cmp $-22, %eax" */
static inline bool lbr_op__compares_with(const struct lbr_op *op, u32 number)
{
	return op->code == LBR_OP_CMP && op->src.kind == LBR_OPERAND_IMM &&
	       op->dst.size >= sizeof(number) && (u32)op->src.num == number;
}

/* "test %eax, %eax" */
static inline bool lbr_op__tests_register(const struct lbr_op *op)
{
	return op->code == LBR_OP_TEST && lbr_op__has_same_regs(op);
}

/* "test %rax, %rax": a test for NULL. */
static inline bool lbr_op__tests_pointer(const struct lbr_op *op)
{
	return lbr_op__tests_register(op) && op->dst.size == sizeof(u64);
}

/* A compare and a push only read their @dst. */
static inline bool lbr_op__writes_dst(const struct lbr_op *op)
{
	return !lbr_op__only_compares(op) && op->code != LBR_OP_PUSH;
}

static inline bool lbr_op__writes_reg(const struct lbr_op *op, u8 reg)
{
	return (op->clobbers & 1 << reg) ||
	       (op->dst.kind == LBR_OPERAND_REG && op->dst.reg == reg && lbr_op__writes_dst(op));
}

/* Like lbr_op__writes_reg(), but also true for any "xchg", and any write to a high byte. */
static inline bool lbr_op__may_write_reg(const struct lbr_op *op, u8 reg)
{
	return lbr_op__writes_reg(op, reg) || op->code == LBR_OP_XCHG ||
	       op->dst.kind == LBR_OPERAND_HIGH_BYTE;
}

/* "movzbl %al, %edx" */
static inline bool lbr_op__widens_part(const struct lbr_op *op)
{
	return (op->code == LBR_OP_MOV || op->code == LBR_OP_MOVSX) &&
	       op->dst.kind == LBR_OPERAND_REG && op->src.size < op->dst.size &&
	       op->src.size < sizeof(u32);
}

static inline bool lbr_op__is_move(const struct lbr_op *op)
{
	return op->code == LBR_OP_MOV;
}

static inline bool lbr_op__extends_sign(const struct lbr_op *op)
{
	return op->code == LBR_OP_MOVSX;
}

static inline bool lbr_op__moves_constant(const struct lbr_op *op)
{
	return op->code == LBR_OP_MOV && op->src.kind == LBR_OPERAND_IMM;
}

/* "lea": its memory operand is only a sum, and is not read. */
static inline bool lbr_op__takes_address(const struct lbr_op *op)
{
	return op->code == LBR_OP_LEA;
}

static inline bool lbr_op__pushes(const struct lbr_op *op)
{
	return op->code == LBR_OP_PUSH;
}

/* "pop": it restores a register that the function saved. */
static inline bool lbr_op__restores(const struct lbr_op *op)
{
	return op->code == LBR_OP_POP;
}

static inline bool lbr_op__negates(const struct lbr_op *op)
{
	return op->code == LBR_OP_NEG;
}

/* Is the result independent of the operand when both are one register, as in "xor %eax, %eax"? */
static inline bool lbr_op__cancels(const struct lbr_op *op)
{
	return op->code == LBR_OP_XOR || op->code == LBR_OP_SUB || op->code == LBR_OP_SBB;
}

static inline bool lbr_op__is_sum(const struct lbr_op *op)
{
	return op->code == LBR_OP_ADD || op->code == LBR_OP_INC;
}

/* "cmov": it takes one of its operands, by the flags. */
static inline bool lbr_op__picks_operand(const struct lbr_op *op)
{
	return op->code == LBR_OP_CMOV;
}

/* "setcc": it turns the flags into 0 or 1. */
static inline bool lbr_op__makes_bool(const struct lbr_op *op)
{
	return op->code == LBR_OP_SETCC;
}

/* "sbb": it turns the carry flag into 0 or -1. */
static inline bool lbr_op__makes_mask(const struct lbr_op *op)
{
	return op->code == LBR_OP_SBB;
}

/* Does it turn the flags into a value, without a jump? */
static inline bool lbr_op__is_select(const struct lbr_op *op)
{
	return lbr_op__picks_operand(op) || lbr_op__makes_bool(op) || lbr_op__makes_mask(op);
}

bool lbr_op__may_select(const struct lbr_op *op);
bool lbr_op__selects_from_operands(const struct lbr_op *op);
bool lbr_op__joins_bools(const struct lbr_op *op);
bool lbr_op__writes_one_register(const struct lbr_op *op);
bool lbr_op__tests_for_zero(const struct lbr_op *op);
bool lbr_op__tests_error_pointer(const struct lbr_op *op);
bool lbr_op__tests_sign(const struct lbr_op *compare, u8 cc);
bool lbr_op__may_give(const struct lbr_op *op, s32 error);
bool lbr_op__computes_error(const struct lbr_op *op, s32 error);
u32 lbr_op__operands_read(const struct lbr_op *op);
enum lbr_merge lbr_op__merge(const struct lbr_op *test, const struct lbr_op *writer);

#endif /* __LBRSNAP_IDIOMS_H */
