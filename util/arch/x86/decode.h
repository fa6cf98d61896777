/* SPDX-License-Identifier: GPL-2.0 */
/* Where x86 instructions end and where they lead, and the forms that the kernel patches in. */
#ifndef __LBRSNAP_X86_DECODE_H
#define __LBRSNAP_X86_DECODE_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

/* As uname() has it. */
#define LBR_ARCH		"x86_64"

/* int3: a kprobe's breakpoint, and also the padding after a patched return. */
#define LBR_INT3		0xcc
/* The length of a direct call, and so of an ftrace site. */
#define LBR_CALL_LEN		5
#define LBR_ENDBR_LEN		4
/* With call depth tracking or kCFI, a call may enter this far before its function. */
#define LBR_CALL_PADDING	16
/* An ftrace site ends within this many bytes of its function's start. */
#define LBR_ENTRY_LEN		(LBR_ENDBR_LEN + LBR_CALL_LEN)

/* Where control goes after an instruction, with thunks seen through. */
enum lbr_flow {
	LBR_FLOW_NEXT,
	LBR_FLOW_JCC,		/* a conditional jump */
	LBR_FLOW_JMP,		/* a direct jump */
	LBR_FLOW_TABLE,		/* the indirect jump of a switch */
	LBR_FLOW_CALL,		/* the target is 0 for an indirect call */
	LBR_FLOW_TAIL,		/* a jump to another function; the target is 0 if indirect */
	LBR_FLOW_RET,
	LBR_FLOW_STOP,		/* a trap, or a call that does not return */
};

struct lbr_decoded {
	u64	target;		/* of a direct branch, or 0 */
	u8	len;
	u8	flow;
};

struct lbr_decoded lbr_x86__decode(const u8 *bytes, size_t size, u64 addr, int before_len);
u64 lbr_x86__jump_table(const u8 *bytes, int len, int before_len);
bool lbr_x86__is_bug(const u8 *bytes, int len);
u64 lbr_x86__direct_target(const u8 code[LBR_CALL_LEN], u64 addr);
int lbr_x86__ftrace_site(const u8 *code, size_t size);

#endif /* __LBRSNAP_X86_DECODE_H */
