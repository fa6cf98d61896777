/* SPDX-License-Identifier: GPL-2.0 */
/* The names of capabilities. */
#ifndef __LBRSNAP_CAPABILITIES_H
#define __LBRSNAP_CAPABILITIES_H

#include <linux/types.h>

const char *lbr_capability__name(u64 number);

#endif /* __LBRSNAP_CAPABILITIES_H */
