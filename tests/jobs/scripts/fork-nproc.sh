# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A shell may start no more processes, and does not name the error.
"$@" setpriv --reuid 1000 --regid 1000 --clear-groups prlimit --nproc=1 dash -c "/bin/true; /bin/true"
