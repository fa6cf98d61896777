/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads a call's arguments and result, whether the program is on fexit, a kprobe or a tracepoint.
 */
#ifndef __LBRSNAP_CONTEXT_H
#define __LBRSNAP_CONTEXT_H

#include "kernel_types.h"
#include "lbrsnap_data.h"

const volatile struct lbrsnap_setup setup;
const volatile struct lbrsnap_point point SEC(".rodata.point");

/* 1 if @x is 0, and else 0, without a branch. */
static __always_inline __u64 is_zero(__u64 x)
{
	__u64 negated = -x;

	/* Or the compiler would see what this is, and make it a branch. */
	barrier_var(negated);
	x = (x | negated) >> 63;
	barrier_var(x);
	return x ^ 1;
}

/*
 * The verifier follows every turn of a "for" loop, on every path that leads to it, and does so
 * again for each attach point. It follows a callback of bpf_loop() only once or twice. So all long
 * loops are callbacks, of this type, which util/capture/engine/copies.c finds by its name.
 *
 * Before Linux 6.7 the verifier sees only a callback's first turn, and removes what is dead in that
 * one. So a callback must not branch on a member of its context that starts as a constant and is
 * then changed.
 */
static __attribute__((used)) long loop_step(__u64 index, void *context)
{
	return 1;
}

/* Turn a pointer into a plain number. The verifier allows little arithmetic on a pointer. */
static __always_inline __u64 as_number(const void *pointer)
{
	__u64 number;

	bpf_probe_read_kernel(&number, sizeof(number), &pointer);
	return number;
}

static __always_inline __u64 read_word(__u64 addr)
{
	__u64 word;

	bpf_probe_read_kernel(&word, sizeof(word), (void *)addr);
	return word;
}

/* One of the first four arguments, as a plain number. This takes no branch. */
static __always_inline __u64 read_arg(void *ctx, const int index)
{
	const int regs[] = { REG_DI, REG_SI, REG_DX, REG_CX };
	__u64 word = 0;

	if (unlikely(point.is_kprobe))
		return ((volatile __u64 *)ctx)[regs[index]];
	if (unlikely(point.is_tracepoint))
		return ((volatile __u64 *)ctx)[index];
	bpf_get_func_arg(ctx, index, &word);
	return word;
}

/* The whole return register. This takes no branch. */
static __always_inline __u64 read_result(void *ctx)
{
	__u64 word = 0;

	if (unlikely(point.is_kprobe))
		return ((volatile __u64 *)ctx)[REG_AX];
	bpf_get_func_ret(ctx, &word);
	return word;
}

/* A register as the program left it when it made the current system call. */
static __always_inline __u64 user_reg(const int reg)
{
	return ((__u64 *)bpf_task_pt_regs(bpf_get_current_task_btf()))[reg];
}

/* The lowest address of the current task's kernel stack. */
static __always_inline __u64 task_stack(void)
{
	struct task_struct___lbrsnap *task = (void *)bpf_get_current_task();

	return (__u64)BPF_CORE_READ(task, stack);
}

/* An interrupt has a stack of its own. */
static __always_inline bool is_on_task_stack(__u64 addr)
{
	__u64 end = as_number((void *)bpf_task_pt_regs(bpf_get_current_task_btf()));
	__u64 start = task_stack();

	return addr - start < end - start;
}

static __always_inline bool user_is_compat(void)
{
	return user_reg(REG_CS) == USER32_CS;
}

/*
 * The address at which a trampoline's own return address lies. Its frame is:
 *
 *	ctx[0 .. n-1]	the arguments
 *	ctx[n]		the result
 *	ctx[n+1]	the saved frame pointer
 *	ctx[n+2]	the return address, just after the function's ftrace site
 */
static __always_inline __u64 trampoline_return_slot(void *ctx)
{
	return as_number(ctx) + (bpf_get_func_arg_cnt(ctx) + 2) * sizeof(__u64);
}

/*
 * The return address that the call chain lacks, or 0. At its ftrace site a function has not made
 * its frame yet, so the frame pointer unwinder goes straight to its caller's caller.
 */
static __always_inline __u64 skipped_caller(void *ctx)
{
	__u64 site, slot;

	if (!setup.frame_pointers || point.is_tracepoint || (point.is_kprobe && point.at_exit))
		return 0;
	if (point.is_kprobe)
		return read_word(((volatile __u64 *)ctx)[REG_SP]);

	/* A trampoline that has no exit program keeps no result, and is a word shorter. */
	site = bpf_get_func_ip(ctx);
	slot = trampoline_return_slot(ctx);
	if (read_word(slot) - site < 16)
		return read_word(slot + sizeof(__u64));
	return read_word(slot - sizeof(__u64)) - site < 16 ? read_word(slot) : 0;
}

#endif /* __LBRSNAP_CONTEXT_H */
