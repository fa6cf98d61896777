/* SPDX-License-Identifier: GPL-2.0 */
/* Forks, exits and who reaps whom, from which the report finds the process that gave a status. */
#ifndef __LBRSNAP_BPF_PROCESSES_H
#define __LBRSNAP_BPF_PROCESSES_H

#include "args.h"
#include "context.h"
#include "evidence.h"
#include "kernel_types.h"
#include "lbrsnap_data.h"
#include "repeats.h"
#include "snapshot.h"
#include "tasks.h"

#define CLONE_THREAD		0x10000
#define SIGNAL_GROUP_EXIT	0x4

/* A process that is traced only through --follow. */
struct daemon {
	__u32 hops;		/* requests between the command and it */
	__u32 is_serving;	/* it has read a traced request, and not yet answered */
};

/* By process id. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct daemon);
} daemons SEC(".maps");

static __u32 nr_daemon_children;

/* NULL for the command's own processes. */
static __always_inline struct daemon *current_daemon(void)
{
	__u32 pid = current_pid();

	return setup.follow_daemons ? bpf_map_lookup_elem(&daemons, &pid) : NULL;
}

/* Send an event of the current process. @other is a pid in the recorder's namespace. */
static __always_inline void send_task_event(enum lbrsnap_task_event_kind kind, __u32 other,
					    __s32 status)
{
	struct task_struct___lbrsnap *task = (void *)bpf_get_current_task();
	__u64 time = bpf_ktime_get_ns();
	struct lbrsnap_raw_event *r = reserve_event(own_ring());

	if (!r) {
		lose_if(1, cpu_group(), LBRSNAP_LOST_RING_FULL);
		return;
	}
	begin_notice(r, time, LBRSNAP_TASK_EVENT);
	describe_other(r, BPF_CORE_READ(task, group_leader));
	r->calls = own_history()->calls;
	story_of(r)->task_event.kind = kind;
	story_of(r)->task_event.other = other;
	story_of(r)->task_event.status = status;
	bpf_ringbuf_submit(r, wakeup_flag(own_ring()));
}

/* A daemon's child is a daemon too. False if there have been too many. */
static __always_inline bool inherit_daemon(__u32 child)
{
	const struct daemon *parent = current_daemon();

	if (!parent)
		return true;
	return __sync_fetch_and_add(&nr_daemon_children, 1) < LBRSNAP_DAEMON_CHILDREN &&
	       !bpf_map_update_elem(&daemons, &child, parent, BPF_ANY);
}

/*
 * Every new task gets its bit written, so an id that is used again inherits
 * nothing. Unlike sched_process_fork, this also sees io_uring's threads, which
 * work for their parent and so count even where children do not.
 */
SEC("raw_tp/task_newtask")
int on_fork(__u64 *args)
{
	struct task_struct___lbrsnap *child = (void *)args[0];
	bool follow = setup.follow_forks || (BPF_CORE_READ(child, flags) & PF_IO_WORKER);
	bool is_process = !(args[1] & CLONE_THREAD);
	__u32 id = BPF_CORE_READ(child, pid);

	follow &= is_marked(current_pid(), bpf_get_current_pid_tgid());
	if (setup.follow_daemons && is_process) {
		bpf_map_delete_elem(&daemons, &id);
		follow = follow && inherit_daemon(id);
	}
	set_task_bit(id, follow);
	if (setup.story && running && follow && is_process)
		send_task_event(LBRSNAP_FORKED, visible_id(child), 0);
	return 0;
}

/* The status that wait() will return, computed as in wait_task_zombie(). */
static __always_inline __s32 exit_status(struct task_struct___lbrsnap *task)
{
	if (BPF_CORE_READ(task, signal, flags) & SIGNAL_GROUP_EXIT)
		return BPF_CORE_READ(task, signal, group_exit_code);
	return BPF_CORE_READ(task, exit_code);
}

/* At sched_process_exit, which each thread passes. */
static __always_inline void note_exit(void)
{
	struct task_struct___lbrsnap *task = (void *)bpf_get_current_task();

	end_flood();
	if (!BPF_CORE_READ(task, signal, live.counter))
		send_task_event(LBRSNAP_EXITED, 0, exit_status(task));
}

/* At release_task(). A thread releases itself, and so does a child that nobody will wait for. */
static __always_inline void note_reap(void *ctx)
{
	struct task_struct___lbrsnap *child = (void *)read_arg(ctx, 0);
	__u32 pid = BPF_CORE_READ(child, tgid);

	if (pid != current_pid() && pid == BPF_CORE_READ(child, pid))
		send_task_event(LBRSNAP_REAPED, visible_id(child), exit_status(child));
}

#endif /* __LBRSNAP_BPF_PROCESSES_H */
