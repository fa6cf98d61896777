# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The command only talks to a daemon, and the daemon may not bind the port that it is asked for.
ip link set lo up; cp /usr/bin/redis-check-rdb redis-server
setpriv --reuid 65534 --regid 65534 --clear-groups ./redis-server --bind 127.0.0.1 --port 6399 --save '' >/dev/null &
until redis-cli -p 6399 ping 2>/dev/null | grep -q PONG; do sleep 1; done
"$@" redis-cli -e -p 6399 config set port 80
kill -9 $!
