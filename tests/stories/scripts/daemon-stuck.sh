# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A server does not answer, as it waits for a lock that a third process holds.
ip link set lo up; cp /usr/bin/flock backup
./backup -o queue.lock sleep 900 &
holder=$!
until ! flock -n queue.lock true; do sleep 0.2; done
/usr/bin/python3 -S -c 'import fcntl, socket
client = socket.create_server(("127.0.0.1", 7008)).accept()[0]; client.recv(999)
fcntl.flock(open("queue.lock"), fcntl.LOCK_EX)' &
until ss -ltn | grep -q 7008; do sleep 0.2; done
"$@" curl -sS --noproxy "*" -m 5 http://127.0.0.1:7008/
xargs kill </proc/$holder/task/$holder/children
