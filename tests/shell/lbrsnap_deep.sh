#!/bin/bash
# lbrsnap: 'why' with a command follows the error down, and ends with the one that mattered
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_guest
need_lbr

hooks='entries, (partly )?deep'
! origins_lack_chains || hooks='entries, with a call record'

# The kernel loads this module for the request, and the module refuses it. It gets no hooks.
refuse_in_module() {
	[ ! -e /sys/module/veth ] || rmmod veth
	run 2 unshare -n perf lbrsnap why --rerun=1 -o module.data -- ip link add mtu 1 type veth
}
unspoiled module '"errno": "EINVAL".*"channel": "netlink"' refuse_in_module
lines 1 err "$hooks"
has err '^The netlink request RTM_NEWLINK of ip failed.*EINVAL' 'veth_validate.* exact$' \
	'routine failures (and [0-9]+ others? )?are not shown; --all lists them'
lacks err '^ENOENT from'
causes module
equal "the main cause" "$(jq -r '.causes[.main] | "\(.channel) \(.errno) \(.verdict.symbol)"' module)" \
	'netlink EINVAL veth_validate'
lbrsnap report --stdio --all -i module.data
has out '^ENOENT from'
await nothing_attached

# Below a named target, and with the kernel's words.
mkdir mnt
unspoiled named '"errno": "EINVAL"' \
	run 32 perf lbrsnap record --deep -o named.data syscall:mount -- \
		mount -t tmpfs -o size=10MB none mnt
snapshots named
lines 1 named '"errno": "EINVAL"' '"symbol": "shmem_parse_one' "Bad value for 'size'\""
lines 1 named .

# main_is CALL STATUS COMMAND...
main_is() {
	run "$2" perf lbrsnap record -o main.data -- "${@:3}"
	causes main
	equal "the main cause of $3" "$(jq -r '.causes[.main // empty].syscall' main)" "$1"
}
# mount resolves the path with readlink() first, and then complains of it in its own words.
main_is mount 32 unshare -m sh -c 'mount -t tmpfs none mnt; exec 7>mnt/f mount -o remount,ro mnt'
# This one says nothing at all of its EAGAIN.
main_is flock 1 flock lock flock -n lock true

start killed --deep -a --comm nobody
nothing_attached && fail "nothing is attached"
stop killed KILL
await nothing_attached
