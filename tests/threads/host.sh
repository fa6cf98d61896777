#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The readers' workers, with the perf on PATH built for TSan.

corpus=$(dirname "$(realpath "$0")")/../corpus/data
# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/../shell/lib/lbrsnap.sh"

# The unit suite starts two workers, however few CPUs there are.
suite=$(perf test list 2>&1 | awk -F : '$2 == " lbrsnap unit tests" { print $1 + 0 }')
run 0 perf test -F -v "$suite"
lacks err 'FAILED!' ThreadSanitizer

if [ "$(nproc)" = 1 ]; then
	note "with one CPU, a reader starts no workers"
	exit
fi
tar -xf "$corpus/strace-6.12-intel.tar.xz"
lbrsnap report -v --json --symfs . -i strace-6.12-intel.000.data
has err ': [0-9]+ verdicts came from [1-9] workers'
