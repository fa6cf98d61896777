/* SPDX-License-Identifier: GPL-2.0 */
/* Where an x86-64 kernel keeps its code, and what it calls the parts that only x86 has. */
#ifndef __LBRSNAP_LAYOUT_H
#define __LBRSNAP_LAYOUT_H

#define LBR_PAGE_SIZE		4096
/* The kernel's image, its modules and its BPF programs all lie above this. */
#define LBR_IMAGE_START		0xffffffff80000000ULL
/* So the lower half of such an address is enough, and this is the upper. */
#define LBR_IMAGE_UPPER_HALF	0xffffffff00000000ULL

/* vmemmap_base and page_offset_base, of a kernel that has them as constants. */
#define LBR_FIXED_PAGES		0xffffea0000000000ULL
#define LBR_FIXED_MEMORY	0xffff888000000000ULL

/* The C function that every 64-bit system call comes through, with or without FRED. */
#define LBR_SYSCALL_ENTRY	"do_syscall_64"
/* The functions that go from a system call's number to its handler. */
#define LBR_DISPATCHER		"x64_sys_call"
#define LBR_COMPAT_DISPATCHER	"ia32_sys_call"
/* How the names of handlers begin. Where a 32-bit call has both kinds, the first is used. */
#define LBR_SYSCALL_PREFIX	"__x64_sys_"
#define LBR_COMPAT_PREFIXES	"__ia32_compat_sys_", "__ia32_sys_"
/* What follows such a prefix where x86 wraps the generic handler. */
#define LBR_COMPAT_WRAPPER	"ia32_"
#define LBR_ALL_HANDLERS	"__x64_*"
#define LBR_ALL_COMPAT_HANDLERS	"__ia32_*"

/* Patterns for what a snapshot itself runs, or what patches code. These must not be traced. */
#define LBR_ARCH_DENIED									\
	"intel_pmu_*", "__intel_pmu_*", "amd_pmu_*", "x86_pmu_*", "x86_perf_event_*",	\
	"*branch_type*", "insn_*", "inat_*", "native_*", "*_msr", "read_tsc", "*orc_find",	\
	"text_poke*", "poke_int3_handler", "intel_idle*", "do_machine_check"
/* Of those, these only check a new event's attributes, and are where perf_event_open() fails. */
#define LBR_ARCH_ALLOWED	"x86_pmu_event_init", "*_pmu_hw_config"
/* What the helper calls to stop the record. */
#define LBR_ARCH_FREEZERS	"native_write_msr", "native_read_msr"

#endif /* __LBRSNAP_LAYOUT_H */
