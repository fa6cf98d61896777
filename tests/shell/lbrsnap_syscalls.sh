#!/bin/bash
# lbrsnap: with no target, 'why' explains every failing system call
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_lbr
need_vmlinux

run 3 perf lbrsnap why -o kept.data --all -k "$vmlinux" --exclude-errno ENOENT,ESRCH --comm app -- \
	sh -c '"$@"; exit 3' - \
	"${poke[@]}" -c app -n 20 perf_event_open b:0/4=1,4/4=128,32/8=1024 0 -1 -1 0 + \
	-n 20 io_uring_setup 0 b: + kill 0x7fffffff 0 + -n 20 clock_gettime 1 8
equal "the command's output" "$(<out)" $'EINVAL\nEINVAL\nESRCH\nEFAULT'
has err '^EINVAL from perf_event_open\(\) in app +exact' \
	'^  kernel/events/core.c:[0-9]+ in perf_copy_attr\(\)' \
	'^ +(1[0-9]|20)  EINVAL from io_uring_setup\(\) at io_uring/io_uring.c:[0-9]+ +exact' \
	'A bad user address was the cause' '^# 60 snapshots, 0 lost'
[ -z "${LBRSNAP_GUEST:-}" ] || has err '^ +[0-9]+ > +if \(attr->read_format & '
lacks err 'ESRCH from '
lbrsnap report --stdio --symfs . -i kept.data
has out '^  kernel/events/core.c:[0-9]+ in perf_copy_attr\(\)'
[ -z "${LBRSNAP_GUEST:-}" ] || has out '^ +[0-9]+ > +if \(attr->read_format & '

# The signal's handler returns into sigsuspend(), whose EINTR rt_sigreturn puts back.
# The child ends once timeout(1) is in that call, which is number 130.
# shellcheck disable=SC2016 # for that shell
lbrsnap record -o signal.data -- timeout 180 sh -c \
	'until grep -q "^130 " /proc/$PPID/syscall; do sleep 0.1; done'
snapshots signal
has signal '"syscall": "rt_sigsuspend", "errno": "ERESTARTNOHAND"'
lacks signal '"syscall": "rt_sigreturn"'
