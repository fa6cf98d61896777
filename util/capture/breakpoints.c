// SPDX-License-Identifier: GPL-2.0
/* No interface gives the byte under a kprobe, so this reads the kernel's own table of them. */
#include "breakpoints.h"
#include "kprobes.h"
#include "util/event.h"

#define BUCKETS		64
#define MAX_CHAIN	4096

/* In bytes, or -1. */
static int kprobe_member(const struct btf *btf, const char *name)
{
	int id = btf__find_by_name_kind(btf, "kprobe", BTF_KIND_STRUCT);
	const struct btf_type *type = id > 0 ? btf__type_by_id(btf, id) : NULL;

	for (int i = 0; type && i < btf_vlen(type); i++) {
		if (!strcmp(btf__name_by_offset(btf, btf_members(type)[i].name_off), name))
			return btf_member_bit_offset(type, i) / 8;
	}
	return -1;
}

/* Add to @bytes, by address. Finding the table is slow, so only if tracefs lists a probe. */
void lbr_breakpoints__read(struct hashmap *bytes, struct lbr_bpf *bpf, const struct btf *btf)
{
	u64 table, heads[BUCKETS];
	int addr_at, byte_at;

	if (!lbr_kprobes__exist() || kprobe_member(btf, "hlist") != 0)
		return;
	addr_at = kprobe_member(btf, "addr");
	byte_at = kprobe_member(btf, "opcode");
	if (addr_at < 0 || byte_at < 0 ||
	    kallsyms__get_symbol_start("/proc/kallsyms", "kprobe_table", &table) ||
	    lbr_bpf__read_text(bpf, table, heads, sizeof(heads)))
		return;

	for (int bucket = 0; bucket < BUCKETS; bucket++) {
		u64 probe = heads[bucket], addr;
		u8 byte;

		for (int n = 0; probe && n < MAX_CHAIN; n++) {
			if (lbr_bpf__read_text(bpf, probe + addr_at, &addr, sizeof(addr)) ||
			    lbr_bpf__read_text(bpf, probe + byte_at, &byte, sizeof(byte)) ||
			    lbr_bpf__read_text(bpf, probe, &probe, sizeof(probe)))
				break;
			hashmap__set(bytes, addr, (long)byte, NULL, NULL);
		}
	}
}
