# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A UDP sender with many peers fills the connection tracking table.
ip link set lo up
nft 'add table ip t; add chain ip t o { type filter hook output priority 0; }; add rule ip t o ct state new accept'
old=$(sysctl -n net.netfilter.nf_conntrack_max); nsenter -t 1 -n sysctl -qw net.netfilter.nf_conntrack_max=8
"$@" conntrack-full
nsenter -t 1 -n sysctl -qw net.netfilter.nf_conntrack_max="$old"
