#!/bin/bash
# lbrsnap: kernels that were compiled in other ways give the same checks and call chains
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_guest
need_lbr

lbrsnap record -o named.data array_map_alloc_check -- "${poke[@]}" -c app -n 20 "${bad_map[@]}"
snapshots named
calls 10-20 named app "$bad_map_verdict"
lbrsnap report --stdio -i named.data
has out '^  via .*__sys_bpf( > map_create)?$'

lbrsnap record --deep=all -o deep.data -- "${poke[@]}" -c app -n 20 "${bad_map[@]}"
snapshots deep
calls 10-20 deep app '"syscall": "bpf"' "$bad_map_verdict"

# clang gives pointers tags, with which the verifier asks more of our programs.
lbrsnap why -o options.data --rerun --uid root --user-stack -- "${poke[@]}" -c app "${bad_map[@]}"
has err 'app could not do bpf.*EINVAL' 'args: cmd='
lbrsnap record -o drops.data --drops --summary -- true

# The patch refuses every call, with an error that the original has a check for.
[ -e "${LBRSNAP_LIVEPATCH:-}" ] || exit 0
run 0 insmod "$LBRSNAP_LIVEPATCH"
lbrsnap record -o patched.data -- "${poke[@]}" -c app -n 5 getrusage 0 b:
snapshots patched
calls 5 patched app '"errno": "EINVAL"'
calls 0 patched app '"kind": "exact"' '"symbol": "__(x64|do)_sys_getrusage"'
lbrsnap report --stdio -i patched.data --errno EINVAL
has out 'livepatch refuse'
