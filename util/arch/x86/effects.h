/* SPDX-License-Identifier: GPL-2.0 */
/* What reading the values at a check needs beyond struct lbr_op: the ABI, flags and globals. */
#ifndef __LBRSNAP_EFFECTS_H
#define __LBRSNAP_EFFECTS_H

#include "op.h"

#define LBR_NR_ARG_REGS		6
/* sizeof(struct pt_regs), in words. */
#define LBR_PT_REGS_SIZE	21

/* The bits of RFLAGS that a condition can test. */
#define LBR_CF	0x001
#define LBR_PF	0x004
#define LBR_ZF	0x040
#define LBR_SF	0x080
#define LBR_OF	0x800

enum lbr_effect_kind {
	LBR_EFFECT_OTHER,
	LBR_EFFECT_FILL,	/* stos */
	LBR_EFFECT_COPY,	/* movs */
	LBR_EFFECT_BIT_TEST,	/* bt, which writes nothing but the flags */
};

struct lbr_effect {
	u8	kind;
	u8	size;		/* of one element of a fill or a copy */
	bool	repeats;
	struct lbr_operand bit;	/* for bt, the number of the bit that is tested */
};

struct lbr_effect lbr_x86__effect(const u8 *bytes, size_t len);
u64 lbr_x86__global(const u8 *bytes, size_t len, u64 addr);
int lbr_x86__visit_globals(const u8 *code, size_t size, u64 start, int (*fn)(u64 addr, void *arg),
			   void *arg);
int lbr_x86__visit_offsets(const u8 *code, size_t size, int (*fn)(u32 offset, void *arg),
			   void *arg);
enum lbr_reg lbr_x86__syscall_reg(int index);
enum lbr_reg lbr_x86__dwarf_reg(u64 number);
int lbr_x86__pt_regs_word(enum lbr_reg reg);
int lbr_x86__get_user_size(const char *function);
bool lbr_x86__is_user_copier(const char *function);
u16 lbr_x86__flags_of(u8 cc);
bool lbr_flags__test(u64 rflags, u8 cc);
const char *lbr_x86__relation(u8 cc, bool with_zero, bool *is_signed);
u32 lbr_x86__truth_table(u8 cc);

/* The register of a function's argument number @index, from 0. */
static inline enum lbr_reg lbr_x86__arg_reg(int index)
{
	static const u8 regs[] = { LBR_RDI, LBR_RSI, LBR_RDX, LBR_RCX, LBR_R8, LBR_R9 };

	return regs[index];
}

#endif /* __LBRSNAP_EFFECTS_H */
