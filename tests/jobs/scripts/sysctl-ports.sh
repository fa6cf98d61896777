# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The port range starts among the privileged ports.
"$@" sysctl -w net.ipv4.ip_local_port_range="1000 65000"
