#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In a guest, record into FOLDER with each build.
#
#   record.sh FOLDER OUR-BUILD NEWEST-BUILD

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/../shell/lib/lbrsnap.sh"

# record_with BUILD PREFIX
record_with() {
	local PATH=$1:$PATH failing=(-- "${poke[@]}" -c app -n 20 "${bad_map[@]}")

	lbrsnap record -o "$2-plain.data" --args array_map_alloc_check "${failing[@]}"
	lbrsnap record -o "$2-packed.data" -z syscall:bpf --errno EINVAL "${failing[@]}"
	lbrsnap record -o "$2-probe.data" --engine probe array_map_alloc_check "${failing[@]}"
}

record_with "$2" "$1/ours"
record_with "$3" "$1/newest"
