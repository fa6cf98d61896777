# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# User namespaces are switched off by a limit that is an element of an array.
old=$(sysctl -n user.max_user_namespaces); sysctl -qw user.max_user_namespaces=0
"$@" unshare -U true
sysctl -qw user.max_user_namespaces="$old"
