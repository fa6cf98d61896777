/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which word of struct pt_regs holds the target of an indirect call, so that a probe on the call
 * can read it. Both functions return -1 if there is none.
 */
#ifndef __LBRSNAP_INDIRECT_H
#define __LBRSNAP_INDIRECT_H

#include <stddef.h>
#include <linux/types.h>

/* Prefixes, a REX byte, the opcode and its ModRM byte. */
#define LBR_MAX_INDIRECT_LEN 8

int lbr_x86__call_word(const u8 *code, size_t size);
int lbr_x86__thunk_word(const char *name);

#endif /* __LBRSNAP_INDIRECT_H */
