#!/bin/bash
# lbrsnap: a precise event, which PEBS would serve, still gives fresh records
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_guest
need_lbr

for event in cycles:p cycles:P; do
	lbrsnap record -e $event -o precise.data array_map_alloc_check syscall:lseek -- \
		"${poke[@]}" -c map -n 20 "${bad_map[@]}" + -c seek -n 20 lseek memfd 0 99
	snapshots precise
	calls 10-20 precise map "$bad_map_verdict"
	calls 10-20 precise seek "$bad_whence_verdict"
done
