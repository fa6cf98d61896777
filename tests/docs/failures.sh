#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The failures that the documentation shows. tests/docs/record runs this in a guest:
#
#	failures.sh FOLDER NAME...
#
# Each example_NAME sets a failure up, and calls why or watch once. That leaves NAME.data in FOLDER,
# and NAME.txt with the command line and all that it printed.
# shellcheck disable=SC2317 # the examples are called by name

out=$1
export COLUMNS=80 LC_ALL=C

# why WORDS: as the reader would type them.
why() {
	echo "\$ sudo perf lbrsnap why $1" >"$out/$name.txt"
	bash -c "perf lbrsnap why -o $out/$name.data $1" >>"$out/$name.txt" 2>&1 </dev/null
}

# watch WORDS: the same with no command, until stop_watching.
watch() {
	echo "\$ sudo perf lbrsnap why $1" >"$out/$name.txt"
	bash -c "exec perf lbrsnap why -o $out/$name.data $1" >>"$out/$name.txt" 2>&1 &
	watcher=$!
	wait_for_line '^\[ perf lbrsnap: engine'
}

wait_for_line() {
	until grep -qE "$1" "$out/$name.txt" || ! kill -0 "$watcher"; do sleep 0.2; done
}

# Once a failure has been explained.
stop_watching() {
	wait_for_line ' (exact|ambiguous)$'
	kill "$watcher"
	wait "$watcher"
}

as_nobody() {
	exec setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
}

wait_for_port() {
	until ss -ltn | grep -q ":$1 "; do sleep 0.2; done
}

example_chroot() {
	install -D /usr/bin/true /srv/rootfs/bin/app
	why '-- chroot /srv/rootfs /bin/app'
}

example_container() {
	install -D /bin/busybox rootfs/bin/true
	runc spec
	jq '.process |= (.terminal = false | .args = ["/bin/true"] |
		.rlimits = [{type: "RLIMIT_NOFILE", hard: 2000000, soft: 2000000}])' config.json >new
	mv new config.json
	why '-- runc run web'
}

example_unit() {
	mkdir -p opt run home/.config/systemd/user /run/systemd/system /sys/fs/cgroup/manager
	mount -t tmpfs -o noexec none opt
	cp /bin/true opt/app
	printf '[Service]\nType=oneshot\nExecStart=/srv/opt/app\n' >home/.config/systemd/user/app.service
	export HOME=/srv/home XDG_RUNTIME_DIR=/srv/run
	sh -c 'echo $$ >/sys/fs/cgroup/manager/cgroup.procs; exec /lib/systemd/systemd --user' &
	until systemctl --user is-active -q default.target 2>/dev/null; do sleep 1; done
	why '-- systemctl --user start app'
	disown
	kill -9 $!
	rmdir /run/systemd/system
}

example_service() {
	local server

	install -D -m 600 /dev/null www/report.html
	as_nobody busybox httpd -f -p 127.0.0.1:8080 -h www &
	server=$!
	wait_for_port 8080
	watch "-p $server"
	curl -s http://127.0.0.1:8080/report.html >/dev/null
	stop_watching
	kill "$server"
}

example_oom() {
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir /sys/fs/cgroup/batch
	echo 8M >/sys/fs/cgroup/batch/memory.max
	printf '%s\n' '#!/bin/sh' 'echo $$ >/sys/fs/cgroup/batch/cgroup.procs' \
		'dd if=/dev/zero of=/dev/null bs=32M count=1 || exit' >nightly
	chmod +x nightly
	why '-- ./nightly'
}

example_hang() {
	cp /usr/bin/flock backup
	./backup -o app.lock sleep 900 &
	while flock -n app.lock true; do sleep 0.2; done
	why '-- timeout 5 flock app.lock true'
	xargs kill </proc/$!/task/$!/children
}

example_firewall() {
	socat TCP-LISTEN:8080,bind=127.0.0.1,fork,reuseaddr EXEC:true &
	wait_for_port 8080
	nft 'add table inet fw; add chain inet fw in { type filter hook input priority 0; }'
	nft 'add chain inet fw apps; add rule inet fw in jump apps'
	nft 'add rule inet fw apps tcp dport 8080 drop'
	why '-- curl -sS -m 5 http://127.0.0.1:8080/'
	kill $!
}

# The sender's address has no route back, so the reverse path filter drops its packet.
example_drops() {
	modprobe veth
	ip netns add peer
	ip link add v0 type veth peer name v1 netns peer
	sysctl -qw net.ipv4.conf.v0.rp_filter=1
	ip addr add 192.0.2.1/24 dev v0
	ip link set v0 address 02:00:00:00:00:01 up
	ip -n peer addr add 198.51.100.2/24 dev v1
	ip -n peer link set v1 up
	ip -n peer route add default dev v1
	ip -n peer neigh add 192.0.2.1 lladdr 02:00:00:00:00:01 dev v1
	watch "--drops --packet 'udp port 53'"
	echo hello | ip netns exec peer socat -u - UDP:192.0.2.1:53
	stop_watching
	ip netns del peer
}

example_map() {
	mount -t bpf none /sys/fs/bpf
	why '-- bpftool map create /sys/fs/bpf/m type array key 8 value 8 entries 4 name m'
}

example_mtu() {
	modprobe veth
	ip link add v0 type veth peer name v1
	why '-- ip link set v0 mtu 70000'
}

example_freq() {
	cp "$out/profiler" .
	sysctl -qw kernel.perf_event_max_sample_rate=8000
	why '-- ./profiler'
}

example_seek() {
	touch file
	cat >seek <<-'END'
		#!/usr/bin/perl
		open(my $file, "<", "file");
		sysseek($file, 0, $_) for 0, 0, 0, 9, 9;
	END
	chmod +x seek
	why '--all-returns ksys_lseek -- ./seek'
}

example_sigpipe() {
	why "--filter 'sig == 13' tp:signal:signal_generate -- sh -c 'yes | true'"
}

set_up_quota() {
	echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
	mkdir -p /sys/fs/cgroup/batch
	printf '%s\n' '#!/bin/bash' 'echo 500 100000 >/sys/fs/cgroup/batch/cpu.max' >set-quota
	chmod +x set-quota
}

# The examples whose names begin with "cloud" run on a CPU with no LBR.
example_cloud() {
	set_up_quota
	mount -t tmpfs none /usr/lib/debug
	mount -t tmpfs none /usr/src
	why '-- ./set-quota'
}

example_cloud_rerun() {
	set_up_quota
	why '--rerun -- ./set-quota'
}

if [ "${2:-}" = --inside ]; then
	name=$3
	mount -t tmpfs -o mode=755 none /srv
	cd /srv || exit
	ip link set lo up
	"example_$name"
	exit
fi
# A search of PATH is recorded too, and should not name the checkout.
ln -sf "$(command -v perf)" /usr/local/bin/perf
PATH=/usr/local/bin:/usr/sbin:/usr/bin
for name in "${@:2}"; do
	echo "Recording $name"
	unshare -mn "$0" "$out" --inside "$name"
done
exit 0
