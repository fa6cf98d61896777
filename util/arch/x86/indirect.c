// SPDX-License-Identifier: GPL-2.0
/* Finds the register that an indirect call goes through; see indirect.h. */
#include <string.h>
#include "effects.h"
#include "indirect.h"

#define PREFIX_CS	0x2e
#define REX_B		0x41

/* Indexed by enum lbr_reg, which is also a register's number in an instruction. */
static const char *const reg_names[LBR_NR_REGS] = {
	"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi",
	"r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15",
};

static int word_of(enum lbr_reg reg)
{
	return reg == LBR_RSP ? -1 : lbr_x86__pt_regs_word(reg);
}

/* For "call *%reg" or "jmp *%reg". Where one replaces a thunk, the kernel pads it with %cs. */
int lbr_x86__call_word(const u8 *code, size_t size)
{
	const u8 *end = code + size;
	bool extended;

	while (code < end && *code == PREFIX_CS)
		code++;
	extended = code < end && *code == REX_B;
	code += extended;
	if (end - code < 2 || code[0] != 0xff || code[1] < 0xc0)
		return -1;
	return word_of(8 * extended + (code[1] & 7));
}

/* For a thunk, which is named after its register: __x86_indirect_thunk_rax. */
int lbr_x86__thunk_word(const char *name)
{
	const char *suffix = strrchr(name, '_');

	for (int reg = 0; suffix && reg < LBR_NR_REGS; reg++) {
		if (!strcmp(suffix + 1, reg_names[reg]))
			return word_of(reg);
	}
	return -1;
}
