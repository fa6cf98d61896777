// SPDX-License-Identifier: GPL-2.0
/* Recognises kernel functions by name; see known_funcs.h. */
#include <fnmatch.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/arch/arch.h"
#include "lbrsnap/util/arch/x86/layout.h"
#include "known_funcs.h"

static bool matches_any(const char *name, const char *const *patterns)
{
	while (*patterns && fnmatch(*patterns, name, 0))
		patterns++;
	return *patterns;
}

/* Does @name free a packet? @reason_reg gets the register with the drop reason, or LBR_NO_REG. */
bool lbr_name__frees_packet(const char *name, u8 *reason_reg)
{
	static const struct { const char *name; u8 reg; } freers[] = {
		{ "sk_skb_reason_drop", LBR_REG_ARG3 },
		{ "kfree_skb_reason", LBR_REG_ARG2 },
		{ "kfree_skb_list_reason", LBR_REG_ARG2 },
		{ "kfree_skb", LBR_NO_REG },
		/* TCP also discards with this one, which has no tracepoint. */
		{ "__kfree_skb", LBR_NO_REG },
	};

	for (size_t i = 0; i < ARRAY_SIZE(freers); i++) {
		if (strcmp(name, freers[i].name))
			continue;
		*reason_reg = freers[i].reg;
		return true;
	}
	return false;
}

bool lbr_name__is_oom_killer(const char *name)
{
	return strstr(name, "oom_kill") || strstr(name, "out_of_memory") ||
	       strstarts(name, "mem_cgroup_oom");
}

/* Does @name charge a cgroup or take free pages? Such a function returns 0 when it cannot. */
bool lbr_name__grants_memory(const char *name)
{
	return strstarts(name, "page_counter_try_charge") ||
	       strstarts(name, "get_page_from_freelist");
}

/* Does @name find the VMA for a page fault? It returns NULL if the address is unmapped. */
bool lbr_name__finds_mapping(const char *name)
{
	return !strcmp(name, "lock_mm_and_find_vma");
}

/* Is @name called for a page fault on a mapping that does not allow the access? */
bool lbr_name__forbids_access(const char *name)
{
	return strstarts(name, "bad_area_access_error");
}

/* Does @name only send a signal? Its tests say whether it can be sent, and never why it was. */
bool lbr_name__sends_signal(const char *name)
{
	static const char *const patterns[] = {
		"*signal_generate", "*send_sig*", "force_*sig*", "kill_pid*", "*kill_pgrp*",
		"kill_something_info*", "*bad_area*", "do_trap", "do_error_trap", NULL,
	};

	return matches_any(name, patterns) || lbr_name__is_oom_killer(name);
}

/* Is @name the entry for WARN()'s trap? The next frame of a call chain is then the WARN(). */
bool lbr_name__is_warn_entry(const char *name)
{
	return !strcmp(name, "asm_exc_invalid_op");
}

/* Does @name only pass a log message on, as _dev_err() and __ext4_msg() do? */
bool lbr_name__logs(const char *name)
{
	static const char *const patterns[] = {
		"*printk*", "*_msg", "*_err", "*_error", "*_error_*", "*_warn", "*_warning*", "*_info",
		"*_notice", "*_crit", "*_alert", "*_emerg", "*_log", "*_vlog", "*_log_write",
		"verbose", "logfc", "*netlink_extack", NULL,
	};

	return matches_any(name, patterns);
}

/* Is @name part of the entry code between a system call and its handler? */
bool lbr_name__is_entry_code(const char *name)
{
	return strstarts(name, "entry_SYSCALL") || strstarts(name, "do_syscall_") ||
	       strstr(name, "int80") || strstr(name, "_fast_syscall_32") ||
	       strstarts(name, "entry_SYSENTER") || !strcmp(name, LBR_DISPATCHER) ||
	       !strcmp(name, LBR_COMPAT_DISPATCHER);
}

/* Is @name the body that SYSCALL_DEFINE() makes, which the call's handler calls once? */
bool lbr_name__is_syscall_body(const char *name)
{
	return strstarts(name, "__do_sys_") || strstarts(name, "__se_sys_");
}

/* Is @name a trampoline that a function with an exit hook returns into, instead of its caller? */
bool lbr_name__is_return_hook(const char *name)
{
	return strstarts(name, "bpf_trampoline") || !strcmp(name, "arch_rethook_trampoline") ||
	       !strcmp(name, "return_to_handler");
}
