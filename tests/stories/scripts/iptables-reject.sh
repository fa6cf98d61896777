# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A container's own iptables rejects the connection, in another namespace than the command's.
unshare -n sleep 300 &
until [ "$(readlink /proc/$!/ns/net)" != "$(readlink /proc/self/ns/net)" ]; do sleep 0.2; done
ip link add out type veth peer name in netns $!
ip addr add 192.0.2.1/24 dev out
ip link set out up
nsenter -n -t $! sh -c 'ip addr add 192.0.2.2/24 dev in; ip link set in up
	iptables-nft -N WEB; iptables-nft -A INPUT -j WEB; iptables-nft -A WEB -p tcp --dport 7004 -j REJECT'
"$@" socat -u /dev/null TCP:192.0.2.2:7004
kill $!
