#!/bin/bash
# lbrsnap: the first command that a user tries names its check
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_guest
need_lbr

# On Linux 6.18 the tracer's own code takes 8 entries, and the rest do not reach back far enough.
kind=exact
[[ $(uname -r) != 6.18.* ]] || kind='(exact|ambiguous)'

# There is no DWARF under --symfs, as it is slow to read in a guest.
unspoiled ls '"syscall": "statx", "errno": "ENOENT"' \
	run 2 perf lbrsnap why --symfs . -o ls.data -- ls /nowhere
has err '^ls could not look up /nowhere: .*\(ENOENT\)' \
	"^  (step_into|path_lookupat)\+.* $kind$" 'filename="/nowhere"'
lines 1 err '^\[ perf lbrsnap: engine'
lacks err '^# ' 'returned by'
snapshots ls
lacks ls '"callchain": \[[^]]*bpf_get_stack'
