/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An LBR in software, for machines without one. A kprobe on each conditional jump writes its
 * address and RFLAGS to a ring. While a target runs, its stack has such a ring. Each task has a
 * stack of its own, and so have each CPU's interrupts. So they never share a ring, and a ring
 * follows its task through sleeps.
 */
#ifndef __LBRSNAP_PROBES_H
#define __LBRSNAP_PROBES_H

#include "context.h"
#include "kernel_types.h"
#include "lbrsnap_data.h"

/* Set by the recorder, each time that it has added probes. */
__u32 probe_epoch;

static struct lbrsnap_hits no_hits;

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, __u64);
	__type(value, struct lbrsnap_hits);
} rings SEC(".maps");

/* For a probe on an indirect call: the word of struct pt_regs that holds the target. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u32);
} call_regs SEC(".maps");

/* Which stack an address is on: the task's own, or else that of this CPU's interrupts. */
static __always_inline __u64 stack_of(__u64 addr)
{
	return is_on_task_stack(addr) ? task_stack() : bpf_get_smp_processor_id();
}

static __always_inline struct lbrsnap_hits *ring_of(__u64 stack_address)
{
	__u64 stack = stack_of(stack_address);

	return bpf_map_lookup_elem(&rings, &stack);
}

static __always_inline void add_hit(struct lbrsnap_hits *hits, __u32 ip, __u32 value)
{
	hits->ring[hits->nr++ % LBRSNAP_HITS] = (struct lbrsnap_hit){ ip, value };
}

static __always_inline void open_ring(__u64 frame)
{
	struct lbrsnap_hits *hits = ring_of(frame);
	__u64 stack = stack_of(frame);

	/*
	 * Stacks grow down, so an owner at or below this frame is left over from an earlier call.
	 */
	if (!hits || hits->owner <= frame) {
		bpf_map_update_elem(&rings, &stack, &no_hits, BPF_ANY);
		hits = ring_of(frame);
		if (!hits)
			return;
		hits->owner = frame;
		hits->epoch = probe_epoch;
		hits->since = bpf_ktime_get_ns();
	}
	add_hit(hits, 0, frame);
}

static __always_inline void close_ring(__u64 frame)
{
	struct lbrsnap_hits *hits = ring_of(frame);
	__u64 stack = stack_of(frame);

	if (hits && hits->owner == frame)
		bpf_map_delete_elem(&rings, &stack);
}

SEC("kprobe")
int on_probe(__u64 *regs)
{
	struct lbrsnap_hits *hits = ring_of(regs[REG_SP]);
	__u32 ip = regs[REG_IP] - 1, *reg;
	__u64 value = regs[REG_FLAGS];

	if (!hits)
		return 0;
	reg = bpf_map_lookup_elem(&call_regs, &ip);
	if (reg)
		bpf_probe_read_kernel(&value, sizeof(value),
				      (void *)as_number(regs) + 8 * (*reg % NR_REGS));
	add_hit(hits, ip, value);
	return 0;
}

#endif /* __LBRSNAP_PROBES_H */
