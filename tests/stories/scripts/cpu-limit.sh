# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A batch job runs into its hard limit on CPU time.
"$@" prlimit --cpu=2 sha256sum /dev/zero
