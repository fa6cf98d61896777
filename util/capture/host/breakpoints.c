// SPDX-License-Identifier: GPL-2.0
/* No interface gives the byte under a kprobe, so this reads the kernel's own table of them. */
#include "breakpoints.h"

/* The kernel's KPROBE_TABLE_SIZE. */
#define BUCKETS		64
/* The most probes read from a bucket, whose list may change meanwhile and so seem endless. */
#define MAX_CHAIN	4096

/*
 * Fill @bytes with a map from each kprobe's address to the byte that its int3 has replaced. If the
 * table cannot be read, @bytes is left as it is, and the saved text keeps the int3.
 */
void lbr_breakpoints__read(struct hashmap *bytes, const struct lbr_kmem *kmem,
			   const struct lbr_ksyms *ksyms, const struct lbr_btf *btf)
{
	u64 table = lbr_ksyms__landmark(ksyms, "kprobe_table", 0), heads[BUCKETS];
	int addr_at, byte_at;

	if (!table || lbr_btf__offset_of(btf, "kprobe", "hlist") != 0)
		return;
	addr_at = lbr_btf__offset_of(btf, "kprobe", "addr");
	byte_at = lbr_btf__offset_of(btf, "kprobe", "opcode");
	if (addr_at < 0 || byte_at < 0 || lbr_kmem__read(kmem, table, heads, sizeof(heads)))
		return;

	for (int bucket = 0; bucket < BUCKETS; bucket++) {
		u64 probe = heads[bucket], addr;
		u8 byte;

		for (int n = 0; probe && n < MAX_CHAIN; n++) {
			if (lbr_kmem__read(kmem, probe + addr_at, &addr, sizeof(addr)) ||
			    lbr_kmem__read(kmem, probe + byte_at, &byte, sizeof(byte)) ||
			    lbr_kmem__read(kmem, probe, &probe, sizeof(probe)))
				break;
			hashmap__set(bytes, addr, (long)byte, NULL, NULL);
		}
	}
}
