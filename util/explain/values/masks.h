/* SPDX-License-Identifier: GPL-2.0 */
/* The names of the bits in the members that most checks of files and mounts test. */
#ifndef __LBRSNAP_MASKS_H
#define __LBRSNAP_MASKS_H

#include <stdbool.h>
#include <linux/types.h>

bool lbr_mask__spell(const char *owner, const char *member, u64 mask, char *buf, size_t size);

#endif /* __LBRSNAP_MASKS_H */
