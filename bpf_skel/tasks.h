/* SPDX-License-Identifier: GPL-2.0 */
/* Which tasks are wanted: one bit for each thread id, so that testing takes no branch. */
#ifndef __LBRSNAP_BPF_TASKS_H
#define __LBRSNAP_BPF_TASKS_H

#include "context.h"
#include "kernel_types.h"
#include "lbrsnap_data.h"

#define PID_LIMIT (4 << 20)
/* Of the processes that exist already, -p takes those up to this many generations down. */
#define MAX_GENERATIONS 64

static __u64 task_bits[PID_LIMIT / 64];

/* Set by the recorder: the command, which counts from its exec on. */
__u32 command_pid;
/* The recorder's process, and its PID namespace. */
__u32 recorder_pid;
__u64 pid_namespace;
__u32 pid_level;

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u8);
} named_tasks SEC(".maps");

static __always_inline __u64 task_bit(__u32 tid)
{
	return task_bits[tid / 64 % (PID_LIMIT / 64)] >> tid % 64 & 1;
}

/* A daemon has threads before --follow finds it, so its leader's bit stands for them all. */
static __always_inline __u64 is_marked(__u32 pid, __u32 tid)
{
	return likely(setup.follow_daemons) ? task_bit(tid) | task_bit(pid) : task_bit(tid);
}

static __always_inline void set_task_bit(__u32 tid, bool on)
{
	__u64 *word = &task_bits[tid / 64 % (PID_LIMIT / 64)];

	if (on)
		__sync_fetch_and_or(word, 1ULL << tid % 64);
	else
		__sync_fetch_and_and(word, ~(1ULL << tid % 64));
}

static __always_inline struct upid___lbrsnap *id_at(struct pid___lbrsnap *pid, __u32 level)
{
	return (void *)pid + bpf_core_field_offset(struct pid___lbrsnap, numbers) +
	       level * bpf_core_type_size(struct upid___lbrsnap);
}

/* The task's id as the recorder knows it, or -1 if it is outside its namespace. */
static __always_inline __u32 visible_id(struct task_struct___lbrsnap *task)
{
	struct pid___lbrsnap *pid = BPF_CORE_READ(task, thread_pid);
	struct upid___lbrsnap *id = id_at(pid, pid_level);

	if (BPF_CORE_READ(pid, level) < pid_level || (__u64)BPF_CORE_READ(id, ns) != pid_namespace)
		return -1;
	return BPF_CORE_READ(id, nr);
}

struct {
	__uint(type, BPF_MAP_TYPE_CGROUP_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u32);
} cgroups SEC(".maps");

static __always_inline __u64 task_wanted(void)
{
	__u64 ids = bpf_get_current_pid_tgid(), wanted;
	struct task_struct___lbrsnap *task;

	if (likely(!setup.tasks_excluded))
		wanted = is_marked(ids >> 32, ids);
	else
		wanted = is_zero((ids >> 32) ^ recorder_pid) ^ 1;
	if (likely(setup.by_cpu)) {
		__u32 cpu = bpf_get_smp_processor_id();

		wanted &= setup.cpus[cpu / 64 % (LBRSNAP_CPUS / 64)] >> cpu % 64;
	}
	if (likely(setup.nr_comms)) {
		__u64 *comm, named = 0, low, high, end;

		task = (void *)bpf_get_current_task_btf();
		comm = (__u64 *)task->comm;
		low = comm[0];
		high = comm[1];
		barrier_var(low);
#pragma unroll
		for (int i = 0; i < LBRSNAP_COMMS; i++) {
			end = (low ^ setup.comms[i][0]) | (high ^ setup.comms[i][1]);
			named |= is_zero(end);
		}
		wanted &= named;
	}
	if (likely(setup.by_uid)) {
		const struct cred___lbrsnap *cred;

		task = (void *)bpf_get_current_task_btf();
		cred = task->cred;
		/* It is never NULL, but where BTF has its __rcu tag the verifier thinks so. */
		if (unlikely(!cred))
			return 0;
		wanted &= is_zero(cred->uid.val ^ setup.uid);
	}
	if (likely(setup.by_cgroup))
		wanted &= is_zero(bpf_current_task_under_cgroup(&cgroups, 0) - 1);
	return wanted;
}

static __always_inline void describe_task(struct lbrsnap_raw_event *r)
{
	struct task_struct___lbrsnap *task = (void *)bpf_get_current_task_btf();
	__u64 ids = bpf_get_current_pid_tgid();

	r->tid = ids;
	r->pid = ids >> 32;
	if (pid_level) {
		r->tid = visible_id(task);
		r->pid = visible_id(BPF_CORE_READ(task, group_leader));
	}
	r->cpu = bpf_get_smp_processor_id();
	((__u64 *)r->comm)[0] = ((__u64 *)task->comm)[0];
	((__u64 *)r->comm)[1] = ((__u64 *)task->comm)[1];
}

static __always_inline void name_process(struct lbrsnap_process *process,
					 struct task_struct___lbrsnap *task)
{
	struct task_struct___lbrsnap *leader = BPF_CORE_READ(task, group_leader);

	process->pid = visible_id(leader);
	bpf_core_read(process->comm, sizeof(process->comm), &leader->comm);
}

/* describe_task() for an event that is about another task than the current one. */
static __always_inline void describe_other(struct lbrsnap_raw_event *r,
					   struct task_struct___lbrsnap *task)
{
	r->tid = visible_id(task);
	r->pid = visible_id(BPF_CORE_READ(task, group_leader));
	bpf_core_read(r->comm, sizeof(r->comm), &task->comm);
}

static __always_inline __u32 current_pid(void)
{
	return bpf_get_current_pid_tgid() >> 32;
}

static __always_inline bool is_recorder(void)
{
	return current_pid() == recorder_pid;
}

/* The recorder's child, while it still searches PATH for the command. */
static __always_inline bool is_launcher(void)
{
	struct task_struct___lbrsnap *task = (void *)bpf_get_current_task();

	return BPF_CORE_READ(task, flags) & PF_FORKNOEXEC &&
	       BPF_CORE_READ(task, real_parent, tgid) == recorder_pid;
}

/* Run by the recorder, once. */
SEC("raw_tp")
int learn_namespace(void *ctx)
{
	struct task_struct___lbrsnap *task = (void *)bpf_get_current_task();
	struct pid___lbrsnap *pid = BPF_CORE_READ(task, thread_pid);
	struct upid___lbrsnap *id;

	pid_level = BPF_CORE_READ(pid, level);
	id = id_at(pid, pid_level);
	pid_namespace = (__u64)BPF_CORE_READ(id, ns);
	recorder_pid = bpf_get_current_pid_tgid() >> 32;
	return 0;
}

struct ancestor_search {
	struct task_struct___lbrsnap *task;
	bool is_named;
};

static long match_named_ancestor(__u64 index, struct ancestor_search *search)
{
	struct task_struct___lbrsnap *task = search->task;
	struct task_struct___lbrsnap *leader = BPF_CORE_READ(task, group_leader);
	__u32 process = visible_id(leader) | LBRSNAP_WHOLE_PROCESS;

	if (bpf_map_lookup_elem(&named_tasks, &process)) {
		search->is_named = true;
		return 1;
	}
	search->task = BPF_CORE_READ(leader, real_parent);
	return search->task == leader || BPF_CORE_READ(leader, pid) == recorder_pid;
}

/* Has -p named the task's process, or an ancestor? The recorder's own children never count. */
static __always_inline bool is_in_named_process(struct task_struct___lbrsnap *task)
{
	struct ancestor_search search = { .task = (void *)as_number(task) };

	bpf_loop(MAX_GENERATIONS, match_named_ancestor, &search, 0);
	return search.is_named;
}

SEC("iter/task")
int mark_tasks(struct bpf_iter__task___lbrsnap *ctx)
{
	struct task_struct___lbrsnap *task = ctx->task;
	__u32 thread;

	if (!task)
		return 0;
	thread = visible_id(task);
	if (setup.follow_forks ? is_in_named_process(task) :
				 !!bpf_map_lookup_elem(&named_tasks, &thread))
		set_task_bit(BPF_CORE_READ(task, pid), true);
	return 0;
}

SEC("raw_tp/sched_process_exec")
int on_exec(__u64 *args)
{
	struct task_struct___lbrsnap *task = (void *)args[0];

	if (command_pid && visible_id(task) == command_pid) {
		set_task_bit(BPF_CORE_READ(task, pid), true);
		command_pid = 0;
	}
	return 0;
}

#endif /* __LBRSNAP_BPF_TASKS_H */
