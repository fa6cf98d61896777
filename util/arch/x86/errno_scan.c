// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the functions that can make an error, so that deep tracing hooks only those. Decoding the
 * whole kernel would take most of a second, so this matches bytes without decoding. A false match
 * only costs a hook that never sees an error of its own.
 */
#include <string.h>
#include "errno_scan.h"

#define LAST_ERRNO		133
#define FIRST_INTERNAL		512
#define LAST_INTERNAL		531
/* An opcode, a ModRM byte, a SIB byte and a displacement can precede an immediate. */
#define MAX_BEFORE_IMMEDIATE	7
/* How far apart the compiler may schedule the two halves of "sbb; and". */
#define MAX_MASK_DISTANCE	12

static bool is_errno(s32 value)
{
	return (value < 0 && value >= -LAST_ERRNO) ||
	       (value <= -FIRST_INTERNAL && value >= -LAST_INTERNAL);
}

/* The length of a ModRM byte and of the address that it introduces. */
static int operand_length(const u8 *modrm)
{
	int mode = modrm[0] >> 6, base = modrm[0] & 7, len = 1;

	if (mode == 3)
		return len;
	if (base == 4) {
		base = modrm[1] & 7;
		len++;
	}
	if (mode == 1)
		return len + 1;
	return mode == 2 || base == 5 ? len + 4 : len;
}

/* Is the 32-bit value at @at the immediate of a mov, or of an "and" with %eax? */
static bool is_immediate(const u8 *code, size_t at)
{
	if (at && ((code[at - 1] & 0xf8) == 0xb8 || code[at - 1] == 0x25))
		return true;
	for (size_t len = 2; len <= MAX_BEFORE_IMMEDIATE && len <= at; len++) {
		const u8 *insn = code + at - len;

		if (insn[0] == 0xc7 && !(insn[1] & 0x38) && 1U + operand_length(insn + 1) == len)
			return true;
	}
	return false;
}

/* "cond ? -EINVAL : 0" becomes a mask from sbb, neg or sar, and then "and $-22". */
static bool follows_mask(const u8 *code, size_t at)
{
	for (size_t back = 2; back <= MAX_MASK_DISTANCE && back <= at; back++) {
		const u8 *insn = code + at - back;

		if ((insn[0] == 0x19 && insn[1] >= 0xc0) ||
		    (insn[0] == 0xf7 && (insn[1] & 0xf8) == 0xd8) ||
		    (insn[0] == 0xc1 && (insn[1] & 0xf8) == 0xf8))
			return true;
	}
	return false;
}

static bool has_wide_constant(const u8 *code, size_t size)
{
	for (const u8 *at = code + 3; at < code + size; at++) {
		s32 value;

		at = memchr(at, 0xff, code + size - at);
		if (!at)
			break;
		memcpy(&value, at - 3, sizeof(value));
		if (is_errno(value) && is_immediate(code, at - 3 - code))
			return true;
	}
	return false;
}

/* Opcode 0x83 has a one-byte immediate. "or $-1" is the short way to load -EPERM. */
static bool has_narrow_constant(const u8 *code, size_t size)
{
	for (const u8 *at = code; at + 2 < code + size; at++) {
		at = memchr(at, 0x83, code + size - 2 - at);
		if (!at)
			break;
		if ((at[1] & 0xf8) == 0xc8 && at[2] == 0xff)
			return true;
		if ((at[1] & 0xf8) == 0xe0 && at[2] >= 0x80 && follows_mask(code, at - code))
			return true;
	}
	return false;
}

/* Does the code seem to load a negative errno, as "mov $-22, %eax" does? */
bool lbr_x86__has_errno_constant(const u8 *code, size_t size)
{
	return has_wide_constant(code, size) || has_narrow_constant(code, size);
}
