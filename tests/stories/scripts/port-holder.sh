# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Another process listens on the port.
ip link set lo up; cp /usr/bin/socat oldproxy; ./oldproxy TCP-LISTEN:7005,bind=127.0.0.1 STDOUT & until ss -ltn | grep -q 7005; do sleep 0.2; done
"$@" socat TCP-LISTEN:7005,bind=127.0.0.1 STDOUT
kill $!
