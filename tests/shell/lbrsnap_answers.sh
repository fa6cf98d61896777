#!/bin/bash
# lbrsnap: what an answer says of how the command ended, and of a lost branch stack
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_guest
need_lbr
need_vmlinux

# ends_with REGEX STATUS COMMAND...: what the report says of how the command ended.
ends_with() {
	run "$2" perf lbrsnap record -o end.data -- "${@:3}"
	lbrsnap report --stdio -i end.data
	has out "$1"
}
ends_with '^The command succeeded\.$' 0 "${poke[@]}" kill 0x7fffffff 0
ends_with '^SIGTERM, 1 time.* in perf' 143 "${poke[@]}" -k 15 getpid
# libcap finds the last capability by such tries of PR_CAPBSET_READ. They fail no command.
ends_with '^The command exited with status 3, but no failing call looks like the reason' 3 \
	"${poke[@]}" prctl 23 200 , prctl 23 0 , prctl 23 100 , prctl 23 90 , exit_group 3
ends_with '^This is the likeliest reason, but ESRCH from kill.* is nearly as likely' 3 \
	"${poke[@]}" kill 0x7fffffff 0 , close 99 , exit_group 3

# The clean-up after this check overwrites the branch stack, and may try the call again.
mkdir -p tree/below
run 1 perf lbrsnap why -k "$vmlinux" -- mv tree tree/below/again
has err 'if \(old_dentry == trap\)'

# Two arms of Yama's switch share one call of ns_capable(), which has the line of the other arm.
scope=$(sysctl kernel.yama.ptrace_scope)
sysctl -qw kernel.yama.ptrace_scope=1
# shellcheck disable=SC2016 # for that shell
lbrsnap record --deep -o yama.data -- setpriv --reuid 65534 \
	bash -c 'sleep 600 & "$@" ptrace 16 $! 0 0; kill $!' - "${poke[@]}"
sysctl -qp - <<<"$scope"
lbrsnap script --oneline -k "$vmlinux" -i yama.data
lines 1 out 'ptrace\(.*perhaps security/yama/yama_lsm.c:[0-9]+ \(1 of 2\) ambiguous'
