/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A probe at one check, which reads the compared values when the check goes the failing way. They
 * wait in a slot for the task's stack until the failure is delivered.
 */
#ifndef __LBRSNAP_BPF_WATCH_H
#define __LBRSNAP_BPF_WATCH_H

#include "context.h"
#include "kernel_types.h"
#include "lbrsnap_data.h"
#include "probes.h"
#include "tasks.h"

/* A prime, so that stack addresses spread over all slots. Two stacks in one slot lose values. */
#define NR_SEEN 127

/* Set by the recorder, before it places the probe. */
struct lbrsnap_watch watch;

static struct lbrsnap_seen seen_by_stack[NR_SEEN];

static __always_inline struct lbrsnap_seen *seen_on(__u64 stack)
{
	__u64 slot = stack % NR_SEEN;

	barrier_var(slot);
	return &seen_by_stack[slot < NR_SEEN ? slot : 0];
}

/*
 * Identifies the current system call, so that an untraced call's values are not given to the next.
 */
static __always_inline __u64 call_key(__u64 stack)
{
	static const __u8 regs[] = { REG_ORIG_AX, REG_IP, REG_SP, REG_DI, REG_SI, REG_DX, REG_R10 };
	__u64 key = stack;

#pragma unroll
	for (int i = 0; i < sizeof(regs); i++)
		key = key * 0x9e3779b97f4a7c15ULL + user_reg(regs[i]);
	return key;
}

/* The row of the truth table is CF, PF, ZF, SF and OF, from bits 0, 2, 6, 7 and 11 of RFLAGS. */
static __always_inline bool watched_check_fails(__u64 flags)
{
	__u32 row = (flags & 1) | (flags >> 1 & 2) | (flags >> 4 & 12) | (flags >> 7 & 16);

	return watch.fails >> row & 1;
}

static __always_inline void forget_hits(struct lbrsnap_seen *seen)
{
	seen->nr_hits = 0;
	__builtin_memset(seen->nr_stops, 0, sizeof(seen->nr_stops));
}

static __always_inline struct lbrsnap_seen *claim_seen(const __u64 *regs)
{
	__u64 stack = stack_of(regs[REG_SP]), key = call_key(stack);
	struct lbrsnap_seen *seen = seen_on(stack);

	if (seen->call != key || seen->addr != watch.addr)
		forget_hits(seen);
	seen->call = key;
	seen->addr = watch.addr;
	return seen;
}

static __always_inline void read_watched(const __u64 *regs)
{
	struct lbrsnap_seen *seen;

	if (!watched_check_fails(regs[REG_FLAGS]) || !task_wanted())
		return;
	seen = claim_seen(regs);
	seen->nr_hits++;
	__builtin_memset(seen->sizes, 0, sizeof(seen->sizes));
	bpf_probe_read_kernel(seen->words, LBRSNAP_REGS * sizeof(*regs), regs);
	for (int i = 0; i < LBRSNAP_READS; i++) {
		__u64 base = watch.bases[i], *to = &seen->words[LBRSNAP_REGS + i];
		__u32 size = ((watch.sizes[i] - 1) & 7) + 1;

		barrier_var(base);
		if (!watch.sizes[i] || base > LBRSNAP_REGS + LBRSNAP_READS)
			return;
		*to = 0;
		seen->addrs[i] = seen->words[base] + watch.offsets[i];
		seen->sizes[i] = size * is_zero(bpf_probe_read_kernel(to, size,
								      (void *)seen->addrs[i]));
	}
}

/* Another stack may take the slot over meanwhile, so its owner is checked after the copy. */
static __always_inline void store_seen(void *ctx, struct lbrsnap_seen *to)
{
	const struct lbrsnap_seen *seen;
	__u64 stack;

	forget_hits(to);
	if (!watch.addr)
		return;
	stack = stack_of(as_number(ctx));
	seen = seen_on(stack);
	bpf_probe_read_kernel(to, sizeof(*to), seen);
	if (to->call != call_key(stack) || seen->call != to->call)
		forget_hits(to);
}

/* At the end of a call, so that no later one is given its values. */
static __always_inline void forget_seen(void *ctx)
{
	if (setup.seen_at && watch.addr)
		forget_hits(seen_on(stack_of(as_number(ctx))));
}

SEC("kprobe")
int on_watch(__u64 *regs)
{
	read_watched(regs);
	return 0;
}

/* on_watch() for a hardware breakpoint, whose context can only be read a word at a time. */
SEC("perf_event")
int on_breakpoint(volatile __u64 *ctx)
{
	__u64 regs[LBRSNAP_REGS];

#pragma unroll
	for (int i = 0; i < LBRSNAP_REGS; i++)
		regs[i] = ctx[i];
	for (int i = 0; i < LBRSNAP_BREAKPOINTS; i++) {
		struct lbrsnap_seen *seen;

		if (regs[REG_IP] != watch.breakpoints[i] || !task_wanted())
			continue;
		seen = claim_seen(regs);
		seen->nr_stops[i]++;
		seen->flags[i] = regs[REG_FLAGS];
	}
	if (regs[REG_IP] == watch.addr)
		read_watched(regs);
	return 0;
}

#endif /* __LBRSNAP_BPF_WATCH_H */
