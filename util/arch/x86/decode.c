// SPDX-License-Identifier: GPL-2.0
/* Decodes lengths and control flow with perf's Intel PT decoder. Operands are left to op.c. */
#include <string.h>
#include "decode.h"
#include "util/intel-pt-decoder/intel-pt-insn-decoder.h"

#define OPCODE_CALL	0xe8
#define OPCODE_JMP	0xe9

/* Is this the trap that BUG() and WARN() compile to? Only the bug table tells those two apart. */
bool lbr_x86__is_bug(const u8 *bytes, int len)
{
	/* ud1 comes with an address-size prefix from UBSAN. */
	if (len > 2 && bytes[0] == 0x67)
		bytes++;
	return len >= 2 && bytes[0] == 0x0f && (bytes[1] == 0x0b || bytes[1] == 0xb9);
}

static bool is_trap(const u8 *bytes, int len)
{
	return bytes[0] == LBR_INT3 || lbr_x86__is_bug(bytes, len);
}

/*
 * Is this indirect jump a switch, and not a tail call? @before is the previous instruction. The
 * forms, in the order of the tests below:
 *
 *	notrack jmp *...
 *	jmp *table(,%reg,8)
 *	add %reg, %rax;			jmp *%rax
 *	mov table(,%reg,8), %rax;	jmp *%rax
 */
static bool is_table_jump(const u8 *bytes, const u8 *before, int before_len)
{
	if (bytes[0] == 0x3e)
		return true;
	if ((bytes[0] & 0xf0) == 0x40)
		bytes++;
	if (bytes[1] == 0x24 && (bytes[2] & 0xc7) == 0xc5)
		return true;
	if (before_len == 3 && (before[0] & 0xf8) == 0x48 && before[1] == 0x01)
		return true;
	return before_len == 8 && before[1] == 0x8b && (before[2] & 0xc7) == 0x04 &&
	       (before[3] & 0xc7) == 0xc5;
}

/* Does the instruction that ends at @end read "table(,%reg,8)"? Returns that table, or 0. */
static u64 indexed_table(const u8 *end, int len)
{
	s32 table;

	/* An opcode, ModRM, SIB and the table's address. */
	if (len < 7 || (end[-6] & 0xc7) != 0x04 || (end[-5] & 0xc7) != 0xc5)
		return 0;
	memcpy(&table, end - sizeof(table), sizeof(table));
	return table;
}

/*
 * The address of the table for an LBR_FLOW_TABLE, which follows an instruction of @before_len
 * bytes. 0 if its entries are relative, as they are only in position-independent code.
 */
u64 lbr_x86__jump_table(const u8 *bytes, int len, int before_len)
{
	return indexed_table(bytes + len, len) ?: indexed_table(bytes, before_len);
}

/*
 * Decode the instruction at @bytes, which follows one of @before_len bytes.
 * What cannot be decoded is a one-byte LBR_FLOW_STOP.
 */
struct lbr_decoded lbr_x86__decode(const u8 *bytes, size_t size, u64 addr, int before_len)
{
	struct lbr_decoded insn = { .len = 1, .flow = LBR_FLOW_STOP };
	struct intel_pt_insn pt;

	if (intel_pt_get_insn(bytes, size, 1, &pt) || pt.length < 1)
		return insn;
	insn.len = pt.length;
	if (pt.branch == INTEL_PT_BR_CONDITIONAL || pt.branch == INTEL_PT_BR_UNCONDITIONAL)
		insn.target = addr + pt.length + pt.rel;

	if (pt.op == INTEL_PT_OP_JCC || pt.op == INTEL_PT_OP_LOOP)
		insn.flow = LBR_FLOW_JCC;
	else if (pt.op == INTEL_PT_OP_CALL)
		insn.flow = LBR_FLOW_CALL;
	else if (pt.op == INTEL_PT_OP_RET)
		insn.flow = LBR_FLOW_RET;
	else if (pt.op == INTEL_PT_OP_JMP && insn.target)
		insn.flow = LBR_FLOW_JMP;
	else if (pt.op == INTEL_PT_OP_JMP && is_table_jump(pt.buf, bytes - before_len, before_len))
		insn.flow = LBR_FLOW_TABLE;
	else if (pt.op == INTEL_PT_OP_JMP)
		insn.flow = LBR_FLOW_TAIL;
	else if (pt.op == INTEL_PT_OP_OTHER && !is_trap(bytes, pt.length))
		insn.flow = LBR_FLOW_NEXT;
	return insn;
}

/* Where the "call rel32" or "jmp rel32" at @addr goes, or 0 if @code is neither. */
u64 lbr_x86__direct_target(const u8 code[LBR_CALL_LEN], u64 addr)
{
	s32 distance;

	if (code[0] != OPCODE_CALL && code[0] != OPCODE_JMP)
		return 0;
	memcpy(&distance, code + 1, sizeof(distance));
	return addr + LBR_CALL_LEN + distance;
}

/* The kernel turns the endbr64 of a function that no pointer leads to into one of these nops. */
static bool is_endbr(const u8 *code)
{
	return !memcmp(code, "\xf3\x0f\x1e\xfa", LBR_ENDBR_LEN) ||
	       !memcmp(code, "\x66\x0f\x1f\x00", LBR_ENDBR_LEN) ||
	       !memcmp(code, "\x0f\x1f\x40", 3);
}

/*
 * The offset of what may be the ftrace site in a function's first bytes, or -1. An idle site is a
 * nop. A traced one is a call or, for fexit from Linux 6.19, a jump. A function without a site can
 * also begin with a call or a jump, so the caller must check that lbr_x86__direct_target() at the
 * offset is 0 or a tracer.
 */
int lbr_x86__ftrace_site(const u8 *code, size_t size)
{
	int at = size >= LBR_ENTRY_LEN && is_endbr(code) ? LBR_ENDBR_LEN : 0;

	if (size < LBR_CALL_LEN)
		return -1;
	if (code[at] == OPCODE_CALL || code[at] == OPCODE_JMP ||
	    !memcmp(code + at, "\x0f\x1f\x44\x00\x00", LBR_CALL_LEN))
		return at;
	return -1;
}
