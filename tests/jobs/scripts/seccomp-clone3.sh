# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A seccomp filter answers clone3 with EPERM, so no thread starts.
"$@" seccomp-clone3
