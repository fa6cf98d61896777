#!/bin/bash
# lbrsnap: 'check' and 'record' name each obstacle in the same words
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_guest

# both REGEX [WRAPPER...]
both() {
	run 255 "${@:2}" perf lbrsnap check
	has out " no +.*$1"
	run 255 "${@:2}" perf lbrsnap record -o - map_create -- true
	has err "$1"
}

# capable CAPABILITIES COMMAND...: run it as nobody, with only those.
capable() {
	setpriv --reuid 65534 --regid 65534 --clear-groups \
		--inh-caps "$1" --ambient-caps "$1" "${@:2}"
}

chmod 777 .
cp "$(command -v perf)" .
PATH=$PWD:$PATH

both 'lacks both. Run it with sudo' capable -all
both 'lacks CAP_PERFMON' capable +bpf
# Features are tried, since some distributions' kernels give a version that is far too old.
run 0 setarch --uname-2.6 perf lbrsnap record -o old.data map_create -- true
both 'no BTF.*CONFIG_DEBUG_INFO_BTF' \
	unshare --mount sh -c 'mount -t tmpfs none /sys/kernel/btf && exec "$@"' -
both 'user namespace, where not even root' unshare --user --map-root-user
lacks err sudo
echo damaged >btf
run 255 unshare --mount sh -c 'mount --bind btf /sys/kernel/btf/vmlinux && exec "$@"' - \
	perf lbrsnap record -o - tp:sched:sched_switch -- true
has err "The kernel's BTF .* cannot be read"

# 'check' looks into tracefs, and must leave the mounts as they were.
run 0 unshare --mount sh -c 'umount /sys/kernel/tracing && perf lbrsnap check && cat /proc/mounts'
has out '^kprobes +yes' ' sysfs '
lacks out ' tracefs '

sysctl -q kernel.kptr_restrict=2
both 'kernel.kptr_restrict is 2'
equal kptr_restrict "$(</proc/sys/kernel/kptr_restrict)" 2
sysctl -q kernel.kptr_restrict=0

# In place of root, each further need is named, until it works.
job=(perf lbrsnap record -o caps.data array_map_alloc_check --
     "${poke[@]}" -c app -n 20 "${bad_map[@]}")
run 255 capable +bpf,+perfmon "${job[@]}"
has err 'CAP_SYSLOG'
sysctl -q kernel.perf_event_paranoid=3
run 255 capable +bpf,+perfmon,+syslog "${job[@]}"
has err 'perf_event_paranoid is 3'
sysctl -q kernel.perf_event_paranoid=2
run 0 capable +bpf,+perfmon,+syslog "${job[@]}"
has err 'engine lbr' ' 20 snapshots, 0 lost'
snapshots caps --force
calls 10-20 caps app "$bad_map_verdict"

# There is no way back from this, so no test can follow in the same guest.
echo confidentiality >/sys/kernel/security/lockdown
both 'confidentiality lockdown.*lockdown=integrity'
