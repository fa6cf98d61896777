/* SPDX-License-Identifier: GPL-2.0 */
/* A signal that may end a traced process, and why it was sent. */
#ifndef __LBRSNAP_BPF_SIGNALS_H
#define __LBRSNAP_BPF_SIGNALS_H

#include "args.h"
#include "context.h"
#include "kernel_types.h"
#include "lbrsnap_data.h"
#include "snapshot.h"
#include "tasks.h"

#define SIGNAL_BIT(sig)	(1ULL << ((sig) - 1))
#define SIGBUS		7
#define SIGKILL		9
/* SIGCHLD to SIGURG, and SIGWINCH: by default these kill nobody. */
#define HARMLESS	(0x7fULL << 16 | SIGNAL_BIT(28))
/*
 * Signals that often end a program even if it handles them: SIGHUP to SIGSEGV, except for SIGTRAP
 * and SIGUSR1; and SIGTERM, SIGXCPU, SIGXFSZ and SIGSYS.
 */
#define OFTEN_FATAL (0x5ef | SIGNAL_BIT(15) | SIGNAL_BIT(24) | SIGNAL_BIT(25) | SIGNAL_BIT(31))
/* SIGILL, SIGTRAP, SIGBUS, SIGFPE and SIGSEGV. */
#define FAULTS		0x4d8
#define SEND_SIG_PRIV	1
#define SI_KERNEL	0x80
#define TRACE_SIGNAL_IGNORED 1
#define NR_FAULTS	32

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct k_sigaction___signals {
	void *sa;
};

struct sighand_struct___signals {
	struct k_sigaction___signals action[64];
};

struct vm_area_struct___signals {
	unsigned long vm_start, vm_end, vm_flags, vm_pgoff;
	struct file___args *vm_file;
};

struct kernfs_node___signals {
	const char *name;
	__u64 id;
};

struct cgroup_root___signals {
	int hierarchy_id;
};

struct cgroup_subsys_state___signals {
	struct cgroup___signals *cgroup;
	struct cgroup_subsys_state___signals *parent;
};

struct cgroup___signals {
	struct kernfs_node___signals *kn;
	struct cgroup_root___signals *root;
};

struct mem_cgroup___signals {
	struct cgroup_subsys_state___signals css;
	struct {
		unsigned long max;
	} memory;
};

struct oom_control___signals {
	struct mem_cgroup___signals *memcg;
	unsigned long totalpages;
};

#pragma clang attribute pop

/* The head of a siginfo_t. This layout is ABI. */
struct siginfo_head {
	int signo, error, code, padding;
	__u64 addr;
};

/* The last call of out_of_memory(). oom_lock lets only one run at a time. */
static __u64 oom_control;
static __u32 oom_tid;

/* By thread id. note_fault() leaves the mapping here, for the signal that follows at once. */
static struct fault {
	__u32 tid;
	struct lbrsnap_mapping mapping;
} faults[NR_FAULTS];

/* The arguments of signal_generate are the signal, its siginfo, the task, a flag and the result. */
static __always_inline struct task_struct___lbrsnap *signal_target(void *ctx)
{
	return (void *)read_arg(ctx, 2);
}

static __always_inline bool is_handled(struct task_struct___lbrsnap *task, __u32 sig)
{
	__u64 actions = (__u64)BPF_CORE_READ(task, sighand) +
			bpf_core_field_offset(struct sighand_struct___signals, action);

	/* The handler is the first member. */
	return read_word(actions + (sig - 1) * bpf_core_type_size(struct k_sigaction___signals));
}

/* Most signals on a machine are SIGCHLD, and this keeps those from costing a snapshot. */
static __always_inline __u64 may_kill(void *ctx)
{
	return ~HARMLESS >> (read_arg(ctx, 0) - 1) % 64 & 1;
}

/* A program that handles a timer's signal does not die of it. One that handles SIGSEGV may. */
static __always_inline bool signal_wanted(void *ctx)
{
	struct task_struct___lbrsnap *task = signal_target(ctx);
	__u32 sig = read_arg(ctx, 0);

	if (!is_marked(BPF_CORE_READ(task, tgid), BPF_CORE_READ(task, pid)) ||
	    ((volatile __u64 *)ctx)[4] == TRACE_SIGNAL_IGNORED)
		return false;
	return OFTEN_FATAL >> (sig - 1) % 64 & 1 || !is_handled(task, sig);
}

static __always_inline void note_oom(void *ctx)
{
	oom_control = read_arg(ctx, 0);
	oom_tid = bpf_get_current_pid_tgid();
}

static long store_mapping(void *task, struct vm_area_struct___signals *vma, void *unused)
{
	struct lbrsnap_mapping *mapping =
		&faults[(__u32)bpf_get_current_pid_tgid() % NR_FAULTS].mapping;
	struct file___args *file = BPF_CORE_READ(vma, vm_file);

	mapping->start = BPF_CORE_READ(vma, vm_start);
	mapping->end = BPF_CORE_READ(vma, vm_end);
	mapping->flags = BPF_CORE_READ(vma, vm_flags);
	mapping->offset = BPF_CORE_READ(vma, vm_pgoff) * PAGE_BYTES;
	mapping->file_size = BPF_CORE_READ(file, f_inode, i_size);
	bpf_probe_read_kernel_str(mapping->file_system, sizeof(mapping->file_system),
				  BPF_CORE_READ(file, f_path.dentry, d_sb, s_type, name));
	store_path(&mapping->path, file);
	return 0;
}

/* At force_sig_fault(sig, code, addr): find the mapping at that address. */
static __always_inline void note_fault(void *ctx)
{
	__u32 tid = bpf_get_current_pid_tgid();
	struct fault *fault = &faults[tid % NR_FAULTS];
	long err;

	fault->mapping.start = 0;
	fault->mapping.end = 0;
	err = bpf_find_vma(bpf_get_current_task_btf(), read_arg(ctx, 2), store_mapping, NULL, 0);
	fault->tid = !err || err == -ENOENT ? tid : 0;
}

static __always_inline void store_fault(struct lbrsnap_signal *signal, __u64 addr)
{
	struct task_struct___lbrsnap *task = (void *)bpf_get_current_task();
	__u32 tid = bpf_get_current_pid_tgid();
	struct fault *fault = &faults[tid % NR_FAULTS];

	signal->fault.addr = addr;
	signal->fault.sp = user_reg(REG_SP);
	signal->fault.stack_top = BPF_CORE_READ(task, mm, start_stack);
	signal->fault.trap = BPF_CORE_READ(task, thread.trap_nr);
	signal->fault.error_code = BPF_CORE_READ(task, thread.error_code);
	signal->fault.ip = user_reg(REG_IP);
	signal->fault.bp = user_reg(REG_BP);
	signal->fault.stack_size = LBRSNAP_FAULT_STACK;
	if (bpf_probe_read_user(signal->fault.stack, LBRSNAP_FAULT_STACK, (void *)signal->fault.sp))
		signal->fault.stack_size = 0;
	bpf_probe_read_kernel(&signal->fault.mapping, sizeof(fault->mapping), &fault->mapping);
	signal->has_mapping = fault->tid == tid;
	if (signal->has_mapping)
		fault->tid = 0;
}

/* Where a walk from a cgroup up to the root has come to. */
struct cgroup_climb {
	struct lbrsnap_path *path;
	struct cgroup_subsys_state___signals *css;
};

static long add_cgroup_name(__u64 index, struct cgroup_climb *climb)
{
	struct cgroup_subsys_state___signals *css = climb->css;
	struct cgroup_subsys_state___signals *parent = BPF_CORE_READ(css, parent);

	if (!parent)
		return 1;
	bpf_probe_read_kernel_str(next_name(climb->path), LBRSNAP_NAME_SIZE,
				  BPF_CORE_READ(css, cgroup, kn, name));
	climb->path->nr_names++;
	climb->css = parent;
	return 0;
}

static __always_inline void store_cgroup(struct lbrsnap_path *path,
					 struct cgroup_subsys_state___signals *css)
{
	struct cgroup_climb climb = { path, css };

	path->nr_names = 0;
	bpf_loop(NR_NAMES, add_cgroup_name, &climb, 0);
	css = climb.css;
	path->reaches_root = !BPF_CORE_READ(css, parent);
}

/*
 * oom_control may be stale, so the recorder uses this only if the call chain shows the OOM killer.
 */
static __always_inline void store_oom(struct lbrsnap_signal *signal)
{
	struct oom_control___signals *control = (void *)oom_control;
	struct mem_cgroup___signals *memcg = BPF_CORE_READ(control, memcg);
	struct cgroup_subsys_state___signals *css;

	signal->oom.nr_pages = BPF_CORE_READ(control, totalpages);
	if (!bpf_core_field_exists(memcg->memory) || !memcg)
		return;
	css = &memcg->css;
	signal->in_cgroup = true;
	signal->is_cgroup_v1 = BPF_CORE_READ(css, cgroup, root, hierarchy_id) != 0;
	signal->oom.nr_pages = BPF_CORE_READ(memcg, memory.max);
	store_cgroup(&signal->oom.cgroup, css);
}

static __always_inline void describe_signal(void *ctx, struct lbrsnap_raw_event *r)
{
	struct task_struct___lbrsnap *task = signal_target(ctx);
	struct lbrsnap_signal *signal = &story_of(r)->signal;
	struct signal_struct___args *shared = BPF_CORE_READ(task, signal);
	__u64 info = read_arg(ctx, 1), sig = read_arg(ctx, 0);
	__u32 tid = bpf_get_current_pid_tgid();
	struct siginfo_head head;

	/* The kernel's own signals have 0 or 1 in place of the pointer. */
	if (bpf_probe_read_kernel(&head, sizeof(head), (void *)info))
		head.code = SI_KERNEL;
	describe_other(r, task);
	name_process(&signal->sender, (void *)bpf_get_current_task());
	signal->code = head.code;
	signal->is_compat = user_is_compat();
	signal->syscall = user_reg(REG_ORIG_AX);
	signal->is_fault = head.code > 0 && FAULTS >> (sig - 1) % 64 & 1 &&
			   BPF_CORE_READ(task, pid) == tid;
	signal->is_oom = sig == SIGKILL && info == SEND_SIG_PRIV && oom_tid == tid;
	signal->in_cgroup = false;
	bpf_core_read(signal->rlimits, sizeof(signal->rlimits), &shared->rlim);
	if (signal->is_fault)
		store_fault(signal, head.addr);
	else if (signal->is_oom)
		store_oom(signal);
	else
		store_path(&signal->file, file_of(user_reg(REG_DI)));
}

#endif /* __LBRSNAP_BPF_SIGNALS_H */
