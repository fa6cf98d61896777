/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The hash for indexes of all the kernel's functions by name. Those are built at each start, where
 * a struct hashmap would take ten times as long: it allocates each entry, and hashes each name a
 * byte at a time, and again whenever it grows.
 */
#ifndef __LBRSNAP_NAME_HASH_H
#define __LBRSNAP_NAME_HASH_H

#include <linux/types.h>
#include "lbrsnap/util/array.h"

/* The hash of the @len characters at @name. Any of its bits may serve as an index. */
static inline u32 lbr_name_hash(const char *name, size_t len)
{
	u64 hash = len, word = 0;

	for (size_t at = 0; at + sizeof(word) < len; at += sizeof(word)) {
		memcpy(&word, name + at, sizeof(word));
		hash = lbr_hash__mix(hash, word);
	}
	/* The last word overlaps the one before. */
	if (len >= sizeof(word))
		memcpy(&word, name + len - sizeof(word), sizeof(word));
	else
		memcpy(&word, name, len);
	return lbr_hash__mix(lbr_hash__mix(hash, word), 0);
}

#endif /* __LBRSNAP_NAME_HASH_H */
