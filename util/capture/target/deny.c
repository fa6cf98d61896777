// SPDX-License-Identifier: GPL-2.0
/* Lists of kernel functions that tracing must leave alone, each with its reason. */
#include <string.h>
#include <linux/kernel.h>
#include "lbrsnap/util/arch/x86/layout.h"
#include "lbrsnap/util/arch/x86/role.h"
#include "lbrsnap/util/name_glob.h"
#include "deny.h"

static const char *const denied[] = {
	/* What a trampoline itself runs, or runs under. */
	"rcu_*", "__rcu_*", "preempt_count_*", "preempt_schedule*", "__preempt_*", "migrate_*able",
	"_raw_*lock*", "do_raw_*lock*", "*queued_spin_lock*", "queued_*_lock_slowpath",
	"lock_acquire", "lock_release", "lock_is_held*", "trace_hardirqs_*",
	"bpf_prog_inc_misses_counter", "bpf_spin_*lock", "*sched_clock*",
	"check_preemption_disabled", "debug_smp_processor_id",
	/* Code patching, and the tracers' own machinery. */
	"ftrace_*", "__ftrace_*", "arch_ftrace_*", "kprobe_*_handler", "fprobe_*", "*fgraph*",
	"bpf_task_pt_regs", "bpf_send_signal*",
	/* It returns in another task, where a kretprobe finds no return address and panics. */
	"__switch_to*",
	/* The functions that stop and start the PMU. */
	"perf_pmu_*able", "perf_ctx_*able", "*ctx_sched_*", "merge_sched_in",
	"__perf_event_task_sched_*",
	/* The helpers that our BPF programs call, and their callees. */
	"bpf_ringbuf_*", "__bpf_ringbuf_*", "bpf_get_*", "__bpf_get_stack*", "bpf_probe_read*",
	"bpf_ktime_*", "bpf_current_task_under_cgroup", "bpf_this_cpu_ptr", "*_nofault*",
	"ktime_get_*fast*", "*irq_work*", "*callchain*", "unwind_*", "__unwind_*",
	"get_stack_info*", "*stack_access_ok", "in_task_stack", "*text_address",
	"core_kernel_text", "__module_address", "bpf_ksym_find", "*htab_*lookup_elem",
	"lookup_*elem_raw",
	/* Where RCU is not watching, or nothing may fault. */
	"*_idle", "cpuidle_*", "arch_cpu_idle*", "acpi_idle_*", "default_idle_call",
	"*safe_halt", "ct_idle_*", "ct_irq_*", "ct_kernel_*", "ct_nmi_*", "*_nmi", "nmi_*",
	"*_nmi_*",
	LBR_ARCH_DENIED,
};

/* Safe, although they match a pattern in denied[]. */
static const char *const allowed[] = { LBR_ARCH_ALLOWED };

static bool matches_any(const char *name, const char *const *patterns, size_t nr)
{
	for (size_t i = 0; i < nr; i++) {
		if (lbr_name__matches(name, patterns[i]))
			return true;
	}
	return false;
}

/* True if a hook on the function @name could recurse, hang or crash the machine. */
bool lbr_is_denied(const char *name)
{
	enum lbr_role role = lbr_role__of(name);

	if (role != LBR_ROLE_PLAIN && role != LBR_ROLE_NO_RETURN)
		return true;
	return matches_any(name, denied, ARRAY_SIZE(denied)) &&
	       !matches_any(name, allowed, ARRAY_SIZE(allowed));
}

/* @name is SYSTEM:EVENT. */
bool lbr_is_denied_tracepoint(const char *name)
{
	static const char *const systems[] = {
		"preemptirq:*", "msr:*", "rcu:*", "lock:*", "nmi:*",
	};

	return matches_any(name, systems, ARRAY_SIZE(systems));
}

/* Allocators run all the time in every process, and fail with NULL rather than an errno. */
bool lbr_is_allocator(const char *name)
{
	static const char *const allocators[] = {
		"kmem_cache_*", "*kmalloc*", "*kvmalloc*", "*vmalloc*", "*slab_alloc*",
		"*alloc_pages*", "*free_page*", "pcpu_alloc*",
	};

	return matches_any(name, allocators, ARRAY_SIZE(allocators));
}

/*
 * Functions that every process calls with interrupts off. calls/bystanders.c measures the function
 * tracer's cost by a timer, which cannot fire in them, so their cost would go unseen. None of them
 * refuses a request, so they are never traced.
 */
bool lbr_is_hidden_from_samples(const char *name)
{
	static const char *const hidden[] = {
		/* The way back to user space. */
		"*unlock_irq*", "exit_to_user_mode*", "fpregs_assert_*", "switch_fpu_*",
		"restore_fpregs_*", "save_fpregs_*", "xfd_validate_*",
		/* Waking a task. */
		"__wake_up_common", "*wake_function", "try_to_wake_up", "ttwu_*", "select_task_rq*",
		"select_idle_*", "*idle_cpu*", "wake_affine*", "wakeup_preempt*", "check_preempt_*",
		"resched_curr*", "*_rq_lock*", "*_rq_unlock*",
		/* Choosing the next task, and switching to it. */
		"enqueue_task*", "dequeue_task*", "pick_*task*", "pick_eevdf*", "put_prev_task*",
		"*set_next_task*", "*_fair*", "*_entity", "*_entity.*", "dequeue_entities*",
		"*cfs_rq*", "*vruntime*", "*_buddy", "clear_buddies*", "clear_delayed*",
		"check_spread*", "*newidle*", "hrtick_*", "dl_server_*", "switch_mm*",
		"enter_lazy_tlb", "finish_task_switch*",
		/* Accounting for a task's time. */
		"update_curr*", "update_rq_*", "update_cfs_*", "update_entity_*",
		"update_deadline*", "*load_avg*", "arch_scale_*", "psi_*_change", "psi_task_switch",
		"record_times*", "cpuacct_charge", "__cgroup_account_cputime*",
		/* The timers of sleeping tasks. */
		"*queue_hrtimer", "__remove_hrtimer", "__hrtimer_next_*", "hrtimer_*program*",
		"tick_nohz_*", "*_program_event",
	};

	return matches_any(name, hidden, ARRAY_SIZE(hidden));
}

bool lbr_is_too_hot_to_probe(const char *name)
{
	return lbr_is_allocator(name) || lbr_is_denied(name);
}
