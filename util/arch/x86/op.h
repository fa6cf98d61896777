/* SPDX-License-Identifier: GPL-2.0 */
/* What an instruction does to values, as far as following an error code needs it. */
#ifndef __LBRSNAP_OP_H
#define __LBRSNAP_OP_H

#include <stddef.h>
#include "decode.h"

enum lbr_reg {
	LBR_RAX, LBR_RCX, LBR_RDX, LBR_RBX, LBR_RSP, LBR_RBP, LBR_RSI, LBR_RDI,
	LBR_R8, LBR_R9, LBR_R10, LBR_R11, LBR_R12, LBR_R13, LBR_R14, LBR_R15,
	LBR_NR_REGS,
	LBR_NO_REG = LBR_NR_REGS,
};

/* Code outside util/arch names a register only by its use. */
#define LBR_REG_RESULT		LBR_RAX
#define LBR_REG_STACK		LBR_RSP
#define LBR_REG_FRAME		LBR_RBP
#define LBR_REG_ARG1		LBR_RDI
#define LBR_REG_ARG2		LBR_RSI
#define LBR_REG_ARG3		LBR_RDX
/* The helpers that reach user memory are written in assembly, with conventions of their own. */
#define LBR_REG_GOT_FROM_USER	LBR_RDX
#define LBR_REG_LEFT_TO_COPY	LBR_RCX

/* Masks of registers, by the System V calling convention. */
#define LBR_CALLER_SAVED	0x0fc7
#define LBR_CALLEE_SAVED	0xf038
#define LBR_ARGUMENTS		0x03c6

enum lbr_opcode {
	LBR_OP_UNDECODED,
	LBR_OP_NONE,		/* touches no value */
	LBR_OP_OTHER,		/* not modelled: it writes @clobbers, @dst and perhaps the flags */
	LBR_OP_MOV, LBR_OP_MOVSX, LBR_OP_LEA, LBR_OP_XCHG, LBR_OP_PUSH, LBR_OP_POP, LBR_OP_LEAVE,
	LBR_OP_CMOV, LBR_OP_SETCC,
	/* From here on, arithmetic on @dst and @src. */
	LBR_OP_ADD, LBR_OP_SUB, LBR_OP_ADC, LBR_OP_SBB, LBR_OP_AND, LBR_OP_OR, LBR_OP_XOR,
	LBR_OP_CMP, LBR_OP_TEST, LBR_OP_NEG, LBR_OP_NOT, LBR_OP_INC, LBR_OP_DEC,
	LBR_OP_SHL, LBR_OP_SHR, LBR_OP_SAR, LBR_OP_MUL,
};

enum lbr_operand_kind {
	LBR_OPERAND_NONE,
	LBR_OPERAND_REG,
	LBR_OPERAND_HIGH_BYTE,	/* %ah and its like */
	LBR_OPERAND_IMM,
	LBR_OPERAND_MEM,
	LBR_OPERAND_OPAQUE,	/* a vector register, or memory behind a segment or %rip */
};

struct lbr_operand {
	s64	num;		/* the immediate, or the displacement */
	u8	kind;
	u8	size;
	u8	reg;		/* for memory, the base register */
	u8	index, scale;
};

/* Condition codes. The lowest bit of one negates it. */
#define LBR_CC_BELOW	0x2
#define LBR_CC_EQUAL	0x4
#define LBR_CC_AT_MOST	0x6	/* unsigned */
#define LBR_CC_SIGN	0x8
#define LBR_CC_LESS	0xc
#define LBR_NO_CC	0xff

struct lbr_op {
	struct lbr_operand dst, src;
	u16	clobbers;	/* a mask of registers */
	u8	code;
	u8	cc;		/* x86's condition code, for jcc, cmov and setcc */
	bool	clobbers_flags;
};

/* An instruction with its bytes and address, as the emulator of known_bytes.h needs it. */
struct lbr_machine_insn {
	const struct lbr_op	*op;
	const u8		*bytes;
	u64			addr;
	u8			len;
	bool			may_fault;
};

extern const struct lbr_op lbr_op__unknown;

static inline bool lbr_op__is_decoded(const struct lbr_op *op)
{
	return op->code != LBR_OP_UNDECODED;
}

/* As in "xor %eax, %eax". */
static inline bool lbr_op__has_same_regs(const struct lbr_op *op)
{
	return op->dst.kind == LBR_OPERAND_REG && op->src.kind == LBR_OPERAND_REG &&
	       op->dst.reg == op->src.reg;
}

void lbr_x86__decode_op(const u8 *bytes, size_t len, u64 addr, enum lbr_flow flow,
			struct lbr_op *op);
u8 lbr_x86__condition(const u8 *bytes, size_t len);
u64 lbr_x86__disassemble(const u8 *bytes, size_t len, u64 addr, bool is_branch, char *buf,
			 size_t size);
void lbr_x86__end_thread(void);

#endif /* __LBRSNAP_OP_H */
