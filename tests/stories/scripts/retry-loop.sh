# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A script waits for a port that never opens, until its time is up.
ip link set lo up
"$@" timeout 8 sh -c 'until socat -u /dev/null TCP:127.0.0.1:7006 2>/dev/null; do sleep 1; done'
