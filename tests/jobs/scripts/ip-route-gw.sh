# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A gateway is not on any link.
modprobe veth
ip link add v0 type veth peer name v1
ip link set v0 up
ip link set v1 up
ip addr add 192.0.2.1/24 dev v0
"$@" ip route add 198.51.100.0/24 via 203.0.113.1
