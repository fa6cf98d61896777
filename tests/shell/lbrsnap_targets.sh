#!/bin/bash
# lbrsnap: patterns, lists, modules, BPF programs, tracepoints and nested targets
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_guest
need_lbr

need_dm_mod
mkfifo loaded go || exit 1

# release FIFO: let the workload go on. It fails until the workload waits there.
release() {
	dd if=/dev/null of="$1" oflag=nonblock 2>/dev/null
}

# As a Windows editor leaves it.
printf '\xef\xbb\xbf# targets\r\n\r\nsyscall:mprotect\r\n  __x64_sys_mprotect # again\r\n' >list
printf 'syscall:mlock*\rvfs_setxattr' >>list

checker=(bpf 10 'b:0/4=checker,40/4=8,48/8=b:0/8=2' 80)
"${poke[@]}" bpf 10 b:0/4=checker 80 + -w loaded -w go \
	-c nested -n 20 "${bad_map[@]}" + -c outer -n 20 bpf 0 "$array_map,0/4=9999" 80 + \
	-c again "${bad_map[@]}" + -c weak mprotect page+1 1 0 + \
	-c glob mlock2 0 0 99 + -c excluded mlockall 0 + \
	-c six fsetxattr pipe s:user.a s:b 1 0 + -c module -n 20 ioctl 9 0 0 + \
	-c program -n 20 "${checker[@]}" + -c event -f 1 getpid \
	9</dev/mapper/control >/dev/null &
pid=$!
await release loaded
id=$(sed -n 's/^prog_id:\s*//p' /proc/"$pid"/fdinfo/*) || fail "cannot read the program's id"
refused 255 'No loaded BPF program matches' list bpf:lbrsnap_checker --exclude "bpf:$id"
start all -p "$pid" --args --user-stack @list --exclude syscall:mlockall 'array_map_alloc_c*' \
	map_create syscall:bpf dm_ctl_ioctl@dm-mod bpf:lbrsnap_checker tp:task:task_newtask
await release go
wait "$pid" || fail "the workload ended with $?"
ends all 0
rmmod dm-mod || fail "the module is still held"
keep all.data targets.data

snapshots all

# Of three targets that fail with one error, the deepest is reported, once.
calls 20 all nested
calls 10-20 all nested '"function": "array_map_alloc_check"' "$bad_map_verdict"
calls 20 all outer '"function": "map_create"'
calls 1 all again '"function": "array_map_alloc_check"'

calls 1 all weak '"syscall": "mprotect"' '"args": "start=0x[0-9a-f]+001, len=1, prot=PROT_NONE"' \
	'"user_stack": \["syscall\+0x[0-9a-f]+ \([^"]*libc'
calls 1 all glob '"syscall": "mlock2"'
calls 0 all excluded '"syscall": "mlockall"'
calls 1 all six '"function": "vfs_setxattr", .*"errno": "EPERM"' 'name=\\"user.a\\", .*size=1,'
calls 10-20 all module '"errno": "ENOTTY"' '"kind": "exact", [^{]*"module": "dm_mod"'
calls 10-20 all program '"function": "bpf:lbrsnap_checker", .*"errno": "EPERM"' \
	'"kind": "exact", "file": "checker.c", "line": 13,'
calls 1 all event '"function": "tp:task:task_newtask"' 'clone_flags=16640"' \
	'"callchain": \["copy_process\+'
