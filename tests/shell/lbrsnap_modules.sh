#!/bin/bash
# lbrsnap: a rerun hooks the modules that are in use, and names a recursion once
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_guest
need_lbr
need_vmlinux

# A loop of chains fails sixteen calls deep in one function, which is named once.
# That is in a module. It is in use, as with a firewall, so it gets hooks for the second run.
modprobe nft_chain_nat
cat >loop.nft <<END
add table t
add chain t in { type filter hook input priority 0; }
add chain t a
add chain t b
add rule t in jump a
add rule t a jump b
add rule t b jump a
END
run 1 unshare -n perf lbrsnap why --rerun=1 -o loop.data -- nft -f loop.nft
lbrsnap script -i loop.data
has out '^  returned by nft_chain_validate, '
lacks out 'returned by .*nft_chain_validate.*nft_chain_validate'

# A module that nobody uses gets none, so that it can be removed during that run too.
modprobe dummy
run 1 unshare -n perf lbrsnap why --rerun=1 -- sh -c \
	'cat /sys/module/dummy/refcnt; exec nft -f loop.nft'
has err 'hooks on [0-9]+ other functions'
equal "the idle module's users in each run" "$(xargs <out)" '0 0'
rmmod dummy
