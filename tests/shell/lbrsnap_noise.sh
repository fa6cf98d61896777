#!/bin/bash
# lbrsnap: the tracers' own branches are never taken for evidence
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_guest
need_lbr

# Programs that are attached later run sooner, so theirs lie between the function's and ours.
lbrsnap record -o shared.data array_map_alloc_check -- "${poke[@]}" \
	-c shared -a array_map_alloc_check -n 20 "${bad_map[@]}"
snapshots shared
calls 20 shared shared
calls 10-20 shared shared '"wasted": ([2-9]|1[0-5]),' "$bad_map_verdict"

# Hardening blinds the constants of our programs, which must still take no branch.
undo() {
	echo 0 >/proc/sys/net/core/bpf_jit_harden
}
echo 2 >/proc/sys/net/core/bpf_jit_harden
lbrsnap record -o hardened.data array_map_alloc_check -- "${poke[@]}" -c app -n 20 "${bad_map[@]}"
undo
snapshots hardened
calls 10-20 hardened app '"wasted": [01],' "$bad_map_verdict"

# With every kind of branch, a branch stack of 16 holds nothing but the tracer.
lbrsnap record -o any.data -j any array_map_alloc_check -- "${poke[@]}" \
	-c any -n 20 "${bad_map[@]}"
snapshots any
if [ "$depth" = 16 ]; then
	calls 10-20 any any '"wasted": 16,' "$no_branches" '"next": "perf lbrsnap why '
	calls 0 any any '"kind": "exact"'
else
	calls 10-20 any any '"wasted": 1[0-9],' "$bad_map_verdict"
fi
