# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# UDP segments are larger than the MTU.
ip link set lo mtu 1280 up
"$@" udp-gso
