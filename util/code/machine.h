/* SPDX-License-Identifier: GPL-2.0 */
/* Runs instructions on partly known values, and remembers where each value came from. */
#ifndef __LBRSNAP_MACHINE_H
#define __LBRSNAP_MACHINE_H

#include "op.h"

/*
 * The caller gives each instruction that it runs a stamp, 0 or more. A value's
 * origin is the stamp of the instruction that made it; copies keep the origin.
 * What was there before the first instruction has a negative origin.
 */
#define LBR_ORIGIN_REG(reg)	(-1 - (s32)(reg))
#define LBR_ORIGIN_OLDER	LBR_ORIGIN_REG(LBR_NR_REGS)
#define LBR_ORIGIN_NONE		(LBR_ORIGIN_OLDER - 1)

struct lbr_value {
	u64	num;		/* the known bytes, or the distance from @base */
	s32	base;		/* if nothing is known: the origin of what it is relative to */
	s32	origin;
	u8	known;		/* how many low bytes */
};

#define LBR_NR_SLOTS 24

struct lbr_slot {
	struct lbr_value value;
	s64	offset;
	s32	base;
	u8	size;		/* 0 if free */
};

struct lbr_machine {
	struct lbr_value regs[LBR_NR_REGS];
	struct lbr_slot	slots[LBR_NR_SLOTS];
	u32		next_slot;
	u16		flags, flags_known;	/* as in RFLAGS */
	s32		flags_origin;
};

/* An instruction with two possible results, such as cmov or "sar $31", is a select. */
enum lbr_outcome {
	LBR_UNKNOWN = -1,
	LBR_FALSE,
	LBR_TRUE,
};

/* What one instruction used. */
struct lbr_inputs {
	s32	values[2];	/* origins, or LBR_ORIGIN_NONE */
	s32	flags;
	s8	outcome;	/* of a select */
	bool	select;
	bool	load;		/* it read memory about which nothing was known */
};

void lbr_machine__init(struct lbr_machine *m);
void lbr_machine__run(struct lbr_machine *m, const struct lbr_op *op, s32 stamp,
		      enum lbr_outcome force, struct lbr_inputs *in);
void lbr_machine__call(struct lbr_machine *m, s32 stamp);
enum lbr_outcome lbr_machine__test(const struct lbr_machine *m, u8 cc);
bool lbr_flags__test(u64 rflags, u8 cc);

/* In state.c */
bool lbr_machine__holds(const struct lbr_machine *m, s32 origin);
bool lbr_machine__merge(struct lbr_machine *m, const struct lbr_machine *other, s32 stamp);
void lbr_machine__keep_only(struct lbr_machine *m, u32 num);
u64 lbr_machine__hash(const struct lbr_machine *m, s32 origin);

static inline struct lbr_value lbr_value__constant(u64 num, s32 origin)
{
	return (struct lbr_value){ .num = num, .known = 8, .origin = origin };
}

static inline struct lbr_value lbr_value__unknown(s32 origin)
{
	return (struct lbr_value){ .base = origin, .origin = origin };
}

static inline u64 lbr_low_bytes(u64 num, u8 size)
{
	return size >= 8 ? num : num & ((1ULL << 8 * size) - 1);
}

static inline bool lbr_value__is(const struct lbr_value *value, u64 num, u8 size)
{
	return value->known >= size && !lbr_low_bytes(value->num ^ num, size);
}

#endif /* __LBRSNAP_MACHINE_H */
