# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The service manager may not execute a service's program.
mkdir -p opt run home/.config/systemd/user /run/systemd/system
mount -t tmpfs -o noexec none opt; cp /bin/true opt/app
printf '[Service]\nType=oneshot\nExecStart=%s/opt/app\n' "$PWD" >home/.config/systemd/user/app.service
export HOME=$PWD/home XDG_RUNTIME_DIR=$PWD/run
group=/sys/fs/cgroup/manager$$; mkdir $group
sh -c "echo \$\$ >$group/cgroup.procs; exec /lib/systemd/systemd --user" &
until systemctl --user is-active -q default.target 2>/dev/null; do sleep 1; done
"$@" systemctl --user start app
kill -9 $!
rmdir /run/systemd/system
