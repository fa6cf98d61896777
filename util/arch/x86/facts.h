/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A fact is what a test has shown about a value that the emulator does not know. After
 *
 *	call	foo
 *	test	%eax, %eax
 *	jne	out
 *
 * the result is 0 if the jump falls through. If it is taken, the result is still unknown but not
 * 0, so it cannot be mistaken for success later.
 */
#ifndef __LBRSNAP_X86_FACTS_H
#define __LBRSNAP_X86_FACTS_H

#include "emulator.h"

enum lbr_fact {
	LBR_FACT_NONE,
	LBR_FACT_TRUE,		/* its lowest byte is not 0 */
	LBR_FACT_NOT_ZERO,	/* its low 32 bits are not 0 */
	LBR_FACT_NOT_NULL,
	LBR_FACT_ERROR,
	LBR_FACT_NO_ERROR,
	LBR_FACT__NR,
};

/* A fact is stored in a value's def. The value's base still identifies its copies. */
#define LBR_FACT_DEF (INT32_MAX - LBR_FACT__NR)

static inline enum lbr_fact lbr_value__fact(const struct lbr_value *value)
{
	return !value->known && value->def > LBR_FACT_DEF ? value->def - LBR_FACT_DEF :
								  LBR_FACT_NONE;
}

static inline void lbr_value__set_fact(struct lbr_value *value, enum lbr_fact fact)
{
	value->def = LBR_FACT_DEF + fact;
}

static inline bool lbr_value__is_copy_of(const struct lbr_value *a, const struct lbr_value *b)
{
	return !a->known && !b->known && a->base == b->base && a->num == b->num;
}

bool lbr_emu__assume(struct lbr_emu *m, const struct lbr_op *compare, u8 cc, bool is_true);

#endif /* __LBRSNAP_X86_FACTS_H */
