// SPDX-License-Identifier: GPL-2.0
/* String and bit instructions, globals, register numberings and conditions; see effects.h. */
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "effects.h"
/* The kernel's instruction decoder lies beside perf, and on no include path. */
#include <../arch/x86/include/asm/insn.h>

/* Fields of a ModRM byte. MODRM_RIP means a %rip-relative operand. */
#define MODRM_MASK	0xc7
#define MODRM_RIP	0x05
#define MODRM_MODE	0xc0
#define MODRM_DISP32	0x80
#define MODRM_SIB	0x04

/* Recognise stos, movs and bt, which struct lbr_op only knows as LBR_OP_OTHER. */
struct lbr_effect lbr_x86__effect(const u8 *bytes, size_t len)
{
	struct lbr_effect effect = { .size = 4 };
	const u8 *end = bytes + len;
	u8 rex = 0;

	for (; bytes + 1 < end && (*bytes == 0xf3 || *bytes == 0x66 || *bytes >> 4 == 4); bytes++) {
		effect.repeats |= *bytes == 0xf3;
		rex = *bytes >> 4 == 4 ? *bytes : 0;
		if (*bytes == 0x66)
			effect.size = 2;
		else if (*bytes >> 3 == 9)
			effect.size = 8;
	}
	if (bytes == end)
		return effect;
	if (!(*bytes & 1))
		effect.size = 1;
	if (*bytes == 0xaa || *bytes == 0xab)
		effect.kind = LBR_EFFECT_FILL;
	else if (*bytes == 0xa4 || *bytes == 0xa5)
		effect.kind = LBR_EFFECT_COPY;
	else if (end - bytes > 2 && bytes[0] == 0x0f &&
		 (bytes[1] == 0xa3 || (bytes[1] == 0xba && (bytes[2] >> 3 & 7) == 4)))
		effect.kind = LBR_EFFECT_BIT_TEST;
	if (effect.kind != LBR_EFFECT_BIT_TEST)
		return effect;
	effect.bit = (struct lbr_operand){
		.kind = bytes[1] == 0xa3 ? LBR_OPERAND_REG : LBR_OPERAND_IMM, .size = 1,
		.reg = (rex & 4) << 1 | (bytes[2] >> 3 & 7), .num = end[-1],
	};
	return effect;
}

/* The address of the global variable that an instruction reads or writes, or 0. */
u64 lbr_x86__global(const u8 *bytes, size_t len, u64 addr)
{
	struct insn insn;

	if (!len || insn_decode(&insn, bytes, len, INSN_MODE_64) || !insn_rip_relative(&insn))
		return 0;
	/* With a segment prefix, it is a per-CPU variable. */
	if (bytes[0] == 0x65)
		return 0;
	return addr + insn.length + insn.displacement.value;
}

/*
 * Call @fn with the address of each global that the code may refer to, until it returns other than
 * 0. For speed the code is scanned and not decoded, so many of the addresses are false.
 */
int lbr_x86__visit_globals(const u8 *code, size_t size, u64 start, int (*fn)(u64 addr, void *arg),
			   void *arg)
{
	static const u8 immediates[] = { 0, 1, 2, 4 };
	int err = 0;

	for (size_t at = 1; !err && at + sizeof(s32) <= size; at++) {
		s32 distance;

		if ((code[at - 1] & MODRM_MASK) != MODRM_RIP)
			continue;
		memcpy(&distance, code + at, sizeof(distance));
		for (size_t i = 0; !err && i < ARRAY_SIZE(immediates); i++)
			err = fn(start + at + sizeof(distance) + immediates[i] + distance, arg);
	}
	return err;
}

/*
 * Call @fn with each 32-bit displacement from a register, as in 0x4d8(%rdi), until it returns
 * other than 0. For speed the code is scanned and not decoded, so many of the offsets are false.
 */
int lbr_x86__visit_offsets(const u8 *code, size_t size, int (*fn)(u32 offset, void *arg), void *arg)
{
	int err = 0;

	for (size_t at = 2; !err && at + sizeof(u32) <= size; at++) {
		bool has_sib = (code[at - 2] & MODRM_MASK) == (MODRM_DISP32 | MODRM_SIB);
		u32 offset;

		if ((code[at - 1] & MODRM_MODE) != MODRM_DISP32 && !has_sib)
			continue;
		memcpy(&offset, code + at, sizeof(offset));
		err = fn(offset, arg);
	}
	return err;
}

/* The register of a system call's argument number @index, from 0. */
enum lbr_reg lbr_x86__syscall_reg(int index)
{
	return lbr_x86__arg_reg(index) == LBR_RCX ? LBR_R10 : lbr_x86__arg_reg(index);
}

/* The register with this DWARF @number, or LBR_NO_REG if it is not a general one. */
enum lbr_reg lbr_x86__dwarf_reg(u64 number)
{
	static const u8 first[] = {
		LBR_RAX, LBR_RDX, LBR_RCX, LBR_RBX, LBR_RSI, LBR_RDI, LBR_RBP, LBR_RSP,
	};

	if (number >= LBR_NR_REGS)
		return LBR_NO_REG;
	return number < ARRAY_SIZE(first) ? first[number] : number;
}

/* The index of @reg in struct pt_regs, seen as an array of u64. */
int lbr_x86__pt_regs_word(enum lbr_reg reg)
{
	static const u8 words[LBR_NR_REGS] = {
		[LBR_R15] = 0, [LBR_R14] = 1, [LBR_R13] = 2, [LBR_R12] = 3, [LBR_RBP] = 4,
		[LBR_RBX] = 5, [LBR_R11] = 6, [LBR_R10] = 7, [LBR_R9] = 8, [LBR_R8] = 9,
		[LBR_RAX] = 10, [LBR_RCX] = 11, [LBR_RDX] = 12, [LBR_RSI] = 13, [LBR_RDI] = 14,
		[LBR_RSP] = 19,
	};

	return words[reg];
}

/*
 * How many bytes @function reads if it is one of get_user()'s helpers, such as __get_user_4; else
 * 0. The helpers take the address in %rax, and return the value in %rdx.
 */
int lbr_x86__get_user_size(const char *function)
{
	return strstarts(function, "__get_user_") ? atoi(strrchr(function, '_') + 1) : 0;
}

/* Is @function copy_from_user()'s "rep movsb"? It leaves the bytes not copied in %rcx. */
bool lbr_x86__is_user_copier(const char *function)
{
	return !strcmp(function, "rep_movs_alternative");
}

/* The flags that a condition code depends on. */
u16 lbr_x86__flags_of(u8 cc)
{
	static const u16 flags[] = {
		LBR_OF, LBR_CF, LBR_ZF, LBR_CF | LBR_ZF, LBR_SF, LBR_PF, LBR_SF | LBR_OF,
		LBR_SF | LBR_OF | LBR_ZF,
	};

	return flags[cc >> 1 & 7];
}

/* Does the condition @cc hold with these flags? */
bool lbr_flags__test(u64 rflags, u8 cc)
{
	bool less = !(rflags & LBR_SF) != !(rflags & LBR_OF);
	const bool holds[] = {
		rflags & LBR_OF, rflags & LBR_CF, rflags & LBR_ZF, rflags & (LBR_CF | LBR_ZF),
		rflags & LBR_SF, rflags & LBR_PF, less, less || (rflags & LBR_ZF),
	};

	return holds[cc / 2 % 8] ^ (cc & 1);
}

/*
 * The C operator, such as "<=", that condition @cc stands for after a cmp, or after a test of a
 * register against itself if @with_zero. NULL if there is none.
 */
const char *lbr_x86__relation(u8 cc, bool with_zero, bool *is_signed)
{
	static const char *const relations[16] = {
		[0x2] = "<", ">=", "==", "!=", "<=", ">", "<", ">=", [0xc] = "<", ">=", "<=", ">",
	};
	bool tests_sign = lbr_x86__flags_of(cc) == LBR_SF;

	*is_signed = lbr_x86__flags_of(cc) & LBR_SF;
	return tests_sign && !with_zero ? NULL : relations[cc & 0xf];
}

/*
 * The truth table of @cc, for a BPF program to look the flags up in. Bit n is set if @cc holds
 * when CF, PF, ZF, SF and OF have the values of bits 0 to 4 of n.
 */
u32 lbr_x86__truth_table(u8 cc)
{
	static const u16 flags[] = { LBR_CF, LBR_PF, LBR_ZF, LBR_SF, LBR_OF };
	u32 table = 0;

	for (u32 row = 0; row < 1U << ARRAY_SIZE(flags); row++) {
		u64 rflags = 0;

		for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
			rflags |= row >> i & 1 ? flags[i] : 0;
		table |= lbr_flags__test(rflags, cc) ? 1U << row : 0;
	}
	return table;
}
