// SPDX-License-Identifier: GPL-2.0
/* Decodes operands with capstone into struct lbr_op, and disassembles for display. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <capstone/capstone.h>
#include <linux/kernel.h>
#include "op.h"

#define REG4(q, d, w, b) { X86_REG_##q, X86_REG_##d, X86_REG_##w, X86_REG_##b }
#define REG_N(n) REG4(R##n, R##n##D, R##n##W, R##n##B)

static const u16 reg_names[LBR_NR_REGS][4] = {
	REG4(RAX, EAX, AX, AL), REG4(RCX, ECX, CX, CL), REG4(RDX, EDX, DX, DL),
	REG4(RBX, EBX, BX, BL), REG4(RSP, ESP, SP, SPL), REG4(RBP, EBP, BP, BPL),
	REG4(RSI, ESI, SI, SIL), REG4(RDI, EDI, DI, DIL),
	REG_N(8), REG_N(9), REG_N(10), REG_N(11), REG_N(12), REG_N(13), REG_N(14), REG_N(15),
};

static const u16 high_bytes[] = { X86_REG_AH, X86_REG_CH, X86_REG_DH, X86_REG_BH };

#define OP(name, code) [X86_INS_##name] = LBR_OP_##code

static const u8 opcodes[X86_INS_ENDING] = {
	OP(NOP, NONE), OP(ENDBR64, NONE), OP(LFENCE, NONE), OP(MFENCE, NONE), OP(PAUSE, NONE),
	OP(STAC, NONE), OP(CLAC, NONE), OP(CLI, NONE), OP(STI, NONE),
	OP(MOV, MOV), OP(MOVABS, MOV), OP(MOVZX, MOV), OP(MOVSX, MOVSX), OP(MOVSXD, MOVSX),
	OP(CDQE, MOVSX), OP(CWDE, MOVSX), OP(LEA, LEA), OP(XCHG, XCHG),
	OP(PUSH, PUSH), OP(PUSHFQ, PUSH), OP(POP, POP), OP(LEAVE, LEAVE),
	OP(ADD, ADD), OP(SUB, SUB), OP(ADC, ADC), OP(SBB, SBB), OP(AND, AND), OP(OR, OR),
	OP(XOR, XOR), OP(CMP, CMP), OP(TEST, TEST), OP(NEG, NEG), OP(NOT, NOT), OP(INC, INC),
	OP(DEC, DEC), OP(SHL, SHL), OP(SAL, SHL), OP(SHR, SHR), OP(SAR, SAR), OP(IMUL, MUL),
};

/* Threads cannot share a handle of capstone's. */
static __thread csh capstone;
static __thread cs_insn *scratch;

/* capstone has one syntax for a whole process, and AT&T's lists the destination last. */
static void open_capstone(void)
{
	/* The first cs_open() fills tables that all threads share. */
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&lock);
	if (capstone || cs_open(CS_ARCH_X86, CS_MODE_64, &capstone) == CS_ERR_OK) {
		cs_option(capstone, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
		cs_option(capstone, CS_OPT_DETAIL, CS_OPT_ON);
		scratch = cs_malloc(capstone);
	}
	pthread_mutex_unlock(&lock);
}

/* Free the calling thread's capstone handle. Call this before a thread that decoded exits. */
void lbr_x86__end_thread(void)
{
	if (scratch)
		cs_free(scratch, 1);
	scratch = NULL;
	if (capstone)
		cs_close(&capstone);
}

static cs_insn *disassemble(const u8 *bytes, size_t len, uint64_t addr)
{
	if (!scratch)
		open_capstone();
	return scratch && cs_disasm_iter(capstone, &bytes, &len, &addr, scratch) ? scratch : NULL;
}

static u8 find_reg(unsigned int name)
{
	for (u8 reg = 0; reg < LBR_NR_REGS; reg++) {
		for (int size = 0; size < 4; size++) {
			if (reg_names[reg][size] == name)
				return reg;
		}
		if (reg < ARRAY_SIZE(high_bytes) && high_bytes[reg] == name)
			return reg;
	}
	return LBR_NO_REG;
}

static struct lbr_operand convert(const cs_x86_op *from)
{
	struct lbr_operand to = { .kind = LBR_OPERAND_OPAQUE, .size = from->size };

	if (from->type == X86_OP_IMM) {
		to.kind = LBR_OPERAND_IMM;
		to.num = from->imm;
	} else if (from->type == X86_OP_REG && find_reg(from->reg) != LBR_NO_REG) {
		to.reg = find_reg(from->reg);
		to.kind = to.reg < ARRAY_SIZE(high_bytes) && high_bytes[to.reg] == from->reg ?
			  LBR_OPERAND_HIGH_BYTE : LBR_OPERAND_REG;
	} else if (from->type == X86_OP_MEM && from->mem.segment == X86_REG_INVALID &&
		   from->mem.base != X86_REG_RIP) {
		to.kind = LBR_OPERAND_MEM;
		to.reg = find_reg(from->mem.base);
		to.index = find_reg(from->mem.index);
		to.scale = from->mem.scale;
		to.num = from->mem.disp;
	}
	return to;
}

static u16 written_regs(const cs_insn *insn, bool *flags)
{
	u8 nr_read, nr_written;
	cs_regs read, written;
	u16 mask = 0;

	if (cs_regs_access(capstone, insn, read, &nr_read, written, &nr_written) != CS_ERR_OK)
		return 1 << LBR_RAX | 1 << LBR_RCX | 1 << LBR_RDX;
	for (int i = 0; i < nr_written; i++) {
		*flags |= written[i] == X86_REG_EFLAGS;
		if (find_reg(written[i]) != LBR_NO_REG)
			mask |= 1 << find_reg(written[i]);
	}
	return mask;
}

/* Fill in what the instruction leaves implicit. False if that is not a form we model. */
static bool add_implicit_operands(struct lbr_op *op, const cs_insn *insn)
{
	const cs_x86 *x86 = &insn->detail->x86;
	u8 size = insn->id == X86_INS_CDQE ? 8 : 4;

	if (insn->id == X86_INS_CDQE || insn->id == X86_INS_CWDE) {
		op->dst = (struct lbr_operand){ .kind = LBR_OPERAND_REG, .size = size };
		op->src = (struct lbr_operand){ .kind = LBR_OPERAND_REG, .size = size / 2 };
	} else if (op->code == LBR_OP_MUL) {
		/* Only "imul $imm, %reg, %reg" on one register. */
		return x86->op_count == 3 && x86->operands[1].type == X86_OP_REG &&
		       x86->operands[1].reg == x86->operands[2].reg;
	} else if (op->code >= LBR_OP_NEG && x86->op_count == 1) {
		op->src = (struct lbr_operand){ .kind = LBR_OPERAND_IMM, .num = 1 };
	}
	return op->dst.size <= 8 && op->src.size <= 8;
}

/* Fill in @op, which must be zeroed. A branch, as @flow says, gets only its condition code. */
void lbr_x86__decode_op(const u8 *bytes, size_t len, u64 addr, enum lbr_flow flow,
			struct lbr_op *op)
{
	const cs_insn *insn;
	const cs_x86 *x86;

	op->cc = flow == LBR_FLOW_JCC ? lbr_x86__condition(bytes, len) : LBR_NO_CC;
	op->code = LBR_OP_NONE;
	if (flow != LBR_FLOW_NEXT)
		return;

	op->code = LBR_OP_OTHER;
	insn = disassemble(bytes, len, addr);
	if (!insn) {
		op->clobbers = 1 << LBR_RAX | 1 << LBR_RCX | 1 << LBR_RDX;
		op->clobbers_flags = true;
		return;
	}
	x86 = &insn->detail->x86;
	if (x86->op_count)
		op->dst = convert(&x86->operands[x86->op_count - 1]);
	if (x86->op_count > 1)
		op->src = convert(&x86->operands[0]);

	if (x86->opcode[0] == 0x0f && ((x86->opcode[1] & 0xf0) == 0x40 ||
				       (x86->opcode[1] & 0xf0) == 0x90)) {
		op->code = x86->opcode[1] & 0x80 ? LBR_OP_SETCC : LBR_OP_CMOV;
		op->cc = x86->opcode[1] & 0xf;
		return;
	}
	op->code = opcodes[insn->id];
	if (op->code != LBR_OP_UNDECODED && add_implicit_operands(op, insn))
		return;

	op->code = LBR_OP_OTHER;
	op->clobbers = written_regs(insn, &op->clobbers_flags);
	if (insn->id == X86_INS_CMPXCHG)
		op->clobbers |= 1 << LBR_RAX;
	if (insn->id == X86_INS_BT) {
		op->src = op->dst;
		op->dst.kind = LBR_OPERAND_NONE;
	}
	/* capstone 4 omits the flags of some instructions, so assume that these write them. */
	op->clobbers_flags |= op->clobbers || insn->id == X86_INS_BT ||
			      x86->prefix[0] == X86_PREFIX_LOCK;
}

/* The condition code of a conditional jump; LBR_NO_CC for jrcxz and loop. */
u8 lbr_x86__condition(const u8 *bytes, size_t len)
{
	const u8 *end = bytes + len;

	if (len < 2)
		return LBR_NO_CC;
	if (len >= 6 && end[-6] == 0x0f && (end[-5] & 0xf0) == 0x80)
		return end[-5] & 0xf;
	return (end[-2] & 0xf0) == 0x70 ? end[-2] & 0xf : LBR_NO_CC;
}

/* Capstone 5 writes a negative 64-bit immediate as an unsigned decimal number, and 4 in hex. */
static void print_with_operands(const cs_insn *insn, char *buf, size_t size)
{
	const char *text = insn->op_str;
	char *rest = NULL;
	unsigned long long value = 0;

	if (text[0] == '$' && text[1] >= '1' && text[1] <= '9')
		value = strtoull(text + 1, &rest, 10);
	if ((s64)value < 0)
		scnprintf(buf, size, "%-7s $-%#llx%s", insn->mnemonic, -value, rest);
	else
		scnprintf(buf, size, "%-7s %s", insn->mnemonic, text);
}

/* Print in AT&T syntax. Returns a direct branch's target, which is not printed; or 0. */
u64 lbr_x86__disassemble(const u8 *bytes, size_t len, u64 addr, bool is_branch, char *buf,
			 size_t size)
{
	const cs_insn *insn = disassemble(bytes, len, addr);
	const cs_x86 *x86 = insn ? &insn->detail->x86 : NULL;
	bool direct = x86 && is_branch && x86->op_count == 1 &&
		      x86->operands[0].type == X86_OP_IMM && insn->op_str[0] != '$';

	if (!insn)
		scnprintf(buf, size, "(unknown)");
	else if (direct || !insn->op_str[0])
		scnprintf(buf, size, "%s", insn->mnemonic);
	else
		print_with_operands(insn, buf, size);
	return direct ? x86->operands[0].imm : 0;
}

/* An instruction that clobbers everything, for when there is no memory to decode into. */
const struct lbr_op lbr_op__unknown = {
	.code = LBR_OP_OTHER, .cc = LBR_NO_CC, .clobbers = 0xffff, .clobbers_flags = true,
};
