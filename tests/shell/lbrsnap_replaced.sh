#!/bin/bash
# lbrsnap: a BPF program that answers for a function is named, and no check is
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_guest
need_lbr

# The programs come after the recorder has started, and stay until it has read the failures.
mkfifo gate
start replaced --deep --comm fmod,lsm
"${poke[@]}" -r security_task_getpgid -c fmod -n 5 getpgid 1 + \
	-r bpf_lsm_task_getsid -c lsm -n 5 getsid 1 + -c waiting -w gate getpid >/dev/null &
await says_or_ended $! "/proc/$!/comm" '^waiting'
stop replaced
: >gate
reap $! 0
snapshots replaced
for comm in fmod lsm; do
	calls 5 replaced "$comm" '"errno": "EPERM"'
	calls 0 replaced "$comm" '"kind": "exact"'
	lbrsnap report --stdio -i replaced.data --comms "$comm"
	has out 'whose result is decided by BPF program refuser'
done
