/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the rest of lbrsnap needs from an architecture. Only x86-64 exists. A second one gets a
 * folder beside x86/ with the same headers, and is selected here and in util/arch/Build.
 *
 *	Header		Supplies				Main users
 *	decode.h	an instruction's length, flow and	code/cfg.c, code/jump_tables.c,
 *			target; jump tables, BUG() traps and	capture/host/
 *			ftrace sites
 *	op.h		operands (struct lbr_op), registers	code/, explain/, ui/listing.c
 *			by their use, the calling convention,
 *			disassembly
 *	idioms.h	predicates on a struct lbr_op and on	code/patterns.c, explain/verdict/
 *			condition codes
 *	role.h		which functions are thunks, tracers	capture/engine/trim.c,
 *			and interrupt entries			explain/path/sequence.c
 *	emulator.h,	the emulator that follows an error	code/outcomes.c, explain/verdict/,
 *	facts.h		code to its def				explain/calls/
 *	known_bytes.h	the emulator for the values at a check	explain/values/
 *	alu.h		arithmetic and flags			both emulators
 *	effects.h	struct pt_regs, argument and DWARF	explain/values/,
 *			registers, conditions, globals		capture/host/sysctls.c
 *	layout.h	kernel addresses, names of system call	capture/host/, capture/target/
 *			handlers, what must not be traced
 *	errno_scan.h	a fast scan for errno constants		capture/target/origins.c
 *	indirect.h	the register of an indirect call	capture/engine/probes.c
 *	patch.h		undoing a tracer's patch in saved text	capture/host/text_saver.c
 *
 * This header includes the first four, which all of the analysis uses. The others are included
 * from x86/ where they are needed, and the functions that read machine code are still named
 * lbr_x86__*(), so a port starts by making those names neutral.
 *
 * Code outside util/arch names no register, opcode, condition code or flag; "make lint" checks
 * that. It does assume that an instruction has at most two operands, that a mask of registers fits
 * in 16 bits, and that a conditional jump tests flags which an earlier instruction set.
 *
 * Some knowledge of x86 lives elsewhere, chiefly struct pt_regs and system call numbers in
 * bpf_skel/, and CPUID in capture/host/host.c. Documentation/architecture.md has the list.
 */
#ifndef __LBRSNAP_ARCH_H
#define __LBRSNAP_ARCH_H

#include "x86/decode.h"
#include "x86/idioms.h"
#include "x86/op.h"
#include "x86/role.h"

#endif /* __LBRSNAP_ARCH_H */
