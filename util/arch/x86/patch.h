/* SPDX-License-Identifier: GPL-2.0 */
/* Undoing, in a copy of the kernel's text, what a tracer has patched in. */
#ifndef __LBRSNAP_PATCH_H
#define __LBRSNAP_PATCH_H

#include <string.h>
#include "decode.h"

/* Make the function at @code read as it does when nothing is attached to it. */
static inline void lbr_x86__clear_ftrace_site(u8 *code, size_t size)
{
	int offset = lbr_x86__ftrace_site(code, size);

	if (offset >= 0)
		memcpy(code + offset, "\x0f\x1f\x44\x00\x00", LBR_CALL_LEN);
}

#endif /* __LBRSNAP_PATCH_H */
