// SPDX-License-Identifier: GPL-2.0
/* The longer predicates on instructions; see idioms.h. */
#include <errno.h>
#include "lbrsnap/util/errnos.h"
#include "idioms.h"

/* Might @op be a select, with only two results, as "sbb", "sar $31" and "and $8" are? */
bool lbr_op__may_select(const struct lbr_op *op)
{
	return lbr_op__is_select(op) || op->code == LBR_OP_ADC ||
	       (op->src.kind == LBR_OPERAND_IMM &&
		(op->code == LBR_OP_AND || op->code == LBR_OP_SAR || op->code == LBR_OP_SHR));
}

/* Do the operands of the select @op go into its result? Other selects only test theirs. */
bool lbr_op__selects_from_operands(const struct lbr_op *op)
{
	return op->code == LBR_OP_CMOV || op->code == LBR_OP_SBB || op->code == LBR_OP_ADC;
}

/* Can @op combine two conditions without a jump, as in "if (a | b)" or "if (a & b)"? */
bool lbr_op__joins_bools(const struct lbr_op *op)
{
	return op->code == LBR_OP_OR || op->code == LBR_OP_AND || op->code == LBR_OP_XOR ||
	       lbr_op__only_compares(op);
}

/* Is one register, apart from the flags, all that @op changes? */
bool lbr_op__writes_one_register(const struct lbr_op *op)
{
	return op->dst.kind == LBR_OPERAND_REG && lbr_op__writes_dst(op) &&
	       op->code != LBR_OP_OTHER && op->code != LBR_OP_XCHG && op->code != LBR_OP_POP;
}

bool lbr_op__tests_for_zero(const struct lbr_op *op)
{
	if (op->code == LBR_OP_CMP && op->dst.kind == LBR_OPERAND_REG)
		return op->src.kind == LBR_OPERAND_IMM && !op->src.num;
	return lbr_op__tests_register(op);
}

static u32 address_registers(const struct lbr_operand *operand)
{
	return operand->kind == LBR_OPERAND_MEM ? 1U << operand->reg | 1U << operand->index : 0;
}

static u32 value_register(const struct lbr_operand *operand)
{
	return operand->kind == LBR_OPERAND_REG || operand->kind == LBR_OPERAND_HIGH_BYTE ?
	       1U << operand->reg : 0;
}

/* A mask of the registers that @op's operands read, as values or in addresses. */
u32 lbr_op__operands_read(const struct lbr_op *op)
{
	u32 regs = address_registers(&op->dst) | address_registers(&op->src) |
		   value_register(&op->src);
	bool only_writes = op->code == LBR_OP_MOV || op->code == LBR_OP_MOVSX ||
			   op->code == LBR_OP_LEA || op->code == LBR_OP_POP;

	if (!only_writes)
		regs |= value_register(&op->dst);
	return regs & ~(1U << LBR_NO_REG);
}

/* Is @op the "cmp $-4096, %rax" of IS_ERR()? */
bool lbr_op__tests_error_pointer(const struct lbr_op *op)
{
	return op->code == LBR_OP_CMP && op->dst.size == sizeof(u64) &&
	       op->src.kind == LBR_OPERAND_IMM && op->src.num == -LBR_MAX_ERRNO - 1;
}

/* Does a conditional on @cc after @compare ask whether a value is negative, or an error? */
bool lbr_op__tests_sign(const struct lbr_op *compare, u8 cc)
{
	if (compare->code == LBR_OP_CMP && compare->src.kind == LBR_OPERAND_IMM)
		return compare->src.num < 0 && compare->src.num >= -LBR_MAX_ERRNO - 1;
	cc &= ~1;
	return cc == LBR_CC_SIGN || (cc == LBR_CC_LESS && compare->code == LBR_OP_TEST);
}

/*
 * Can @op compute @error from operands that are not constants? A compiler turns "err < 0 ? err :
 * 0" into an "and" of err with its own sign, and "ok ? 0 : -ENOENT" into a sum of the error and a
 * multiple of ok.
 */
bool lbr_op__may_give(const struct lbr_op *op, s32 error)
{
	bool has_constant = op->src.kind == LBR_OPERAND_IMM && op->dst.size == sizeof(error);

	if (op->code == LBR_OP_LEA || (op->code == LBR_OP_ADD && has_constant))
		return (s32)op->src.num == error && op->dst.size == sizeof(error);
	if ((op->code == LBR_OP_SUB || op->code == LBR_OP_DEC) && has_constant)
		return (s32)op->src.num == -error;
	return op->code == LBR_OP_NEG ||
	       (op->code == LBR_OP_AND && op->src.kind == LBR_OPERAND_REG);
}

/*
 * Can @op be the last step of a branchless "cond ? @error : 0"?
 *
 *	sbb %eax, %eax		0 or -1, which is already -EPERM
 *	and $-22, %eax		0 or -EINVAL
 */
bool lbr_op__computes_error(const struct lbr_op *op, s32 error)
{
	if (error == -EPERM && (op->code == LBR_OP_SBB || op->code == LBR_OP_NEG))
		return true;
	return lbr_op__masks(op) && (s32)op->src.num == error;
}

/* The form of merged test that @test may be. @writer produced its operand, or is NULL. */
enum lbr_merge lbr_op__merge(const struct lbr_op *test, const struct lbr_op *writer)
{
	if (test->code == LBR_OP_OR || (writer && writer->code == LBR_OP_OR))
		return LBR_MERGE_OR;
	if (test->src.kind != LBR_OPERAND_IMM)
		return LBR_MERGE_NONE;
	if (lbr_op__tests_bits(test))
		return test->src.num & (test->src.num - 1) ? LBR_MERGE_MASK : LBR_MERGE_NONE;
	if (!writer)
		return LBR_MERGE_NONE;
	if (writer->code == LBR_OP_LEA || writer->code == LBR_OP_SUB ||
	    writer->code == LBR_OP_DEC || lbr_op__is_sum(writer))
		return LBR_MERGE_RANGE;
	return writer->code == LBR_OP_AND ? LBR_MERGE_MASK : LBR_MERGE_NONE;
}
