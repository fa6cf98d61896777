# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A firewall rule answers with a reset, although a server listens.
# If nft had to load a module, it would try again, with other handles.
modprobe nft_reject_inet
ip link set lo up; socat TCP-LISTEN:7002,bind=127.0.0.1,fork,reuseaddr EXEC:true &
nft "add table inet fw; add chain inet fw in { type filter hook input priority 0; }; add chain inet fw apps; add rule inet fw in jump apps"
nft "add rule inet fw apps tcp dport 7000 drop; add rule inet fw apps tcp dport 7002 reject with tcp reset"
"$@" curl -sS --noproxy "*" -m 5 http://127.0.0.1:7002/
kill $!
