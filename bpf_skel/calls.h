/* SPDX-License-Identifier: GPL-2.0 */
/* What the function tracer needs of BPF: the tasks to trace, and samples of the others. */
#ifndef __LBRSNAP_BPF_CALLS_H
#define __LBRSNAP_BPF_CALLS_H

#include "context.h"
#include "kernel_types.h"
#include "lbrsnap_data.h"
#include "signals.h"
#include "tasks.h"

#define MAX_CGROUP_DEPTH 32

struct css_set___calls {
	struct cgroup___signals *dfl_cgrp;
} __attribute__((preserve_access_index));

/* Shared with the recorder. */
struct lbrsnap_ticks ticks;
__u64 cgroup_id;

static __always_inline bool is_under_cgroup(struct task_struct___lbrsnap *task)
{
	struct css_set___calls *set = (void *)BPF_CORE_READ(task, cgroups);
	/* struct cgroup begins with its own css. */
	struct cgroup_subsys_state___signals *css = (void *)BPF_CORE_READ(set, dfl_cgrp);

	for (int i = 0; css && i < MAX_CGROUP_DEPTH; i++) {
		if (BPF_CORE_READ(css, cgroup, kn, id) == cgroup_id)
			return true;
		css = BPF_CORE_READ(css, parent);
	}
	return false;
}

/* set_ftrace_pid takes the ids of the first PID namespace, which the recorder may not be in. */
SEC("iter/task")
int list_tasks(struct bpf_iter__task___lbrsnap *ctx)
{
	struct task_struct___lbrsnap *task = ctx->task;
	__u32 pid, tid;
	bool wanted;

	if (!task)
		return 0;
	pid = BPF_CORE_READ(task, tgid);
	tid = BPF_CORE_READ(task, pid);
	if (setup.tasks_excluded)
		wanted = pid != recorder_pid && is_under_cgroup(task);
	else
		wanted = is_marked(pid, tid) || (command_pid && visible_id(task) == command_pid);
	if (wanted)
		bpf_seq_write(ctx->meta->seq, &tid, sizeof(tid));
	return 0;
}

/* At a timer's tick: sample where other processes are, to learn what the tracer costs them. */
SEC("perf_event")
int on_tick(void *ctx)
{
	__u64 frames[LBRSNAP_TICK_FRAMES] = {};
	__u32 slot;

	if (is_recorder() || task_wanted())
		return 0;
	bpf_get_stack(ctx, frames, sizeof(frames), 0);
	slot = __sync_fetch_and_add(&ticks.nr, 1) % LBRSNAP_TICKS;
	for (int i = 0; i < LBRSNAP_TICK_FRAMES; i++)
		ticks.frames[slot][i] = frames[i];
	return 0;
}

#endif /* __LBRSNAP_BPF_CALLS_H */
