#!/bin/bash
# lbrsnap: an LBR that is offered but records nothing is passed over
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_guest
[ "$LBRSNAP_GUEST" = dead ] || skip "it needs such an LBR"

lbrsnap check
has out 'offered, but records nothing' 'The default is probe'
lbrsnap record -o dead.data array_map_alloc_check -- "${poke[@]}" -c app -n 5 "${bad_map[@]}"
has err 'engine probe'
snapshots dead
calls 5 dead app "$bad_map_verdict"
refused 255 'records nothing' record --engine lbr array_map_alloc_check -- true
