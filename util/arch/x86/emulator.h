/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The emulator that follows error codes. It runs instructions on partly known values, and
 * remembers which instruction produced each value. (known_bytes.h is the other emulator, which
 * computes the values at a check.)
 *
 *	slot	a piece of memory whose value is known from a store
 *	select	an instruction with two possible results and no jump: cmov, setcc,
 *		"sbb %eax, %eax", "sar $31, %eax"
 */
#ifndef __LBRSNAP_EMULATOR_H
#define __LBRSNAP_EMULATOR_H

#include <stdint.h>
#include "alu.h"
#include "lbrsnap/util/key.h"

/*
 * The caller gives each instruction that it runs a number of its choice, 0 or more: the stamp. A
 * value's def is the stamp of the instruction that produced it, and copies keep the def. Negative
 * defs are for a register's value on entry, for anything else that is older than the first
 * instruction, and for no value at all.
 */
#define LBR_DEF_REG(reg)	(-1 - (s32)(reg))
#define LBR_DEF_OLDER	LBR_DEF_REG(LBR_NR_REGS)
#define LBR_DEF_NONE		(LBR_DEF_OLDER - 1)

struct lbr_value {
	u64	num;		/* the known bytes, or the offset from @base */
	/* if no byte is known: the def of the value that it is relative to */
	s32	base;
	s32	def;
	u8	known;		/* how many low bytes of @num are known */
};

/* Few functions need more slots. When all are in use, stores evict them round robin. */
#define LBR_NR_SLOTS 24
#define LBR_NOT_EXPOSED INT64_MAX

struct lbr_slot {
	struct lbr_value value;
	s64	offset;
	s32	base;
	u8	size;		/* 0 if free */
	u8	sealed_by;	/* see lbr_emu__seal(); 0 if not sealed */
	bool	overwritten;	/* a call may have changed it, and is now the value's def */
};

struct lbr_emu {
	struct lbr_value regs[LBR_NR_REGS];
	struct lbr_slot	slots[LBR_NR_SLOTS];
	s64		exposed;	/* the lowest offset in the stack whose address was taken */
	u32		next_slot;
	struct lbr_flags flags;
	s32		flags_def;
};

/* What one instruction used. */
struct lbr_insn_inputs {
	s32	values[2];	/* the defs of its operands, or LBR_DEF_NONE */
	s32	flags;
	s8	outcome;	/* of a select */
	bool	select;
	bool	load;		/* it read memory about which nothing was known */
};

void lbr_emu__init(struct lbr_emu *m);
void lbr_emu__run(struct lbr_emu *m, const struct lbr_op *op, s32 stamp, enum lbr_outcome force,
		  struct lbr_insn_inputs *in);
void lbr_emu__call(struct lbr_emu *m, s32 stamp);
void lbr_emu__seal(struct lbr_emu *m, u8 depth);
void lbr_emu__unseal(struct lbr_emu *m, u8 depth, s64 exposed);
enum lbr_outcome lbr_emu__test(const struct lbr_emu *m, u8 cc);

/* In util/code/state.c */
struct lbr_value *lbr_emu__value_at(const struct lbr_emu *m, int i);
bool lbr_emu__holds(const struct lbr_emu *m, s32 def);
bool lbr_emu__merge(struct lbr_emu *m, const struct lbr_emu *other, s32 stamp);
void lbr_emu__keep_only(struct lbr_emu *m, u32 num);
void lbr_emu__make_key(const struct lbr_emu *m, u32 idx, s32 def, struct lbr_key *key);

/* The register that held a value with @def on entry, or LBR_NO_REG if it is no such value. */
static inline u8 lbr_def__register(s32 def)
{
	return def < 0 && def > LBR_DEF_OLDER ? LBR_DEF_REG(0) - def : LBR_NO_REG;
}

static inline struct lbr_value lbr_value__constant(u64 num, s32 def)
{
	return (struct lbr_value){ .num = num, .known = 8, .def = def };
}

static inline struct lbr_value lbr_value__unknown(s32 def)
{
	return (struct lbr_value){ .base = def, .def = def };
}

static inline bool lbr_value__is(const struct lbr_value *value, u64 num, u8 size)
{
	return value->known >= size && !lbr_low_bytes(value->num ^ num, size);
}

#endif /* __LBRSNAP_EMULATOR_H */
