#!/bin/bash
# lbrsnap: a command, and any other process, finds the same with and without tracing
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_guest
need_lbr

undo() {
	rmmod dummy dm-mod veth 2>/dev/null
}

# It tells what it finds, loads and removes modules, and ends with a failure that takes a rerun.
cat >workload <<'END'
exec >>"$1"
while read -r name mask; do
	case $name in SigBlk: | SigIgn:) echo "$name $mask" ;; esac
done </proc/$$/status
env | sort
cat /proc/$$/limits
nice
ls /proc/self/fd
read -r line
echo "input: $line"
cut -d ' ' -f 1,3,4 /proc/modules
rmmod dummy 2>&1
echo "rmmod: $?"
timeout -s KILL 180 su -c 'exec modprobe dm-mod'
echo "su: $?"
timeout -s KILL 180 bash -c 'set -m; modprobe dummy; echo "job: $?"' 2>&1
rmmod dm-mod 2>&1
exec bash -c 'ulimit -n 500; ulimit -Sn 600'
END
printf 'skipped\nfirst\nsecond\n' >input
unusual=(env -i --default-signal '--ignore-signal=USR1,PIPE,TERM' --block-signal=USR2
	 PATH="$PATH" PREFIX=/opt/mine prlimit --nofile=1024:4096 nice -n 3)
modprobe dummy
modprobe dm-mod
rmmod dm-mod
for _ in 1 2; do
	{ read -r _ && run 1 "${unusual[@]}" sh workload untraced; } <input 7</dev/null
done
has untraced '^PREFIX=/opt/mine' '^input: first' '^rmmod: 0' '^su: 0' '^job: 0'
{
	read -r _
	run 1 "${unusual[@]}" perf lbrsnap why --symfs . --no-args --rerun=1 -- sh workload traced
} <input 7</dev/null
has err 'running it again'
equal "what the command found" "$(diff untraced traced)" ''

# What came from a pipe cannot be given again. A pipe that was not read is no obstacle.
fails_unclearly=(perf lbrsnap why --symfs . --engine exit --no-deep --rerun=1 --)
run 1 "${fails_unclearly[@]}" sh -c 'tee saved; exec mkdir /proc/x' < <(echo x)
has err 'not run again: its standard input is a pipe'
equal saved "$(<saved)" x
run 1 "${fails_unclearly[@]}" mkdir /proc/x < <(sleep 600)
has err 'running it again'
kill $!

# The recording ends, and the command does not, unless it is only there to set the time.
run 3 perf lbrsnap record -o few.data --max-events 2 syscall:chdir -- \
	sh -c 'cd /none; cd /none; until grep -q "waiting for" err; do sleep 0.2; done; exit 3'
run 0 perf lbrsnap record -o few.data --max-events 2 -a syscall:chdir -- \
	sh -c 'cd /none; cd /none; exec sleep 600'
has err 'ending the command with SIGTERM'

# Nobody waits for a recorder that is suspended.
start asleep --deep -a --comm ip
kill -STOP "${recorders[asleep]}"
run 0 timeout -s KILL 180 unshare -n ip link add d0 type veth
run 0 rmmod dummy
kill -CONT "${recorders[asleep]}"
stop asleep
