// SPDX-License-Identifier: GPL-2.0
/* Why a signal was sent: by whom, for which fault, or at which limit. */
#include <signal.h>
#include <sys/resource.h>
#include <linux/kernel.h>
#include "lbrsnap/util/errnos.h"
#include "flow.h"
#include "story.h"
#include "util/units.h"

/* From the kernel's include/linux/mm.h and arch/x86/include/asm/trap_pf.h. */
#define VM_READ		0x1
#define VM_WRITE	0x2
#define VM_EXEC		0x4
#define X86_PF_WRITE	0x2
#define X86_PF_INSTR	0x10
#define X86_TRAP_GP	13
#define X86_TRAP_PF	14
#define SYS_SECCOMP	1
#define PAGE_BYTES	4096
/* A function touches its frame within this much of the stack pointer, unless the frame is huge. */
#define NEAR_STACK	65536
/* perf runs addr2line for source lines, and a program may handle faults all day. */
#define MAX_FAULTS_WITH_LINES 8

/* One signal, while it is being described. */
struct describer {
	struct lbr_story		*story;
	const struct lbrsnap_signal	*signal;
	struct lbr_snapshot		*snap;
	struct lbr_facts		*facts;
	int				signo;
};

static bool came_through(const struct describer *d, const char *function)
{
	return lbr_ksyms__chain_has(d->story->points->ksyms, d->snap->chain, d->snap->nr_chain,
				    function);
}

/* Such as "8388608 bytes (8M)". */
static void add_size(struct lbr_facts *facts, u64 bytes)
{
	char rounded[32];

	unit_number__scnprintf(rounded, sizeof(rounded), bytes);
	lbr_facts__add(facts, bytes < 1024 ? "%llu bytes" : "%llu bytes (%s)",
		       (unsigned long long)bytes, rounded);
}

static void describe_oom(const struct describer *d)
{
	const struct lbrsnap_signal *signal = d->signal;
	struct lbr_facts *facts = d->facts;

	if (signal->in_cgroup) {
		lbr_facts__add(facts, "The OOM killer sent it: the cgroup ");
		lbr_facts__add_file(facts, &signal->oom.cgroup);
		lbr_facts__add(facts, " ran out of memory. Its %s is ",
			       signal->is_cgroup_v1 ? "memory.limit_in_bytes" : "memory.max");
	} else if (came_through(d, "moom_callback")) {
		lbr_facts__add(facts, "The OOM killer sent it, as sysrq asked it to.\n");
		return;
	} else {
		lbr_facts__add(facts, "The OOM killer sent it: the machine ran out of memory, and not a cgroup. With swap, the memory that it could use is ");
	}
	add_size(facts, signal->oom.nr_pages * PAGE_BYTES);
	lbr_facts__add(facts, ".\n");
	if (signal->sender.pid == d->snap->pid)
		return;
	lbr_facts__add(facts, "It was ");
	lbr_facts__add_process(facts, &signal->sender);
	lbr_facts__add(facts, " that asked for more just then.\n");
}

/* The main stack grows up to its limit. Another thread's has a guard that cannot be touched. */
static bool describe_overflow(const struct describer *d)
{
	const struct lbrsnap_signal *signal = d->signal;
	u64 addr = signal->fault.addr, sp = signal->fault.sp, top = signal->fault.stack_top;
	u64 limit = signal->rlimits[RLIMIT_STACK][0];
	bool is_main = d->snap->pid == d->snap->tid && !signal->fault.mapping.end && sp < top;
	bool is_past_limit = is_main && limit != RLIM_INFINITY && top - sp + NEAR_STACK >= limit;

	if (d->signo != SIGSEGV || !signal->has_mapping || addr + NEAR_STACK < sp ||
	    addr >= (is_past_limit ? top : sp + NEAR_STACK) ||
	    (signal->fault.mapping.flags & VM_READ && signal->fault.mapping.end))
		return false;
	lbr_facts__add(d->facts, "It is a stack overflow");
	if (is_past_limit) {
		lbr_facts__add(d->facts, ": RLIMIT_STACK is ");
		add_size(d->facts, limit);
	}
	lbr_facts__add(d->facts, ".\n");
	return true;
}

static void describe_mapping(const struct describer *d)
{
	const struct lbrsnap_mapping *mapping = &d->signal->fault.mapping;
	struct lbr_facts *facts = d->facts;

	lbr_facts__add(facts, "That is in the mapping %#llx-%#llx (%c%c%c) of ", mapping->start,
		       mapping->end, mapping->flags & VM_READ ? 'r' : '-',
		       mapping->flags & VM_WRITE ? 'w' : '-', mapping->flags & VM_EXEC ? 'x' : '-');
	if (*mapping->file_system) {
		lbr_facts__add_file(facts, &mapping->path);
		lbr_facts__add(facts, ", on %.*s", (int)sizeof(mapping->file_system),
			       mapping->file_system);
	} else {
		lbr_facts__add(facts, "anonymous memory");
	}
	if (d->signo == SIGSEGV && d->signal->code == SEGV_ACCERR)
		lbr_facts__add(facts, ", which does not allow that access");
	lbr_facts__add(facts, ".\n");
}

/*
 * The error of the last function that failed within the fault, or 0. A page that is not in the
 * cache, or that another task has just added, gives an error that the kernel gets over.
 */
static s64 error_of_fault(const struct describer *d)
{
	for (u32 i = d->snap->nr_below; i--;) {
		const struct lbr_snapshot *below = &d->snap->below[i];

		if (!(below->flags & LBR_SNAP_FAILED))
			continue;
		if (below->retval == -ENOENT || below->retval == -EEXIST || below->retval == -EAGAIN ||
		    !lbr_ksyms__chain_has(d->story->points->ksyms, below->chain, below->nr_chain,
					  "handle_mm_fault"))
			break;
		return below->retval;
	}
	return 0;
}

/* With an error, the verdict follows that down as it would a call's. */
static void describe_missing_page(const struct describer *d)
{
	const struct lbrsnap_mapping *mapping = &d->signal->fault.mapping;
	u64 offset = d->signal->fault.addr - mapping->start + mapping->offset;
	s64 error = error_of_fault(d);

	if (offset >= round_up(mapping->file_size, PAGE_BYTES)) {
		lbr_facts__add(d->facts, "Its offset %llu lies past the end of the file, which has only %llu bytes: the file was truncated, or never that long.\n",
			       (unsigned long long)offset, mapping->file_size);
	} else if (error) {
		d->snap->retval = error;
		d->snap->flags |= LBR_SNAP_FAILED;
		lbr_facts__add(d->facts, "The kernel could not supply the page: %s (%s).\n",
			       lbr_errno__name(-error) ?: "error", strerror(-error));
	} else {
		lbr_facts__add(d->facts, "The file system could not supply the page, as when it is full or cannot be read. Its error was not recorded.\n");
	}
}

static void describe_page_fault(const struct describer *d)
{
	const struct lbrsnap_signal *signal = d->signal;
	const char *access = signal->fault.error_code & X86_PF_WRITE ? "write to" : "read from";

	if (signal->fault.error_code & X86_PF_INSTR)
		access = "run code at";
	lbr_facts__add(d->facts, "The program tried to %s the address %#llx.\n", access,
		       signal->fault.addr);
	if (!signal->has_mapping || describe_overflow(d))
		return;
	if (!signal->fault.mapping.end) {
		lbr_facts__add(d->facts, "Nothing is mapped there%s.\n",
			       signal->fault.addr < PAGE_BYTES ? ": it is a NULL pointer, or an offset from one" : "");
		return;
	}
	describe_mapping(d);
	if (d->signo == SIGBUS && signal->code == BUS_ADRERR && *signal->fault.mapping.file_system)
		describe_missing_page(d);
}

static void add_frames(const struct describer *d)
{
	struct lbr_snapshot place = *d->snap;
	struct strbuf frames = STRBUF_INIT;
	const char *before = "It was in ";

	place.user_chain = (const u64 *)d->signal->fault.frames;
	for (place.nr_user = 1; place.nr_user < LBRSNAP_FAULT_FRAMES; place.nr_user++) {
		if (!place.user_chain[place.nr_user])
			break;
	}
	d->facts->err = d->facts->err ?:
			lbr_sideband__name_frames(d->story->sideband, &place,
						  d->story->nr_faults++ < MAX_FAULTS_WITH_LINES,
						  &frames);
	for (size_t at = 0, len; at < frames.len; at += len + 1) {
		len = strcspn(frames.buf + at, "\n");
		lbr_facts__add(d->facts, "%s", before);
		lbr_facts__add_name(d->facts, frames.buf + at, len);
		lbr_facts__add(d->facts, "\n");
		before = "  called from ";
	}
	strbuf_release(&frames);
}

static void describe_fault(const struct describer *d)
{
	const struct lbrsnap_signal *signal = d->signal;

	if (signal->fault.trap == X86_TRAP_PF && signal->code != SI_KERNEL)
		describe_page_fault(d);
	else if (signal->fault.trap == X86_TRAP_GP && came_through(d, "general_protection"))
		lbr_facts__add(d->facts, "It is a general protection fault, as from a wild pointer or a privileged instruction.\n");
	else if (d->signo == SIGILL)
		lbr_facts__add(d->facts, "The program ran an illegal instruction: a deliberate trap, or one that this CPU lacks.\n");
	else if (d->signo == SIGFPE && signal->code == FPE_INTDIV)
		lbr_facts__add(d->facts, "The program divided an integer by zero, or the quotient overflowed.\n");
	add_frames(d);
}

static void describe_seccomp(const struct describer *d)
{
	const char *name = lbr_points__name_syscall(d->story->points, d->signal->is_compat,
						    d->signal->syscall);

	lbr_facts__add(d->facts, "Its seccomp filter refused the %ssystem call %d",
		       d->signal->is_compat ? "32-bit " : "", d->signal->syscall);
	lbr_facts__add(d->facts, name ? ", %s().\n" : ".\n", name);
}

/* The kernel sends SIGXCPU at a soft limit, and SIGKILL at a hard one. */
static void describe_cpu_limit(const struct describer *d)
{
	bool is_hard = d->signo == SIGKILL;
	u64 cpu = d->signal->rlimits[RLIMIT_CPU][is_hard];
	u64 real_time = d->signal->rlimits[RLIMIT_RTTIME][is_hard];

	lbr_facts__add(d->facts, "It used up its CPU time.");
	if (cpu != RLIM_INFINITY)
		lbr_facts__add(d->facts, " The %s limit RLIMIT_CPU is %llu s.",
			       is_hard ? "hard" : "soft", (unsigned long long)cpu);
	if (real_time != RLIM_INFINITY)
		lbr_facts__add(d->facts, " The %s limit RLIMIT_RTTIME is %llu us.",
			       is_hard ? "hard" : "soft", (unsigned long long)real_time);
	lbr_facts__add(d->facts, "\n");
}

static void describe_size_limit(const struct describer *d)
{
	lbr_facts__add(d->facts, "It tried to make ");
	/* Others, such as splice(), do not have that file as their first argument. */
	if (came_through(d, "ksys_write") || came_through(d, "ftruncate"))
		lbr_facts__add_file(d->facts, &d->signal->file);
	else
		lbr_facts__add(d->facts, "a file");
	lbr_facts__add(d->facts, " larger than RLIMIT_FSIZE, which is ");
	add_size(d->facts, d->signal->rlimits[RLIMIT_FSIZE][0]);
	lbr_facts__add(d->facts, ".\n");
}

static void describe_broken_pipe(const struct describer *d, const struct lbrsnap_flow *flow)
{
	if (came_through(d, "pipe"))
		lbr_facts__add(d->facts, "It wrote to a pipe whose readers had all closed it or exited.\n");
	else
		lbr_facts__add(d->facts, "It wrote to a socket that had been closed or reset.\n");
	d->facts->ties.flow = flow->id;
	lbr_flow__describe(flow, d->facts);
}

static void describe_sender(const struct describer *d, const char *before, const char *after)
{
	lbr_facts__add(d->facts, "%s", before);
	lbr_facts__add_process(d->facts, &d->signal->sender);
	lbr_facts__add(d->facts, "%s\n", after);
}

/* The current task is only the sender if it is not one that an interrupt has landed on. */
static void describe_kernel_reason(const struct describer *d)
{
	if (came_through(d, "cgroup_kill"))
		describe_sender(d, "The kernel sent it, as ", " wrote to cgroup.kill.");
	else if (came_through(d, "zap_pid_ns"))
		describe_sender(d, "The kernel sent it, as the first process of its PID namespace, ",
				", exited.");
	else if (came_through(d, "n_tty_receive"))
		lbr_facts__add(d->facts, "The terminal sent it: a key such as Ctrl-C was pressed.\n");
	else if (came_through(d, "hangup"))
		lbr_facts__add(d->facts, "Its terminal hung up.\n");
	else if (came_through(d, "do_exit"))
		describe_sender(d, "The kernel sent it, as ", " exited.");
	else if (d->signal->code == SI_TIMER || came_through(d, "it_real_fn"))
		lbr_facts__add(d->facts, "A timer of its own ran out.\n");
}

void lbr_story__describe_signal(struct lbr_story *story, const struct lbrsnap_record *record,
				struct lbr_snapshot *snap, struct lbr_facts *facts)
{
	const struct lbrsnap_signal *signal = &lbr_story__of(story, record)->signal;
	const struct describer d = { story, signal, snap, facts, record->request };

	facts->ties.signal = d.signo;
	if (signal->is_by_call) {
		snap->flags |= LBR_SNAP_BY_PROCESS;
		facts->ties.sender = signal->sender.pid;
	}
	if (signal->is_by_call && signal->sender.pid == snap->pid)
		lbr_facts__add(facts, d.signo == SIGABRT ? "It sent that to itself, as abort() does.\n" :
							   "It sent that to itself.\n");
	else if (signal->is_by_call)
		describe_sender(&d, "It was sent by ", ".");
	else if (signal->is_fault)
		describe_fault(&d);
	else if (signal->is_oom && came_through(&d, "out_of_memory"))
		describe_oom(&d);
	else if (d.signo == SIGSYS && signal->code == SYS_SECCOMP)
		describe_seccomp(&d);
	else if (d.signo == SIGXCPU || (d.signo == SIGKILL && came_through(&d, "posix_cpu_timers")))
		describe_cpu_limit(&d);
	else if (d.signo == SIGXFSZ)
		describe_size_limit(&d);
	else if (d.signo == SIGPIPE)
		describe_broken_pipe(&d, lbr_story__flow(story, record));
	else
		describe_kernel_reason(&d);
	/* Otherwise what failed since its last system call has nothing to do with the signal. */
	if (!(snap->flags & LBR_SNAP_FAILED))
		snap->nr_below = 0;
}
