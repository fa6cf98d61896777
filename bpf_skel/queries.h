/* SPDX-License-Identifier: GPL-2.0 */
/* Programs that are never attached: the recorder runs them to ask the kernel something. */
#ifndef __LBRSNAP_BPF_QUERIES_H
#define __LBRSNAP_BPF_QUERIES_H

#include "context.h"
#include "kernel_types.h"
#include "snapshot.h"

/* Run by the recorder: note what the driver's state looks like with our branch filter. */
SEC("raw_tp")
int learn_filter(void *ctx)
{
	const struct cpu_hw_events *cpuc;

	if (&cpu_hw_events) {
		cpuc = bpf_this_cpu_ptr(&cpu_hw_events);
		our_filter = filter_state(cpuc);
	}
	return 0;
}

/* Run by the recorder, with a CPU: has AMD's driver cleared our filter there? */
SEC("raw_tp")
int check_filter(__u64 *args)
{
	const struct cpu_hw_events *cpuc;

	if (!&cpu_hw_events)
		return 0;
	cpuc = bpf_per_cpu_ptr(&cpu_hw_events, args[0]);
	return cpuc && cpuc->lbr_users && filter_state(cpuc) == (our_filter & ~(1ULL << 63)) &&
	       filter_state(cpuc) != our_filter;
}

/* Run by the recorder: does the helper work? */
SEC("raw_tp")
int try_snapshot(void *ctx)
{
	if (!setup.use_lbr)
		return 0;
	return bpf_get_branch_snapshot(text_chunk, sizeof(scratches[0][0].branches),
				       point.snapshot_flags);
}

/* Run by the recorder, with an address and a size. It works where there is no /proc/kcore. */
SEC("raw_tp")
int read_text(__u64 *args)
{
	__u64 size = args[1];

	barrier_var(size);
	return size <= sizeof(text_chunk) ?
	       bpf_probe_read_kernel(text_chunk, size, (void *)args[0]) : -1;
}

#endif /* __LBRSNAP_BPF_QUERIES_H */
