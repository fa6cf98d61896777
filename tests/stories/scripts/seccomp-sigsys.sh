# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A service's filter kills it at a system call that is newer than its list, process_mrelease.
ulimit -c 0
"$@" sandboxed
