# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# No more UTS namespaces are allowed.
limit=$(</proc/sys/user/max_uts_namespaces)
echo 0 >/proc/sys/user/max_uts_namespaces
"$@" unshare -u true
echo "$limit" >/proc/sys/user/max_uts_namespaces
