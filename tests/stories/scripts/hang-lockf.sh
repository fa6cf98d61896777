# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Python's own timeout ends a child that waits for a POSIX lock.
cp /usr/bin/python3 migrator
./migrator -S -c 'import fcntl, time
file = open("state.db", "w"); fcntl.lockf(file, fcntl.LOCK_EX); open("held", "w"); time.sleep(300)' &
until [ -e held ]; do sleep 0.2; done
echo 'import fcntl; fcntl.lockf(open("state.db", "a"), fcntl.LOCK_EX)' >writer.py
"$@" /usr/bin/python3 -S -c 'import subprocess, sys; subprocess.run([sys.executable, "-S", "writer.py"], timeout=8)'
kill $!
