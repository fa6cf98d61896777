/* SPDX-License-Identifier: GPL-2.0 */
/* The names of generic netlink families, whose numbers differ from boot to boot. */
#ifndef __LBRSNAP_GENL_H
#define __LBRSNAP_GENL_H

#include <stddef.h>
#include <linux/types.h>

void lbr_genl__name(u16 family, u8 command, char *buf, size_t size);

#endif /* __LBRSNAP_GENL_H */
