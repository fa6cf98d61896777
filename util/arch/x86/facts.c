// SPDX-License-Identifier: GPL-2.0
/* Turns the direction of a conditional jump into a fact about the tested value; see facts.h. */
#include "facts.h"
#include "idioms.h"

#define CC_AT_MOST_SIGNED 0xe

static void set_copies(struct lbr_emu *m, struct lbr_value old, struct lbr_value new)
{
	for (int i = 0; i < LBR_NR_REGS + LBR_NR_SLOTS; i++) {
		struct lbr_value *value = i < LBR_NR_REGS ? &m->regs[i] :
							    &m->slots[i - LBR_NR_REGS].value;

		if (lbr_value__is_copy_of(value, &old))
			*value = new;
	}
}

static bool learn(struct lbr_emu *m, struct lbr_value value, enum lbr_fact fact)
{
	struct lbr_value new = value;

	lbr_value__set_fact(&new, fact);
	set_copies(m, value, new);
	return true;
}

static bool is_not_zero(enum lbr_fact fact, u8 size)
{
	return fact == LBR_FACT_TRUE || (fact == LBR_FACT_NOT_NULL && size == sizeof(u64)) ||
	       ((fact == LBR_FACT_NOT_ZERO || fact == LBR_FACT_ERROR) && size >= sizeof(u32));
}

static bool assume_equal(struct lbr_emu *m, struct lbr_value value, s64 number, u8 size)
{
	struct lbr_value new = lbr_value__constant(number, value.base);
	enum lbr_fact fact = lbr_value__fact(&value);

	if (number ? number < 0 && fact == LBR_FACT_NO_ERROR : is_not_zero(fact, size))
		return false;
	new.known = size;
	set_copies(m, value, new);
	return true;
}

static bool assume_not_zero(struct lbr_emu *m, struct lbr_value value, u8 size)
{
	if (lbr_value__fact(&value))
		return true;
	if (size == sizeof(u64))
		return learn(m, value, LBR_FACT_NOT_NULL);
	return learn(m, value, size == sizeof(u8) ? LBR_FACT_TRUE : LBR_FACT_NOT_ZERO);
}

static bool assume_error(struct lbr_emu *m, struct lbr_value value, bool is_error)
{
	if (lbr_value__fact(&value) == (is_error ? LBR_FACT_NO_ERROR : LBR_FACT_ERROR))
		return false;
	return learn(m, value, is_error ? LBR_FACT_ERROR : LBR_FACT_NO_ERROR);
}

/*
 * Assume that condition @cc is @is_true after @compare, whose register has not changed since, and
 * apply what follows to all copies of the tested value. False if that contradicts an earlier fact.
 */
bool lbr_emu__assume(struct lbr_emu *m, const struct lbr_op *compare, u8 cc, bool is_true)
{
	bool with_zero = lbr_op__tests_for_zero(compare);
	u8 size = compare->dst.size, holds = cc ^ !is_true;
	struct lbr_value value;

	if (compare->dst.kind != LBR_OPERAND_REG || m->regs[compare->dst.reg].known)
		return true;
	value = m->regs[compare->dst.reg];
	if (holds == LBR_CC_EQUAL && with_zero)
		return assume_equal(m, value, 0, size);
	if (holds == LBR_CC_EQUAL && compare->code == LBR_OP_CMP &&
	    compare->src.kind == LBR_OPERAND_IMM)
		return assume_equal(m, value, compare->src.num, size);
	if (lbr_cc__tests_equality(cc))
		return !with_zero || assume_not_zero(m, value, size);
	if (lbr_op__tests_error_pointer(compare) && (cc & ~1) == LBR_CC_AT_MOST)
		return assume_error(m, value, holds != LBR_CC_AT_MOST);
	if (!with_zero || size < sizeof(u32))
		return true;
	if ((cc & ~1) == LBR_CC_SIGN || (cc & ~1) == LBR_CC_LESS)
		return assume_error(m, value, !(holds & 1));
	return holds != (CC_AT_MOST_SIGNED ^ 1) || assume_error(m, value, false);
}
