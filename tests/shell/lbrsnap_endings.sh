#!/bin/bash
# lbrsnap: statuses that were ignored, waits that are interrupted, daemons and services
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_guest
need_root

why=(perf lbrsnap why --no-deep)
ip link set lo up

listens() {
	[ -n "$(ss -Hlnx "src $1")$(ss -Hlnt "sport $1" 2>/dev/null)" ]
}

# A status that was ignored is not the reason, however loudly its child complained.
run 1 "${why[@]}" -- sh -c 'cat /nowhere || true; /bin/false; exit'
has err 'after false \(pid [0-9]+\) exited with status 1' 'no failing call looks like the reason'

# A closed port gives one cause, although connect() returns what the socket was told.
run 1 "${why[@]}" -o refused.data -- socat -u /dev/null TCP:127.0.0.1:7100
has err '^The connection of socat on TCP 127.0.0.1:[0-9]+ > 127.0.0.1:7100 failed' 'The port is closed'
causes refused
lines 1 refused '"errno": "ECONNREFUSED", "retval"'
has refused '"main_is_sure": true'

# The packets of others are not recorded.
(until [ -e enough ]; do socat -u /dev/null TCP:127.0.0.1:7101 2>/dev/null; touch tried; done) &
lbrsnap record -o others.data -- sh -c 'for i in 1 2; do rm -f tried; until [ -e tried ]; do sleep 0.2; done; done'
touch enough
snapshots others
lacks others '"channel": "drop"'

# A process that is stuck already, a command that outlasts the recorder, and Ctrl-C.
cp /usr/bin/flock holder
./holder -o app.lock sleep 900 &
await says /proc/locks FLOCK
flock app.lock true &
stuck=$!
await says /proc/locks '-> FLOCK'
# With -p, a wait counts only once it has lasted for a second.
sleep 1
run 0 "${why[@]}" -p $stuck -- true
has err '^wait in flock\(\) in flock' 'lock on /.*/app.lock, which is locked by holder \(pid' \
	'still blocked in flock\(\) after [0-9.]+ s' '^ +1  wait in flock\(\) on /.*/app.lock in flock'
for whom in recorder group; do
	env --default-signal setsid "${why[@]}" -o $whom.data -- sh -c 'flock app.lock true; true' 2>$whom.log &
	# shellcheck disable=SC2034 # ends() reads it
	recorders[$whom]=$!
	await says /proc/locks '-> FLOCK.*-> FLOCK'
	await_holder_search
	if [ $whom = group ]; then kill -INT -- -$!; else kill -INT $!; fi
	ends $whom 130
	has $whom.log 'flock was (still )?blocked in flock\(\)' 'locked by holder'
	lbrsnap report --stdio -i $whom.data
	has out '^wait in flock\(\), 1 time' 'locked by holder'
	! pgrep -g $! >/dev/null || kill -- -$!
done
has recorder.log 'was still running when recording ended'

# Slow calls that succeed.
run 0 "${why[@]}" --min-latency 2s -- sh -c 'sleep 0.01; sleep 3; true'
has err '^wait in clock_nanosleep\(\) in sleep' 'blocked in .* for [3-5]\.[0-9]+ s' 'This is where it slept'
has err '^ +1  wait in clock_nanosleep'

# A server is followed, but not its other clients, and not a logger. Its payloads stay private.
cp /usr/bin/socat logger
cp /usr/bin/socat stranger
./logger -u UNIX-RECV:log.sock OPEN:/dev/null &
/usr/bin/python3 -S -c 'import os, socket
server = socket.socket(socket.AF_UNIX); server.bind("app.sock"); server.listen()
while True:
    client = server.accept()[0]; asked = client.recv(9)
    try: os.write(os.open("/dev/full", os.O_WRONLY), b"sesame" * 2)
    except OSError: client.send(b"no")
    client.close()' &
await listens app.sock
await listens log.sock
ask='echo hello | socat -u - UNIX-SENDTO:log.sock; echo hello | socat -t 9 - UNIX:app.sock'
(while :; do echo hello | ./stranger -t 9 - UNIX:app.sock >/dev/null; touch served; sleep 0.3; done) &
run 3 "${why[@]}" --args -o daemon.data -- sh -c "$ask; rm served; until [ -e served ]; do sleep 0.2; done; exit 3"
has err '^Also traced, as they served its requests: python3 \(pid [0-9]+\)\.$'
snapshots daemon
lines 1-9 daemon '"comm": "python3",' '"errno": "ENOSPC"'
lacks daemon.data sesame
run 3 "${why[@]}" --no-follow -o alone.data -- sh -c "$ask; exit 3"
lacks err 'Also traced'
snapshots alone
calls 0 alone python3
kill $!
refused 129 '--follow needs every call to be traced' why --follow -a

# A service's routine failures are folded, and the others have their paths.
mkfifo go
sh -c 'read -r _ <go; ls /proc/1 >/dev/null; mkdir /proc/1/a 2>/dev/null; rmdir /proc; touch done; read -r _ <go' &
run 0 "${why[@]}" -p $! -- sh -c 'echo >go; until [ -e done ]; do sleep 0.2; done'
has err '^EBUSY from rmdir\(\) in rmdir' '^ +1  EBUSY from rmdir\(\) on /proc in rmdir' 'routine failures are not shown'
lacks err 'ld.so.preload' ENOTTY

# The search for the command is perf's own.
PATH=/nowhere:/nor/here:$PATH lbrsnap record -a -o search.data -- true
snapshots search
calls 0 search perf-exec
