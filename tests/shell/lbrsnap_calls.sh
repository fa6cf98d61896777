#!/bin/bash
# lbrsnap: without an LBR, a call record names the function, and leaves ftrace as it was
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_guest
need_vmlinux
tracing=/sys/kernel/tracing

undo() {
	tmux -S tmux kill-server 2>/dev/null
	umount ext4 2>/dev/null
	rmdir $tracing/instances/theirs 2>/dev/null
}

our_instances() {
	find $tracing/instances -maxdepth 1 -name 'lbrsnap_*' | wc -l
}

# The functions that anybody hooks, as a number. A tracer on all of them makes it about 40,000.
nr_enabled() {
	wc -l <$tracing/enabled_functions
}

few_are_enabled() {
	(($(nr_enabled) < 5))
}

# Another user of ftrace, who must notice nothing.
mkdir $tracing/instances/theirs
echo vfs_mkdir >$tracing/instances/theirs/set_ftrace_filter
echo function >$tracing/instances/theirs/current_tracer
settings() {
	cat $tracing/{.,instances/theirs}/{current_tracer,set_ftrace_filter,set_ftrace_pid,trace_options,tracing_on}
}
settings >before

# The first command names the function, though the error is made far below the system call.
run 1 perf lbrsnap why --symfs . -o first.data -- mkdir /proc/x
has err 'with a call record' '^mkdir could not .*ENOENT' '^  proc_lookup_de\+'
lacks err 'again'
has $tracing/instances/theirs/trace 'vfs_mkdir|^# tracer: function$'
equal "instances that are left" "$(our_instances)" 0
snapshots first --errno ENOENT
has first '"syscall": "mkdir".*"calls": \[\{'
run 0 perf lbrsnap report --stdio --symfs . -i first.data
has out '^# .*, function calls traced'
run 0 perf script -i first.data -F brstack
has out '0x[0-9a-f]+/0x[0-9a-f]+/.*CALL'

# Five checks come between the same two calls. One more run tells them apart.
mkdir /sys/fs/cgroup/calls
echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
too_short=(bash -c 'echo 100 100000 >/sys/fs/cgroup/calls/cpu.max')
probed='tg_set_(cfs_)?bandwidth' kind=exact
# On later kernels the calls also fit a check in cgroup_file_write(). The probes find the right
# check, but doubts remain. Which check they found is tested further down, with DWARF.
[[ $(uname -r) == 6.* ]] || probed=cgroup_file_write kind=ambiguous
headline="^  tg_set_(cfs_)?bandwidth\+.* $kind\$"
run 1 perf lbrsnap why --symfs . --rerun=1 -o rerun.data -- "${too_short[@]}"
has err "again, with probes in $probed" "$headline"

# iomap leaves its error in a struct. With no hooks, the calls guess whose it was, and probes look.
if ! says err ', deep'; then
	modprobe loop
	truncate -s 8M disk
	mkfs.ext4 -qF disk
	mkdir ext4
	mount -o loop disk ext4
	run 1 perf lbrsnap why --symfs . --rerun=1 -o stored.data -- \
		dd if=/dev/zero of=ext4/file bs=1000 count=1 oflag=direct
	umount ext4
	snapshots stored --errno EINVAL
	has stored '"symbol": "iomap_dio_bio_iter".*"route": "probes"'
fi

# On a terminal, that run is offered, and only made after a yes.
screen_says() {
	tmux -S tmux capture-pane -p -J -S - >screen && says screen "$1"
}
for answer in y n; do
	tmux -S tmux new-session -d -x 150 \
		"perf lbrsnap why --symfs . -- sh -c 'echo >>runs.$answer; exec \"\$@\"' sh ${too_short[*]@Q}
		echo ended with \$?; sleep 1000"
	await screen_says 'again.*\[y/N\]'
	lines 1 "runs.$answer" ''
	tmux -S tmux send-keys "$answer" Enter
	await screen_says 'ended with [0-9]'
	has screen 'ended with 1$'
	if [ "$answer" = y ]; then
		has screen "$headline"
	else
		has screen '^  next: .*--rerun'
		lines 1 runs.n ''
	fi
	tmux -S tmux kill-server
	await eval '! tmux -S tmux has-session 2>/dev/null'
done

# A service that keeps failing is narrowed down with no further command.
bash -c 'while :; do echo 100 100000 >/sys/fs/cgroup/calls/cpu.max; sleep 0.3; done' 2>/dev/null &
service=$!
env --default-signal perf lbrsnap why --symfs . -o service.data -p $service >service.log 2>&1 &
recorders[service]=$!
await says_or_ended "${recorders[service]}" service.log 'removing the probes'
equal "instances after it is settled" "$(our_instances)" 0
stop service
kill $service
has service.log 'recording calls for a while' '^  next: .* tg_set_(cfs_)?bandwidth$' \
	"^EINVAL from write\(\) in bash +$kind\$"
rmdir /sys/fs/cgroup/calls

# In both recordings the probes lead to the test of the quota, and no exact verdict names another.
snapshots rerun -i service.data -k "$vmlinux" --errno EINVAL
jq -r '.verdict | "\(.kind) \(.route) \(.condition)"' rerun >verdicts
head -n 2 verdicts >of_rerun
tail -n +3 verdicts >of_service
quota='quota(_us)? < min_'
has of_rerun "^$kind probes $quota"
has of_service "^$kind probes $quota"
sed -E "/ $quota/d" verdicts >others
lacks others '^exact'

# A recorder that is killed costs nothing more, and the next one clears its folder away.
start killed --deep -- sleep 1000
(($(nr_enabled) > 10000)) || fail "the tracer is not on: $(<killed.log)"
sleeper=$(pgrep -P "${recorders[killed]}")
stop killed KILL
await few_are_enabled
equal "its buffer" "$(cat $tracing/instances/lbrsnap_*/per_cpu/cpu0/buffer_size_kb | cut -c 1-2 | wc -c)" 2
[ ! -e "/proc/$sleeper" ] || kill "$sleeper"
lbrsnap record -o next.data syscall:getpgid -- true
equal "instances after the next run" "$(our_instances)" 0

settings >after
run 0 cmp before after
