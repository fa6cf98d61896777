/* SPDX-License-Identifier: GPL-2.0 */
/* A quick look through machine code for constants that are errors. */
#ifndef __LBRSNAP_ERRNO_SCAN_H
#define __LBRSNAP_ERRNO_SCAN_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

bool lbr_x86__has_errno_constant(const u8 *code, size_t size);

#endif /* __LBRSNAP_ERRNO_SCAN_H */
