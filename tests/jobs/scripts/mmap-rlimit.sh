# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A buffer passes RLIMIT_AS.
"$@" prlimit --as=100000000 dd if=/dev/zero of=/dev/null bs=200M count=1
