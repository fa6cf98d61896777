// SPDX-License-Identifier: GPL-2.0
/* The emulator that follows error codes: widths, defs, selects, and what a call clobbers. */
#include "lbrsnap/util/arch/x86/indirect.h"
#include "lbrsnap/util/arch/x86/emulator.h"
#include "assemble.h"
#include "unit.h"

#define CC_LESS		0xc
#define CC_BELOW	0x2

FUNCTION(widths, "mov $-22, %eax; movslq %eax, %rdx; mov $1, %cl; movzbl %al, %esi");
FUNCTION(copies, "mov $-22, %ebx; mov %rbx, 8(%rsp); xor %ebx, %ebx; mov 8(%rsp), %ecx\n"
		 "push %rbp; mov 16(%rsp), %rax");
FUNCTION(sums, "mov $5, %eax; lea 3(%rax,%rax,2), %edx; shl $2, %eax; sub %edx, %eax; neg %eax");
FUNCTION(known_select, "mov $-1, %edi; mov $7, %eax; mov $9, %edx; cmp $1, %edi; cmovl %edx, %eax");
FUNCTION(open_select, "cmp $1, %edi; sbb %eax, %eax; and $-22, %eax");
FUNCTION(spoiled, "mov $1, %eax; mov $2, %ebx; mov $3, %edx; rdtsc");
FUNCTION(slots, "movl $1, 16(%rsp); movl $2, 8(%rsp); lea 16(%rsp), %rdi; mov $3, %ebx\n"
		"mov $4, %eax; call *%r11; mov 16(%rsp), %ecx; mov 8(%rsp), %edx");
FUNCTION(member, "lea 8(%rsp), %rdi; call *%r11; movl $-22, 24(%rsp); xor %edi, %edi\n"
		 "call *%r11; mov 24(%rsp), %eax");
FUNCTION(aligned, "movl $1, (%rsp); mov %rsp, %rbp; and $-16, %rsp; movl $2, (%rdi)\n"
		  "mov (%rbp), %eax");

/* Each instruction's stamp is its index. */
static struct lbr_emu run(u64 start, u64 end, enum lbr_outcome force)
{
	struct lbr_text text = {};
	struct lbr_cfg *cfg = lbr_cfg__get(&text, add_function(&text, "f", start, end, true));
	struct lbr_insn_inputs inputs;
	struct lbr_emu m;

	lbr_emu__init(&m);
	for (u32 i = 0; cfg && i < cfg->nr; i++) {
		if (cfg->insns[i].flow == LBR_FLOW_CALL)
			lbr_emu__call(&m, i);
		else
			lbr_emu__run(&m, lbr_cfg__op(cfg, i), i, force, &inputs);
	}
	lbr_text__exit(&text);
	return m;
}

#define RUN(label, force)	run(AT(label), AT(label##_end), force)
#define IS(reg, num, size)	lbr_value__is(&m.regs[LBR_##reg], num, size)

static bool is_new_state(struct lbr_keymap *seen, const struct lbr_emu *m, u32 idx)
{
	struct lbr_key key = {};
	bool is_new;

	lbr_emu__make_key(m, idx, LBR_DEF_NONE, &key);
	is_new = !lbr_keymap__find(seen, &key) && !lbr_keymap__set(seen, &key, seen);
	lbr_key__exit(&key);
	return is_new;
}

/* A walk that confused two of these states would miss a path, and might still claim a proof. */
static void states_are_told_apart(void)
{
	struct lbr_keymap seen;
	struct lbr_emu m;

	lbr_keymap__init(&seen);
	lbr_emu__init(&m);
	expect(is_new_state(&seen, &m, 7));
	expect(!is_new_state(&seen, &m, 7));
	m.flags.known = LBR_CF;
	expect(is_new_state(&seen, &m, 7));
	m.flags.bits = LBR_CF;
	expect(is_new_state(&seen, &m, 6));
	m.regs[LBR_RAX] = (struct lbr_value){ .known = 8 };
	expect(is_new_state(&seen, &m, 6));
	lbr_keymap__exit(&seen);
}

/* The words are those of struct pt_regs. */
static void indirect_calls_name_their_register(void)
{
	static const u8 rax[] = { 0xff, 0xd0 }, padded_r11[] = { 0x2e, 0x2e, 0x41, 0xff, 0xd3 };
	static const u8 through_memory[] = { 0xff, 0x10 };

	expect(lbr_x86__call_word(rax, sizeof(rax)) == 10);
	expect(lbr_x86__call_word(padded_r11, sizeof(padded_r11)) == 6);
	expect(lbr_x86__call_word(padded_r11, sizeof(padded_r11) - 1) == -1);
	expect(lbr_x86__call_word(through_memory, sizeof(through_memory)) == -1);
}

void lbr_unit__emulator(void)
{
	struct lbr_emu m = RUN(widths, LBR_UNKNOWN), other;

	expect(IS(RAX, 0xffffffea, 8) && IS(RDX, -22, 8) && IS(RSI, 0xea, 8));
	expect(IS(RCX, 1, 1) && !IS(RCX, 1, 4));
	expect(!m.regs[LBR_RDI].known && m.regs[LBR_RDI].def == LBR_DEF_REG(LBR_RDI));

	m = RUN(copies, LBR_UNKNOWN);
	expect(IS(RAX, -22, 4) && m.regs[LBR_RAX].def == 0);
	expect(IS(RCX, -22, 4) && m.regs[LBR_RCX].def == 0);
	expect(IS(RBX, 0, 8) && m.regs[LBR_RBX].def == 2);

	m = RUN(sums, LBR_UNKNOWN);
	expect(IS(RDX, 18, 8) && IS(RAX, -2, 4));

	m = RUN(known_select, LBR_UNKNOWN);
	expect(IS(RAX, 9, 8) && m.flags_def == 3);
	expect(lbr_emu__test(&m, CC_LESS) == LBR_TRUE);
	expect(lbr_emu__test(&m, CC_BELOW) == LBR_FALSE);

	m = RUN(open_select, LBR_UNKNOWN);
	expect(!m.regs[LBR_RAX].known);
	other = RUN(open_select, LBR_FALSE);
	expect(lbr_value__is(&other.regs[LBR_RAX], 0, 4));
	m = RUN(open_select, LBR_TRUE);
	expect(IS(RAX, -22, 4));
	expect(lbr_emu__merge(&m, &other, 100) && !m.regs[LBR_RAX].known);
	expect(!lbr_emu__merge(&m, &other, 100));

	m = RUN(spoiled, LBR_UNKNOWN);
	expect(!m.regs[LBR_RAX].known && !m.regs[LBR_RDX].known && IS(RBX, 2, 8));

	/* A call keeps the callee-saved registers, and the slots that it was not given. */
	m = RUN(slots, LBR_UNKNOWN);
	expect(IS(RBX, 3, 8) && IS(RDX, 2, 4) && !m.regs[LBR_RCX].known);
	expect(!m.regs[LBR_RAX].known && m.regs[LBR_RAX].def == 5);

	/* A call may change any member of a struct whose address has ever left the function. */
	m = RUN(member, LBR_UNKNOWN);
	expect(!m.regs[LBR_RAX].known && m.regs[LBR_RAX].def == 4);

	m = RUN(aligned, LBR_UNKNOWN);
	expect(IS(RAX, 1, 4));

	states_are_told_apart();
	indirect_calls_name_their_register();
}
