# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The MTU is too large.
modprobe veth
ip link add v0 type veth peer name v1
"$@" ip link set v0 mtu 70000
