// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <linux/kernel.h>
#include "indirect.h"

#define PREFIX_CS	0x2e
#define REX_B		0x41

/* By the number that an instruction has for it. */
static const struct {
	const char	*name;
	int		word;	/* of struct pt_regs */
} registers[] = {
	{ "rax", 10 }, { "rcx", 11 }, { "rdx", 12 }, { "rbx", 5 },
	{ "rsp", -1 }, { "rbp", 4 }, { "rsi", 13 }, { "rdi", 14 },
	{ "r8", 9 }, { "r9", 8 }, { "r10", 7 }, { "r11", 6 },
	{ "r12", 3 }, { "r13", 2 }, { "r14", 1 }, { "r15", 0 },
};

/* Of "call *%reg" or "jmp *%reg". The kernel pads one that replaces a thunk's call with %cs. */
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
	return registers[8 * extended + (code[1] & 7)].word;
}

/* The kernel's thunks are named after their register. */
int lbr_x86__thunk_word(const char *name)
{
	const char *suffix = strrchr(name, '_');

	for (size_t i = 0; suffix && i < ARRAY_SIZE(registers); i++) {
		if (!strcmp(suffix + 1, registers[i].name))
			return registers[i].word;
	}
	return -1;
}
