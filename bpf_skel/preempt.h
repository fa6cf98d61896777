/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A trampoline marks a program as running on its CPU, and skips it while the mark is set. If a task
 * is preempted within the program, every other task on that CPU goes unseen until the first runs
 * again. So the program disables preemption.
 *
 * bpf_preempt_enable() alone would switch tasks at once, with the mark still set. With interrupts
 * off it cannot, and the switch then comes when the trampoline leaves its RCU section, after it has
 * cleared the mark.
 *
 * That leaves a few instructions on either side, and a program that every system call passes is
 * still preempted there now and then. So it gets a spare program on a kretprobe, which handles any
 * call that the first has missed. A kretprobe is never preempted, but it wastes more LBR entries,
 * which is why it is only the spare.
 */
#ifndef __LBRSNAP_BPF_PREEMPT_H
#define __LBRSNAP_BPF_PREEMPT_H

#include "context.h"
#include "kernel_types.h"
#include "lbrsnap_data.h"

extern void bpf_preempt_disable(void) __ksym __weak;
extern void bpf_preempt_enable(void) __ksym __weak;
extern void bpf_local_irq_save(unsigned long *flags) __ksym __weak;
extern void bpf_local_irq_restore(unsigned long *flags) __ksym __weak;

/* This takes no conditional branch. */
static __always_inline void hold_cpu(void)
{
	if (likely(point.holds_cpu))
		bpf_preempt_disable();
}

static __always_inline void release_cpu(void)
{
	unsigned long flags;

	if (unlikely(!point.holds_cpu))
		return;
	bpf_local_irq_save(&flags);
	bpf_preempt_enable();
	bpf_local_irq_restore(&flags);
}

/* By thread id. The first program leaves the id here, and the spare program takes it away. */
static __u32 handled[LBRSNAP_OPEN_CALLS];

static __always_inline void mark_handled(void)
{
	__u32 tid = bpf_get_current_pid_tgid();

	handled[tid % LBRSNAP_OPEN_CALLS] = tid;
}

static __always_inline bool was_handled(void)
{
	__u32 tid = bpf_get_current_pid_tgid();

	return __sync_lock_test_and_set(&handled[tid % LBRSNAP_OPEN_CALLS], 0) == tid;
}

#endif /* __LBRSNAP_BPF_PREEMPT_H */
