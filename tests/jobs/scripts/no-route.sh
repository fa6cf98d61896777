# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# There is no route to the server.
ip link set lo up
"$@" socat -u /dev/null TCP:192.0.2.1:80
