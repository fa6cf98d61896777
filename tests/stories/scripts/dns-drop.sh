# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The firewall drops a query to the name server.
ip link set lo up
nft "add table ip guard; add chain ip guard in { type filter hook input priority 0; }"
nft "add rule ip guard in udp dport 123 accept; add rule ip guard in udp dport 53 drop"
printf 'nameserver 127.0.0.1\noptions timeout:2 attempts:1\n' >resolv.conf
mount --bind resolv.conf /etc/resolv.conf
"$@" getent hosts db.example.org
