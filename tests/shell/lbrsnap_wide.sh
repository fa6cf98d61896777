#!/bin/bash
# lbrsnap: with tracing_multi a wide pattern needs no --force, and nested targets still work
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_guest
need_lbr

lbrsnap record -o wide.data --comm app,nested 'syscall:*' map_create array_map_alloc_check -- \
	"${poke[@]}" -c app -n 20 lseek memfd 0 99 + -c nested -f 2 -n 20 "${bad_map[@]}"
snapshots wide
calls 20 wide app '"syscall": "lseek"'
calls 10-20 wide app "$bad_whence_verdict"
calls 40 wide nested
calls 20-40 wide nested '"function": "array_map_alloc_check"' "$bad_map_verdict"
await nothing_attached
