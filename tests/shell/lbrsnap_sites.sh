#!/bin/bash
# lbrsnap: the first bytes of functions show the same ftrace sites as tracefs's list
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_guest

chmod 777 .
cp "$(command -v perf)" .
job=(./perf lbrsnap record -vv --deep=all -o - -- true)
caps=+bpf,+perfmon,+syslog

run 0 "${job[@]}"
has err '^feature: kprobe.multi links: yes' '^Deep tracing has hooked [0-9]{4,} functions'
has err "^deep: comparing with tracefs's [0-9]{4,} sites"
lacks err '^deep: .* ftrace site' 'refused hooks'
hooked=$(grep '^Deep tracing has hooked' err)

# This user may load BPF programs, and may not read tracefs.
sysctl -q kernel.perf_event_paranoid=2
nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups --inh-caps "$caps" --ambient-caps "$caps")
run 1 "${nobody[@]}" cat /sys/kernel/tracing/available_filter_functions_addrs
run 0 "${nobody[@]}" "${job[@]}"
has err "^$hooked"
lacks err 'refused hooks'
