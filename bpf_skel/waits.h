/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where a traced thread sleeps, and on what. A wait becomes a raw event when its call times out, is
 * interrupted or is slow, or when the recorder finds the thread still asleep.
 */
#ifndef __LBRSNAP_BPF_WAITS_H
#define __LBRSNAP_BPF_WAITS_H

#include "args.h"
#include "context.h"
#include "flows.h"
#include "kernel_types.h"
#include "lbrsnap_data.h"
#include "processes.h"
#include "snapshot.h"
#include "syscall_numbers.h"
#include "tasks.h"

#define EINTR		4
#define EAGAIN		11
#define ETIMEDOUT	110
#define ERESTARTSYS	512
#define ERESTART_RESTARTBLOCK 516
#define TASK_ASLEEP	0x3	/* TASK_INTERRUPTIBLE or TASK_UNINTERRUPTIBLE */
#define TASK_HALTED	0xc	/* __TASK_STOPPED or __TASK_TRACED */

/* The sleeps of the system call that a thread is in. */
struct sleep {
	__u32 tid;
	__u32 nr_frames;
	__u64 since;		/* 0 while it runs */
	__u64 total, longest;
	__u64 stored_after;	/* its nvcsw when survey_waits() last stored it */
	__u64 frames[LBRSNAP_FRAMES];	/* of the longest */
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct sleep);
} sleeps SEC(".maps");

/*
 * By slot, the thread whose call has slept long. It is read before the snapshot, where a map's
 * lookup would cost a branch.
 */
static __u32 long_sleepers[LBRSNAP_SLEEPERS];

/* Set by the recorder: a survey leaves out shorter waits. */
__u64 survey_least;

static __always_inline struct sleep *sleep_slot(__u32 tid)
{
	__u32 slot = tid % LBRSNAP_SLEEPERS;

	return bpf_map_lookup_elem(&sleeps, &slot);
}

static __always_inline struct sleep *sleep_of(__u32 tid)
{
	struct sleep *sleep = sleep_slot(tid);

	return sleep && sleep->tid == tid ? sleep : NULL;
}

static __always_inline __u64 has_slept_long(void)
{
	__u32 tid = bpf_get_current_pid_tgid();

	return is_zero(long_sleepers[tid % LBRSNAP_SLEEPERS] ^ tid);
}

static __always_inline void forget_sleep(void)
{
	struct sleep *sleep = sleep_of(bpf_get_current_pid_tgid());

	if (!sleep)
		return;
	long_sleepers[sleep->tid % LBRSNAP_SLEEPERS] = 0;
	sleep->since = 0;
	sleep->total = 0;
	sleep->longest = 0;
	sleep->nr_frames = 0;
}

static __always_inline void fall_asleep(void)
{
	__u32 tid = bpf_get_current_pid_tgid();
	struct sleep *sleep = sleep_slot(tid);

	if (!sleep)
		return;
	if (sleep->tid != tid) {
		sleep->tid = tid;
		sleep->stored_after = 0;
		forget_sleep();
	}
	sleep->since = bpf_ktime_get_ns();
}

/* Its arguments are whether the task was preempted, that task, and the next. */
SEC("tp_btf/sched_switch")
int on_switch(__u64 *args)
{
	struct task_struct___lbrsnap *prev = (void *)args[1];

	if (task_wanted() && !(__u8)args[0] && prev->__state)
		fall_asleep();
	return 0;
}

/*
 * The stack is taken now, when it is known whether the sleep was long enough to matter. Once the
 * task is runnable, the unwinder no longer sees past deep tracing's return hooks.
 */
SEC("tp_btf/sched_waking")
int on_waking(__u64 *args)
{
	__u64 least = setup.slow_calls ? setup.min_latency : LBRSNAP_LEAST_WAIT, length;
	struct task_struct___lbrsnap *task = (void *)args[0];
	struct sleep *sleep = sleep_of(task->pid);

	if (!sleep || !sleep->since)
		return 0;
	length = bpf_ktime_get_ns() - sleep->since;
	sleep->since = 0;
	sleep->total += length;
	if (sleep->total >= least)
		long_sleepers[sleep->tid % LBRSNAP_SLEEPERS] = sleep->tid;
	if (length <= sleep->longest || sleep->total < least / 2)
		return 0;
	sleep->longest = length;
	sleep->nr_frames = frames_in(bpf_get_task_stack((void *)task, sleep->frames,
							sizeof(sleep->frames), 0));
	return 0;
}

static __always_inline bool waits_for_any_file(__s32 syscall)
{
	return syscall == NR_POLL || syscall == NR_PPOLL || syscall == NR_SELECT ||
	       syscall == NR_PSELECT6 || syscall == NR_EPOLL_WAIT || syscall == NR_EPOLL_PWAIT ||
	       syscall == NR_EPOLL_PWAIT2;
}

/* Has the current call slept for long, and then been interrupted, killed or timed out? */
static __always_inline bool gave_up_waiting(__s64 retval)
{
	struct task_struct___lbrsnap *task = (void *)bpf_get_current_task();
	const struct sleep *sleep = sleep_of(bpf_get_current_pid_tgid());
	__s32 syscall = point.compat ? -1 : user_reg(REG_ORIG_AX);

	if (!sleep || sleep->total < LBRSNAP_LEAST_WAIT || current_daemon())
		return false;
	if (retval == -EINTR || (retval <= -ERESTARTSYS && retval >= -ERESTART_RESTARTBLOCK))
		return true;
	/* An uninterruptible sleep runs to its end, although its process has been killed. */
	if (BPF_CORE_READ(task, signal, flags) & SIGNAL_GROUP_EXIT)
		return true;
	/* A runtime's idle threads time out on a futex all day. */
	if (retval == -EAGAIN || retval == -ETIMEDOUT)
		return syscall != NR_FUTEX;
	return !retval && waits_for_any_file(syscall);
}

/* The recorder knows which calls take a descriptor first, and ignores the file for the others. */
static __always_inline struct file___args *awaited_file(struct lbrsnap_wait *wait,
							struct task_struct___lbrsnap *task)
{
	__s32 syscall = wait->syscall;
	struct sock___lbrsnap *last;
	__u32 fd = wait->words[0];

	wait->is_last_socket = false;
	if (wait->is_compat || !waits_for_any_file(syscall))
		return file_of_task(task, fd);
	/* Only the current task's memory can be read. */
	if ((syscall == NR_POLL || syscall == NR_PPOLL) && (__u32)wait->words[1] == 1 &&
	    !wait->is_asleep && !bpf_probe_read_user(&fd, sizeof(fd), (void *)wait->words[0]))
		return file_of_task(task, fd);
	wait->is_last_socket = true;
	last = sock_by_key(BY_PROCESS | BPF_CORE_READ(task, tgid));
	return client_of(last) ? BPF_CORE_READ(last, sk_socket, file) : NULL;
}

static __always_inline void describe_wait(struct lbrsnap_wait *wait, struct lbrsnap_flow *flow,
					  struct task_struct___lbrsnap *task, const __u64 *regs)
{
	struct unix_address___flows *name;
	struct unix_sock___flows *peer;
	struct file___args *file;

	wait->is_compat = regs[REG_CS] == USER32_CS;
	wait->syscall = regs[REG_ORIG_AX];
	wait->words[0] = regs[REG_DI];
	wait->words[1] = regs[REG_SI];
	wait->words[2] = regs[REG_DX];
	file = wait->is_compat ? NULL : awaited_file(wait, task);
	wait->inode = (__u64)BPF_CORE_READ(file, f_inode);
	wait->mode = BPF_CORE_READ(file, f_inode, i_mode);
	store_path(&wait->path, file);
	store_flow(flow, sock_of(file));
	peer = unix_peer(sock_of(file));
	wait->peer_inode = 0;
	if (!peer)
		return;
	wait->peer_inode =
		(__u64)BPF_CORE_READ((struct sock___lbrsnap *)peer, sk_socket, file, f_inode);
	name = BPF_CORE_READ(peer, addr);
	wait->path.nr_names = 0;
	/* The family comes before the path. */
	bpf_probe_read_kernel_str(wait->path.names, sizeof(wait->path.names),
				  (void *)&name->name + sizeof(__u16));
}

/* Describe the wait of the current call, which has just returned. */
static __always_inline void store_wait(struct lbrsnap_raw_event *r)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const struct sleep *sleep = sleep_of(bpf_get_current_pid_tgid());
	struct lbrsnap_wait *wait = &story_of(r)->wait;

	wait->is_asleep = false;
	wait->is_stopped = false;
	wait->nr_frames = 0;
	describe_wait(wait, flow_of(r), (void *)bpf_get_current_task(),
		      (__u64 *)bpf_task_pt_regs(task));
	wait->duration = r->duration;
	if (!sleep)
		return;
	if (!setup.slow_calls)
		wait->duration = sleep->total;
	wait->nr_frames = sleep->nr_frames;
	bpf_probe_read_kernel(wait->frames, sizeof(wait->frames), sleep->frames);
}

/* How long a task has slept that fell asleep before the recording. 0 without CONFIG_SCHED_INFO. */
static __always_inline __u64 time_since_running(struct task_struct___lbrsnap *task)
{
	struct task_struct___lbrsnap *self = (void *)bpf_get_current_task();
	__s64 time;

	if (!bpf_core_field_exists(task->sched_info.last_arrival))
		return 0;
	time = BPF_CORE_READ(self, sched_info.last_arrival) -
	       BPF_CORE_READ(task, sched_info.last_arrival);
	return time > 0 ? time : 1;
}

static __always_inline void store_sleeper(struct task_struct___lbrsnap *task, __u64 duration)
{
	const __u64 *regs = (__u64 *)bpf_task_pt_regs((void *)task);
	__u64 time = bpf_ktime_get_ns();
	struct lbrsnap_raw_event *r = reserve_event(own_ring());
	struct lbrsnap_args *args;
	struct lbrsnap_wait *wait;
	__u32 pid = task->tgid;

	if (!r)
		return;
	begin_notice(r, time, LBRSNAP_WAITED);
	wait = &story_of(r)->wait;
	describe_other(r, task);
	if (bpf_map_lookup_elem(&daemons, &pid))
		r->flags |= LBRSNAP_OF_DAEMON;
	r->request = regs[REG_ORIG_AX];
	wait->duration = duration;
	wait->is_asleep = true;
	wait->is_stopped = !!(task->__state & TASK_HALTED);
	wait->nr_frames = frames_in(bpf_get_task_stack((void *)task, wait->frames,
						       sizeof(wait->frames), 0));
	describe_wait(wait, flow_of(r), (void *)as_number(task), regs);
	if (setup.args_at) {
		args = (void *)r + setup.args_at;
		read_registers(regs, wait->is_compat, args->words);
		store_path(&args->path, file_of_task((void *)as_number(task), args->words[0]));
	}
	bpf_ringbuf_submit(r, BPF_RB_NO_WAKEUP);
}

/* NULL unless @task is traced, has been asleep for long enough, and has not been stored since. */
static __always_inline struct sleep *long_sleep_of(struct task_struct___lbrsnap *task,
						   __u64 *duration)
{
	struct sleep *sleep;

	if (!task || !(task->__state & (TASK_ASLEEP | TASK_HALTED)) || task->flags & PF_IO_WORKER)
		return NULL;
	sleep = sleep_slot(task->pid);
	if (!sleep || !is_marked(task->tgid, task->pid))
		return NULL;
	if (sleep->tid == task->pid && sleep->stored_after == task->nvcsw)
		return NULL;
	if (sleep->tid == task->pid && sleep->since)
		*duration = sleep->total + bpf_ktime_get_ns() - sleep->since;
	else
		*duration = time_since_running(task);
	return *duration && *duration < survey_least ? NULL : sleep;
}

/* Run by the recorder: store the traced threads that are asleep now, once for each sleep. */
SEC("iter/task")
int survey_waits(struct bpf_iter__task___lbrsnap *ctx)
{
	struct task_struct___lbrsnap *task = ctx->task;
	__u64 duration = 0;
	struct sleep *sleep = long_sleep_of(task, &duration);

	if (!sleep)
		return 0;
	sleep->tid = task->pid;
	sleep->stored_after = task->nvcsw;
	store_sleeper(task, duration);
	return 0;
}

/*
 * List the threads that survey_waits() would store, for the holder thread. No one else runs this,
 * so one buffer will do.
 */
SEC("iter/task")
int list_waiters(struct bpf_iter__task___lbrsnap *ctx)
{
	struct task_struct___lbrsnap *task = ctx->task;
	static struct lbrsnap_waiter waiter;

	if (!long_sleep_of(task, &waiter.wait.duration))
		return 0;
	waiter.pid = visible_id(BPF_CORE_READ((struct task_struct___lbrsnap *)as_number(task),
					      group_leader));
	waiter.wait.is_asleep = true;
	describe_wait(&waiter.wait, &waiter.flow, (void *)as_number(task),
		      (__u64 *)bpf_task_pt_regs((void *)task));
	bpf_seq_write(ctx->meta->seq, &waiter, sizeof(waiter));
	return 0;
}

#endif /* __LBRSNAP_BPF_WAITS_H */
