#!/bin/bash
# lbrsnap: what cannot be attached gets its reason, and the nearest thing that works
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
# Which functions are copied, renamed or inlined depends on the kernel's build.
need_guest
need_vmlinux

# Put each function's reason on its line.
listing() {
	lbrsnap "$@"
	sed -z 's/\n    / /g' out >listing || fail "cannot join the lines of the listing"
}

listing list --all-returns map_create s_next load_elf_phdrs 'finish_task_switch*' do_exit \
	tcp_select_initial_window vfs_setxattr bpf_log sock_i_uid release_pages __x64_sys_mprotect \
	syscall:mprotect rcu_read_unlock_special preempt_schedule do_idle __bpf_prog_enter_recur \
	migrate_disable intel_pmu_lbr_read
has listing '^int map_create\(union bpf_attr \*attr\)$' \
	's_next.* skipped: the name is ambiguous' \
	'load_elf_phdrs.* skipped: the name is ambiguous' \
	'do_exit.* skipped: it never returns; use --entry' \
	'^void tcp_select_initial_window\(([^,]+,){7}[^,]+\)$' '^int vfs_setxattr\(.*\)$' \
	'bpf_log.* skipped: it is variadic.* trace a caller: ' \
	'sock_i_uid.* skipped: it returns a struct' \
	'^void release_pages\(.*\)$'
lines 1 listing __x64_sys_mprotect
for name in rcu_read_unlock_special preempt_schedule do_idle __bpf_prog_enter_recur \
	    migrate_disable intel_pmu_lbr_read; do
	has listing "$name.* skipped: .*can hang the machine"
done

listing record --dry-run -k "$vmlinux" file:kernel/bpf/arraymap.c --exclude 'prog_array_*'
has listing '^int array_map_alloc_check\(.*\)$' 'array_map_free.* skipped: it returns void' \
	'^[0-9]+ of [0-9]+ can be attached\.$' 'The engine would be '
lacks listing ' prog_array_' ' map_create\('
[ ! -e perf.data ] || fail "a dry run left a file"

need_dm_mod
listing list -k "$vmlinux" file:drivers/md/dm-ioctl.c
has listing '^int ctl_ioctl\(.*\) @dm_mod$'
lacks listing ' dm_table_create\('

refused 255 'finish_task_switch\.isra\.0.* trace a caller: schedule_tail' \
	list --all-returns finish_task_switch
refused 255 'it is inlined.* holds it: [a-z_]+' list --entry -k "$vmlinux" get_current
refused 255 'Did you mean map_create\?' list map_craete
refused 255 'put -- before it' list uname
printf '\xef\xbb\xbfname,count\r\nmap_create ,20' >table
listing list @table
has listing '^int map_create\(' '^1 of 1 can be attached'
printf '\xff\xfem\0\r\0\n\0' >utf16
refused 255 '^utf16 is not plain text.* Save the list as UTF-8' list @utf16
printf '\nFailures\nmap_create\n' >titled
refused 255 "^titled:2: No kernel function is named 'Failures'" list @titled
has err 'put # before it'
printf 'map_create\ndo_exit\n' >unfit
refused 255 '^unfit:2: Cannot trace do_exit' record --dry-run @unfit
refused 255 'array_map_free: it returns void' \
	record --engine exit --errno EINVAL array_map_free -- true
refused 255 'rt_sigreturn: it returns void' record --dry-run syscall:rt_sigreturn
refused 255 'That is [0-9]+ functions.*--force' record --engine exit 'syscall:*' -- true
refused 255 '^ +\^$' list map_create --filter 'attr->map_typo == 2'
has err 'attr->map_typo == 2'
refused 255 'nothing is returned at an entry' list --entry map_create --filter 'retval < 0'
