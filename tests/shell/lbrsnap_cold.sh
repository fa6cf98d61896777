#!/bin/bash
# lbrsnap: an error that is decided in the .cold part of a module's function
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_guest
need_lbr

need_dm_mod
grep -q ' ctl_ioctl\.cold' /proc/kallsyms || skip "this kernel's functions have no .cold parts"

lbrsnap list 'ctl_ioctl*@dm_mod'
has out '^1 of 1 can be attached'
refused 255 'split it.* trace a caller: ctl_ioctl\.' record ctl_ioctl.cold -- true

# DM_VERSION with a version of 0. The kernel corrects it, so each call needs its own copy.
steps=(-c old getpid)
for _ in {1..10}; do
	steps+=(+ ioctl 9 0xc138fd00 b:)
done
for engine in lbr probe; do
	lbrsnap record -o $engine.data --engine $engine --depth 0 ctl_ioctl@dm_mod -- \
		"${poke[@]}" "${steps[@]}" 9</dev/mapper/control
	snapshots $engine
	calls 10 $engine old '"function": "ctl_ioctl", .*"errno": "EINVAL"'
	calls 5-10 $engine old '"verdict": .*"symbol": "ctl_ioctl\.cold"'
done
# Only probes reach back past the message that it prints, to the jump into that part.
calls 10 probe old '"from_symbol": "ctl_ioctl\+[^}]*"to_symbol": "ctl_ioctl\.cold'
