# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A macvlan is added to a link that carries an ipvlan.
modprobe -a ipvlan macvlan
modprobe veth
ip link add v0 type veth peer name v1
ip link add i0 link v0 type ipvlan
"$@" ip link add m0 link v0 type macvlan
