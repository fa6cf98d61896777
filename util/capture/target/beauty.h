/* SPDX-License-Identifier: GPL-2.0 */
/* The flags and commands of system calls, by name, as perf trace shows them. */
#ifndef __LBRSNAP_BEAUTY_H
#define __LBRSNAP_BEAUTY_H

#include "lbrsnap/util/capture/host/types.h"

bool lbr_beauty__number(const struct lbr_signature *sig, const char *syscall, int index,
			const u64 *words, char *buf, size_t size);
void lbr_beauty__sockaddr(const void *data, size_t len, char *buf, size_t size);

#endif /* __LBRSNAP_BEAUTY_H */
