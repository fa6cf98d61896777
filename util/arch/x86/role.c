// SPDX-License-Identifier: GPL-2.0
/* The table that gives a kernel function its role, by name; see role.h. */
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/name_glob.h"
#include "role.h"

#define HEX4 "[0-9a-f][0-9a-f][0-9a-f][0-9a-f]"
#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const struct {
	enum lbr_role role;
	const char *const *patterns;
} roles[] = {
	{ LBR_ROLE_RETURN_THUNK,
	  NAMES("*_return_thunk", "srso_safe_ret", "srso_alias_safe_ret", "__ret") },
	{ LBR_ROLE_INDIRECT_THUNK,
	  NAMES("__x86_indirect_*") },
	{ LBR_ROLE_NO_RETURN,
	  NAMES("__stack_chk_fail", "panic", "fortify_panic", "__fortify_panic", "usercopy_abort",
		"do_exit", "do_group_exit", "do_task_dead", "make_task_dead", "kthread_exit",
		"kthread_complete_and_exit", "__module_put_and_kthread_exit") },
	{ LBR_ROLE_BPF,
	  NAMES("bpf_prog_" HEX4 HEX4 HEX4 HEX4 "*", "bpf_trampoline_[0-9]*",
		"ftrace_trampoline", "ftrace_caller*", "ftrace_regs_caller*") },
	{ LBR_ROLE_TRACER,
	  NAMES("__bpf_prog_enter*", "__bpf_prog_exit*", "__bpf_tramp_enter", "__bpf_tramp_exit",
		"*_snapshot_*branch_stack", "bpf_get_branch_snapshot",
		"__SCT__perf_snapshot_branch_stack", "bpf_trace_run*", "__bpf_trace_*",
		"__traceiter_*", "__SCT__tp_func_*", "lbr_hold_*",
		"bpf_preempt_*", "bpf_local_irq_*",
		/* Entry to and exit from a kprobe.multi program. */
		"kprobe_multi_link_*", "bpf_get_func_ip_*", "get_entry_ip", "is_endbr",
		"fprobe_handler",
		"fprobe_exit_handler", "fprobe_entry", "fprobe_*_entry", "fprobe_return",
		"rethook_*", "__rethook_*", "arch_rethook_*", "return_to_handler",
		"ftrace_return_to_handler", "__ftrace_return_to_handler", "ftrace_graph_func",
		"function_graph_enter*", "ftrace_pop_return_trace", "ftrace_push_return_trace",
		"fgraph_re*_data", "arch_ftrace_ops_list_func", "ftrace_ops_assist_func",
		"ftrace_ops_test", "ftrace_lookup_ip", "hash_contains_ip*", "call_direct_funcs",
		"ftrace_find_rec_direct",
		/* The function tracer, and what it writes to. */
		"ftrace_pid_func", "function_trace_call", "trace_function", "tracing_gen_ctx_*",
		"*trace_buffer_lock_reserve", "__buffer_unlock_commit", "call_filter_check_discard",
		"ring_buffer_lock_reserve", "ring_buffer_unlock_commit", "ring_buffer_event_data",
		"__rb_reserve_next", "rb_reserve_next_event", "rb_commit", "rb_move_tail",
		"rb_add_timestamp", "rb_head_page_*", "rb_tail_page_update", "rb_event_length",
		"ktime_get_mono_fast_ns") },
	{ LBR_ROLE_SNAPSHOT,
	  NAMES("bpf_get_stack*", "__bpf_get_stack", "bpf_ringbuf_submit", "bpf_ringbuf_commit") },
	{ LBR_ROLE_GUARD,
	  NAMES("migrate_disable", "__rcu_read_lock") },
	{ LBR_ROLE_UNGUARD,
	  NAMES("migrate_enable", "__rcu_read_unlock") },
	{ LBR_ROLE_FIXUP,
	  NAMES("fixup_exception", "ex_handler_*", "kernelmode_fixup_or_oops",
		"__bad_area_nosemaphore") },
	{ LBR_ROLE_FAULT,
	  NAMES("asm_exc_page_fault", "exc_page_fault", "do_user_addr_fault") },
	{ LBR_ROLE_INTERRUPT,
	  NAMES("asm_exc_*", "asm_sysvec_*", "asm_common_interrupt", "asm_spurious_interrupt",
		"irq_entries_start", "error_entry", "error_return", "paranoid_entry",
		"paranoid_exit", "common_interrupt", "common_interrupt_return",
		"restore_regs_and_return_to_kernel", "native_irq_return_*", "native_iret",
		"nmi_*swapgs", "nmi_restore", "nmi_no_fsgsbase", "end_repeat_nmi", "exc_*",
		"irqentry_*", "sysvec_*", "irq_exit_rcu", "__irq_exit_rcu", "asm_fred_*",
		"fred_entry_*", "__fred_entry_*", "fred_extint", "fred_hwexc", "fred_swexc",
		"fred_sysvec_*") },
	{ LBR_ROLE_SWITCH,
	  NAMES("__schedule", "finish_task_switch", "__perf_event_task_sched_in",
		"perf_pmu_sched_task", "*_pmu_lbr_sched_task", "*_pmu_lbr_reset*") },
};

enum lbr_role lbr_role__of(const char *name)
{
	char base[128];
	/* The compiler's suffixes, such as .isra.0, change no role. */
	size_t len = min(strcspn(name, "."), sizeof(base) - 1);

	memcpy(base, name, len);
	base[len] = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(roles); i++) {
		for (const char *const *pattern = roles[i].patterns; *pattern; pattern++) {
			if (lbr_name__matches(base, *pattern))
				return roles[i].role;
		}
	}
	return LBR_ROLE_PLAIN;
}

/*
 * Is @name one of the last functions that bpf_get_stack() calls? They have no role of their own,
 * because any other code may call most of them too.
 */
bool lbr_role__may_end_snapshot(const char *name)
{
	name += strspn(name, "_");
	return strstarts(name, "callchain_store") || strstarts(name, "memcpy") ||
	       strstarts(name, "memset");
}
