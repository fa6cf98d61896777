# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The port is taken.
ip link set lo up
socat TCP4-LISTEN:8080,bind=127.0.0.1,reuseaddr /dev/null &
until grep -q 1F90 /proc/net/tcp; do sleep .2; done
"$@" socat TCP4-LISTEN:8080,bind=127.0.0.1,reuseaddr /dev/null
kill $!
