// SPDX-License-Identifier: GPL-2.0
/* Why a signal was sent: by whom, or at which limit. */
#include <signal.h>
#include <sys/resource.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include "flow.h"
#include "sent_signal.h"

#define SYS_SECCOMP	1

static void describe_oom(const struct lbr_signal *s)
{
	const struct lbrsnap_signal *signal = s->sent;
	struct lbr_facts *facts = s->facts;

	if (lbr_signal__came_through(s, "moom_callback")) {
		lbr_facts__add(facts, "The OOM killer sent it, as sysrq asked it to.\n");
		return;
	}
	if (signal->in_cgroup) {
		lbr_facts__add(facts, "The OOM killer sent it: the cgroup ");
		lbr_facts__add_path(facts, &signal->oom.cgroup);
		lbr_facts__add(facts, " ran out of memory. Its %s is ",
			       signal->is_cgroup_v1 ? "memory.limit_in_bytes" : "memory.max");
	} else {
		lbr_facts__add(facts, "The OOM killer sent it: the machine ran out of memory, and not a cgroup. With swap, the memory that it could use is ");
	}
	lbr_facts__add_size(facts, signal->oom.nr_pages * page_size);
	lbr_facts__add(facts, ".\n");
	if (signal->sender.pid == s->snap->pid)
		return;
	lbr_facts__add(facts, "The allocation that triggered it was by ");
	lbr_facts__add_process(facts, &signal->sender);
	lbr_facts__add(facts, ".\n");
}

static void describe_seccomp(const struct lbr_signal *s)
{
	const char *name = lbr_points__name_syscall(s->story->points, s->sent->is_compat,
						    s->sent->syscall);

	lbr_facts__add(s->facts, "Its seccomp filter refused the %ssystem call %d",
		       s->sent->is_compat ? "32-bit " : "", s->sent->syscall);
	lbr_facts__add(s->facts, name ? ", %s().\n" : ".\n", name);
}

/* The kernel sends SIGXCPU at a soft limit, and SIGKILL at a hard one. */
static void describe_cpu_limit(const struct lbr_signal *s)
{
	bool is_hard = s->signo == SIGKILL;
	u64 cpu = s->sent->rlimits[RLIMIT_CPU][is_hard];
	u64 real_time = s->sent->rlimits[RLIMIT_RTTIME][is_hard];

	lbr_facts__add(s->facts, "It used up its CPU time.");
	if (cpu != RLIM_INFINITY)
		lbr_facts__add(s->facts, " The %s limit RLIMIT_CPU is %llu s.",
			       is_hard ? "hard" : "soft", (unsigned long long)cpu);
	if (real_time != RLIM_INFINITY)
		lbr_facts__add(s->facts, " The %s limit RLIMIT_RTTIME is %llu us.",
			       is_hard ? "hard" : "soft", (unsigned long long)real_time);
	lbr_facts__add(s->facts, "\n");
}

static void describe_size_limit(const struct lbr_signal *s)
{
	lbr_facts__add(s->facts, "It tried to make ");
	/* The file is that of the call's first argument, which is wrong for splice() and others. */
	if (lbr_signal__came_through(s, "ksys_write") || lbr_signal__came_through(s, "ftruncate"))
		lbr_facts__add_file(s->facts, &s->sent->file);
	else
		lbr_facts__add(s->facts, "a file");
	lbr_facts__add(s->facts, " larger than RLIMIT_FSIZE, which is ");
	lbr_facts__add_size(s->facts, s->sent->rlimits[RLIMIT_FSIZE][0]);
	lbr_facts__add(s->facts, ".\n");
}

static void describe_broken_pipe(const struct lbr_signal *s, const struct lbrsnap_flow *flow)
{
	if (lbr_signal__came_through(s, "pipe"))
		lbr_facts__add(s->facts, "It wrote to a pipe whose readers had all closed it or exited.\n");
	else
		lbr_facts__add(s->facts, "It wrote to a socket that had been closed or reset.\n");
	s->facts->ties.flow = flow->id;
	lbr_flow__describe(flow, s->facts);
}

static void describe_sender(const struct lbr_signal *s, const char *before, const char *after)
{
	lbr_facts__add(s->facts, "%s", before);
	lbr_facts__add_process(s->facts, &s->sent->sender);
	lbr_facts__add(s->facts, "%s\n", after);
}

/*
 * Describe a signal from the kernel itself. The "sender" is the task that was running, which after
 * an interrupt is unrelated. So it is named only where the call chain shows that it acted.
 */
static void describe_kernel_reason(const struct lbr_signal *s)
{
	s->snap->flags |= LBR_SNAP_NO_CHECK;
	if (lbr_signal__came_through(s, "cgroup_kill"))
		describe_sender(s, "The kernel sent it, as ", " wrote to cgroup.kill.");
	else if (lbr_signal__came_through(s, "zap_pid_ns"))
		describe_sender(s, "The kernel sent it, as the first process of its PID namespace, ",
				", exited.");
	else if (lbr_signal__came_through(s, "n_tty_receive"))
		lbr_facts__add(s->facts, "The terminal sent it: a key such as Ctrl-C was pressed.\n");
	else if (lbr_signal__came_through(s, "hangup"))
		lbr_facts__add(s->facts, "Its terminal hung up.\n");
	else if (lbr_signal__came_through(s, "do_exit"))
		describe_sender(s, "The kernel sent it, as ", " exited.");
	else if (s->sent->code == SI_TIMER || lbr_signal__came_through(s, "it_real_fn"))
		lbr_facts__add(s->facts, "A timer of its own ran out.\n");
}

/*
 * Did a process send it, with kill() or the like? si_code alone does not tell: in newer kernels
 * kill() passes no siginfo, just as the kernel's own senders do.
 */
static bool was_sent_by_call(const struct lbr_signal *s)
{
	return (s->sent->code <= SI_USER && s->sent->code != SI_TIMER) ||
	       lbr_signal__came_through(s, "sys_kill") ||
	       lbr_signal__came_through(s, "kill_something_info") ||
	       lbr_signal__came_through(s, "do_send_specific") ||
	       lbr_signal__came_through(s, "pidfd_send_signal");
}

/* Add to @facts why the signal of @raw was sent, and set the flags of @snap to match. */
void lbr_story__describe_signal(struct lbr_story *story, const struct lbrsnap_raw_event *raw,
				struct lbr_snapshot *snap, struct lbr_facts *facts)
{
	const struct lbrsnap_signal *signal = &lbr_story__of(story, raw)->signal;
	const struct lbr_signal s = { story, signal, snap, facts, raw->request };
	bool is_by_call = was_sent_by_call(&s);

	facts->ties.signal = s.signo;
	if (is_by_call) {
		snap->flags |= LBR_SNAP_NO_CHECK;
		facts->ties.sender = signal->sender.pid;
	}
	if (is_by_call && signal->sender.pid == snap->pid)
		lbr_facts__add(facts, "It sent the signal to itself%s.\n",
			       s.signo == SIGABRT ? ", as abort() does" : "");
	else if (is_by_call)
		describe_sender(&s, "It was sent by ", ".");
	else if (signal->is_fault)
		lbr_signal__describe_fault(&s);
	else if (signal->is_oom && lbr_signal__came_through(&s, "out_of_memory"))
		describe_oom(&s);
	else if (s.signo == SIGSYS && signal->code == SYS_SECCOMP)
		describe_seccomp(&s);
	else if (s.signo == SIGXCPU ||
		 (s.signo == SIGKILL && lbr_signal__came_through(&s, "posix_cpu_timers")))
		describe_cpu_limit(&s);
	else if (s.signo == SIGXFSZ)
		describe_size_limit(&s);
	else if (s.signo == SIGPIPE)
		describe_broken_pipe(&s, lbr_story__flow(story, raw));
	else
		describe_kernel_reason(&s);
	/* Unless an error caused the signal, the pending events have nothing to do with it. */
	if (!(snap->flags & LBR_SNAP_FAILED))
		snap->nr_below = 0;
}
