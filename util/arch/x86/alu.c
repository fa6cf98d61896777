// SPDX-License-Identifier: GPL-2.0
/* Computes the results and flags of arithmetic instructions, for both emulators. */
#include "alu.h"

/* Whether condition @cc holds, or LBR_UNKNOWN if it depends on a flag that is not known. */
enum lbr_outcome lbr_flags__outcome(struct lbr_flags flags, u8 cc)
{
	if (cc == LBR_NO_CC || (lbr_x86__flags_of(cc) & ~flags.known))
		return LBR_UNKNOWN;
	return lbr_flags__test(flags.bits, cc) ? LBR_TRUE : LBR_FALSE;
}

static bool is_negative(u64 num, u8 size)
{
	return (s64)lbr_sign_extend(num, size) < 0;
}

/* @bits gets the carry and the overflow. */
static u64 compute(u8 code, u64 a, u64 b, bool carry, u8 size, u16 *bits)
{
	int count = b & (size == sizeof(u64) ? 63 : 31);
	u64 result;

	switch (code) {
	case LBR_OP_NEG:
		return compute(LBR_OP_SUB, 0, a, false, size, bits);
	case LBR_OP_ADD:
	case LBR_OP_ADC:
	case LBR_OP_INC:
		result = lbr_low_bytes(a + b + carry, size);
		*bits |= result < a || (carry && result == a) ? LBR_CF : 0;
		*bits |= is_negative(~(a ^ b) & (a ^ result), size) ? LBR_OF : 0;
		return result;
	case LBR_OP_SUB:
	case LBR_OP_SBB:
	case LBR_OP_DEC:
	case LBR_OP_CMP:
		result = a - b - carry;
		*bits |= a < b || (carry && a == b) ? LBR_CF : 0;
		*bits |= is_negative((a ^ b) & (a ^ result), size) ? LBR_OF : 0;
		return result;
	case LBR_OP_AND:
	case LBR_OP_TEST:
		return a & b;
	case LBR_OP_OR:
		return a | b;
	case LBR_OP_XOR:
		return a ^ b;
	case LBR_OP_NOT:
		return ~a;
	case LBR_OP_SHL:
		return a << count;
	case LBR_OP_SHR:
		return a >> count;
	case LBR_OP_SAR:
		return (s64)lbr_sign_extend(a, size) >> count;
	default:
		return a * b;
	}
}

/* The flags that are known after an instruction whose operands are known. */
static u16 flags_defined(u8 code, u64 src)
{
	switch (code) {
	case LBR_OP_MUL:
	case LBR_OP_NOT:
		return 0;
	case LBR_OP_SHL:
	case LBR_OP_SHR:
	case LBR_OP_SAR:
		return src & 31 ? LBR_ZF | LBR_SF : 0;
	case LBR_OP_INC:
	case LBR_OP_DEC:
		return LBR_ZF | LBR_SF | LBR_OF;
	default:
		return LBR_ZF | LBR_SF | LBR_OF | LBR_CF;
	}
}

/* The result of an arithmetic @op on those operands, and the flags that it leaves. */
u64 lbr_op__compute(const struct lbr_op *op, u64 dst, u64 src, bool carry, struct lbr_flags *flags)
{
	u8 size = op->dst.size;
	u64 result;

	*flags = (struct lbr_flags){ .known = flags_defined(op->code, src) };
	result = compute(op->code, lbr_low_bytes(dst, size), lbr_low_bytes(src, size), carry, size,
			 &flags->bits);
	result = lbr_low_bytes(result, size);
	flags->bits |= result ? 0 : LBR_ZF;
	flags->bits |= is_negative(result, size) ? LBR_SF : 0;
	return result;
}
