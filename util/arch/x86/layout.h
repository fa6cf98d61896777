/* SPDX-License-Identifier: GPL-2.0 */
/* Where an x86-64 kernel keeps its code, and what it calls the parts that only x86 has. */
#ifndef __LBRSNAP_LAYOUT_H
#define __LBRSNAP_LAYOUT_H

#define LBR_PAGE_SIZE		4096
/* The kernel's image, its modules and its BPF programs all lie above this. */
#define LBR_IMAGE_START		0xffffffff80000000ULL
/* So the low 32 bits of such an address identify it, and these are the high ones. */
#define LBR_IMAGE_UPPER_HALF	0xffffffff00000000ULL

/* vmemmap_base and page_offset_base, of a kernel that has them as constants. */
#define LBR_VMEMMAP_BASE		0xffffea0000000000ULL
#define LBR_PAGE_OFFSET_BASE	0xffff888000000000ULL

/* The C function that every 64-bit system call comes through, with or without FRED. */
#define LBR_SYSCALL_ENTRY	"do_syscall_64"
/* The functions that go from a system call's number to its handler. */
#define LBR_DISPATCHER		"x64_sys_call"
#define LBR_COMPAT_DISPATCHER	"ia32_sys_call"
/* Prefixes of system call handlers. If a 32-bit call has both kinds, the first is used. */
#define LBR_SYSCALL_PREFIX	"__x64_sys_"
#define LBR_COMPAT_PREFIXES	"__ia32_compat_sys_", "__ia32_sys_"
/* Follows the prefix where x86 wraps the generic handler: __ia32_sys_ia32_pread64. */
#define LBR_COMPAT_WRAPPER	"ia32_"
#define LBR_ALL_HANDLERS	"__x64_*"
#define LBR_ALL_COMPAT_HANDLERS	"__ia32_*"

/* Functions that must not be traced, because a snapshot runs them or they patch code. */
#define LBR_ARCH_DENIED									\
	"intel_pmu_*", "__intel_pmu_*", "amd_pmu_*", "x86_pmu_*", "x86_perf_event_*",	\
	"*branch_type*", "insn_*", "inat_*", "native_*", "*_msr", "read_tsc", "*orc_find",	\
	"text_poke*", "poke_int3_handler", "intel_idle*", "do_machine_check"
/* Exceptions to LBR_ARCH_DENIED: they only check a new event, and perf_event_open() fails there. */
#define LBR_ARCH_ALLOWED	"x86_pmu_event_init", "*_pmu_hw_config"
/* What bpf_get_branch_snapshot() may call before the LBR has stopped. */
#define LBR_ARCH_FREEZERS	"native_write_msr", "native_read_msr"

#endif /* __LBRSNAP_LAYOUT_H */
