// SPDX-License-Identifier: GPL-2.0
/*
 * One table of named probes, like libbpf's features.c. Distributions backport, so a probe looks
 * for the feature itself, and goes by the kernel's version only where nothing else can tell.
 * -v prints each answer.
 *
 * What depends on the CPU and the unwinder can only be seen in a real snapshot; see trial.c.
 */
#include <errno.h>
#include <unistd.h>
#include "lbrsnap/util/capture/host/host.h"
#include "lbrsnap/util/capture/host/types.h"
#include "lbrsnap/util/debuginfo/distro.h"
#include "kernel_features.h"
#include "link.h"
#include "util/debug.h"

/* Each row has one way to probe. */
struct feature_probe {
	const char *name;
	const char *symbol;		/* kallsyms lists this function */
	const char *type, *member;	/* BTF has this member of this struct */
	bool (*attempt)(void);
	int major, minor;		/* the kernel is at least this version */
};

static bool has_kprobe_multi(void)
{
	return lbr_link__is_supported(LBR_LINK_KPROBE_MULTI);
}

static bool has_tracing_multi(void)
{
	return lbr_link__is_supported(LBR_LINK_TRACING_MULTI);
}

static const struct feature_probe probes[LBR_FEAT__NR] = {
	/* Every engine needs it. It came in Linux 5.17, after bpf_get_branch_snapshot(). */
	[LBR_FEAT_FUNC_RET] = { "bpf_get_func_ret()", .symbol = "get_func_ret" },
	/* For --rerun and the probe engine. */
	[LBR_FEAT_KPROBES] = { "kprobe events", .attempt = lbr_host__has_kprobes },
	/* Deep tracing needs one of these two ways to attach to thousands of functions at once. */
	[LBR_FEAT_KPROBE_MULTI] = { "kprobe.multi links", .attempt = has_kprobe_multi },
	[LBR_FEAT_TRACING_MULTI] = { "tracing_multi links", .attempt = has_tracing_multi },
	/* It keeps a program from being preempted; see bpf_skel/preempt.h. */
	[LBR_FEAT_IRQ_SAVE] = { "bpf_local_irq_save()", .symbol = "bpf_local_irq_save" },
	/* Unlike ORC, this unwinder skips the caller of a function that is being entered. */
	[LBR_FEAT_FRAME_POINTERS] = {
		"frame pointer unwinder", .type = "unwind_state", .member = "next_bp",
	},
	/* These two tell whether detaching can deadlock; see lbr_features__can_deadlock(). */
	[LBR_FEAT_RCU_TASKS] = {
		"RCU Tasks", .type = "task_struct", .member = "rcu_tasks_holdout_list",
	},
	[LBR_FEAT_RCU_TASKS_EXIT_LIST] = {
		"RCU Tasks' list of exiting tasks",
		.type = "task_struct", .member = "rcu_tasks_exit_list",
	},
	/* These three tell how much memory a kretprobe.multi link takes; see budget.c. */
	[LBR_FEAT_RETHOOK] = { "fprobe on rethook", .type = "fprobe", .member = "rethook" },
	[LBR_FEAT_OBJPOOL] = { "objpool", .type = "objpool_head", .member = "nr_objs" },
	/* No type shows this fix. Where it was backported, the cost is only overrated. */
	[LBR_FEAT_OBJPOOL_VMALLOC] = { "objpool from vmalloc", .major = 6, .minor = 12 },
	/*
	 * Without this fix, to try a kprobe on a call that is not 5 bytes long crashes the kernel.
	 */
	[LBR_FEAT_PROBED_LONG_CALLS] = { "kprobes on calls of any length", .major = 6, .minor = 8 },
};

bool lbr_feature__probe(enum lbr_feature feature, const struct btf *btf,
			const struct lbr_ksyms *ksyms)
{
	const struct feature_probe *probe = &probes[feature];

	if (probe->symbol)
		return lbr_ksyms__by_name(ksyms, probe->symbol);
	if (probe->type)
		return lbr_btf__offset(btf, probe->type, probe->member) >= 0;
	if (probe->attempt)
		return probe->attempt();
	return !lbr_host__is_older_than(probe->major, probe->minor);
}

void lbr_features__probe(struct lbr_features *features, const struct btf *btf,
			 const struct lbr_ksyms *ksyms)
{
	for (int i = 0; i < LBR_FEAT__NR; i++) {
		features->has[i] = lbr_feature__probe(i, btf, ksyms);
		pr_debug("feature: %s: %s\n", probes[i].name, features->has[i] ? "yes" : "no");
	}
}

int lbr_features__check_helpers(const struct lbr_features *features, struct lbr_problem *problem)
{
	const char *newer;

	if (features->has[LBR_FEAT_FUNC_RET])
		return 0;
	newer = lbr_distro__newer_kernel();
	return lbr_problem__set(problem, -EOPNOTSUPP,
		"This kernel is too old: its BPF cannot take branch snapshots and read return values. Use Linux 5.17 or later%s%s.",
		newer ? ": " : "", newer ?: "");
}

/*
 * Before Linux 6.9, a tracer that runs inside a PID namespace deadlocks if that namespace ends:
 *
 *	the namespace's init, in do_exit()	the tracer, in do_exit()
 *	  exit_tasks_rcu_start()		  closes its links
 *	  zap_pid_ns_processes()		    synchronize_rcu_tasks()
 *	    waits for the tracer		      waits for init to leave do_exit()
 *
 * The fix keeps exiting tasks in a list, and no longer waits for them.
 */
bool lbr_features__can_deadlock(const struct lbr_features *features)
{
	return features->has[LBR_FEAT_RCU_TASKS] && !features->has[LBR_FEAT_RCU_TASKS_EXIT_LIST];
}

int lbr_features__check_namespace(const struct lbr_features *features, struct lbr_problem *problem)
{
	/* A tracer that is the namespace's init has detached before it begins to wait. */
	if (!lbr_host__is_in_pid_namespace() || getpid() == 1 ||
	    !lbr_features__can_deadlock(features))
		return 0;
	return lbr_problem__set(problem, -EDEADLK,
		"This kernel would deadlock if this PID namespace ended while a tracer in it is attached. Run it on the host, with -p or -G for the container's processes; or in a container that shares the host's process ids.");
}
