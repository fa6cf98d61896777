# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A firewall rule in a second chain drops the SYN, so the client times out.
ip link set lo up; socat TCP-LISTEN:7001,bind=127.0.0.1,fork,reuseaddr EXEC:true &
nft "add table inet fw; add chain inet fw in { type filter hook input priority 0; }; add chain inet fw apps; add rule inet fw in jump apps"
nft "add rule inet fw apps tcp dport 7000 drop; add rule inet fw apps tcp dport 7001 drop"
"$@" curl -sS --noproxy "*" -m 5 http://127.0.0.1:7001/
kill $!
