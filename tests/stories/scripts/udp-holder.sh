# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Another process has bound the UDP port on all addresses, and the new server wants it on one.
ip link set lo up; cp /usr/bin/socat stubdns; ./stubdns -u UDP4-RECV:5354 /dev/null & until grep -q ':14EA ' /proc/net/udp; do sleep 0.1; done
"$@" socat -T 1 -u UDP4-RECV:5354,bind=127.0.0.1 /dev/null
kill $!
