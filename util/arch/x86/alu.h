/* SPDX-License-Identifier: GPL-2.0 */
/* x86's arithmetic and flags, on numbers that are known. */
#ifndef __LBRSNAP_ALU_H
#define __LBRSNAP_ALU_H

#include "effects.h"

/* The direction of a conditional jump, or of a select (see emulator.h). */
enum lbr_outcome {
	LBR_UNKNOWN = -1,
	LBR_FALSE,
	LBR_TRUE,
};

/* The values of the flags, and a mask of those that are known. Both are laid out like RFLAGS. */
struct lbr_flags {
	u16	bits, known;
};

enum lbr_outcome lbr_flags__outcome(struct lbr_flags flags, u8 cc);
u64 lbr_op__compute(const struct lbr_op *op, u64 dst, u64 src, bool carry, struct lbr_flags *flags);

static inline u64 lbr_low_bytes(u64 num, u8 size)
{
	return size >= sizeof(num) ? num : num & ((1ULL << 8 * size) - 1);
}

static inline u64 lbr_sign_extend(u64 num, u8 size)
{
	int shift = size && size < sizeof(num) ? 64 - 8 * size : 0;

	return (s64)(num << shift) >> shift;
}

#endif /* __LBRSNAP_ALU_H */
