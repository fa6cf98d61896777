# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # the variables are for the tests
# What the tests with a debuginfod share. They run where loopback is the only network, in a guest
# or in a namespace. PUBLISHED is the folder that tests/debuginfo/publish prints.

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$here/../shell/lib/lbrsnap.sh"
unset DEBUGINFOD_URLS DEBUGINFOD_CACHE_PATH XDG_CACHE_HOME
busybox ip link set lo up

server=http://127.0.0.1:8002
# Making /proc/version private fails, since nothing is mounted there.
mount_line='fs/namespace\.c:[0-9]+'
mount_statement='if \(!path_mounted\(path\)\)'

answers() {
	(: <>"/dev/tcp/127.0.0.1/$1") 2>/dev/null
}

# await_server PORT: wait for the server that was last started in the background.
await_server() {
	disown $!
	servers+=($!)
	await answers "$1"
}

# Start elfutils' server, which logs each request in server.log.
start_debuginfod() {
	cp "$PUBLISHED/index.sqlite" .
	TMPDIR=$PWD DEBUGINFOD_CACHE_PATH=$PWD/server-cache \
		debuginfod --passive -d index.sqlite -Z .tar --fdcache-prefetch 0 -v 2>>server.log &
	await_server 8002
}

# start_faulty PORT [CERTIFICATE]
start_faulty() {
	/usr/bin/python3 "$here/faulty-server.py" "$1" "$debug/vmlinux" "$module" "${@:2}" 2>>faulty.log &
	await_server "$1"
}

servers=()
undo() {
	kill "${servers[@]}" 2>/dev/null
}

# For the tests that read RECORDING, with none of this machine's debug files in sight.
use_recording() {
	cp "$RECORDING" perf.data
	release=$(basename "$PUBLISHED"/root/usr/lib/debug/lib/modules/*)
	debug=$PUBLISHED/root/usr/lib/debug/lib/modules/$release
	module=$debug/kernel/drivers/md/dm-mod.ko.debug
	build_id=$(readelf -n "$debug/vmlinux" | sed -n 's/.*Build ID: //p')
	module_line='drivers/md/dm-ioctl\.c:[0-9]+'
	module_statement='_IOC_TYPE\(command\) != DM_IOCTL'
	export HOME=$scratch/home
	start_afresh
}

start_afresh() {
	rm -rf home root
	mkdir home root
}

report() {
	lbrsnap report --stdio --symfs root "$@"
}

# put FILE PATH: link FILE to PATH below root/.
put() {
	mkdir -p "root${2%/*}"
	ln -s "$1" "root$2"
}

# pretend RELEASE BANNER [OPTION...]: make perf.data a recording of that release, which is padded to
# the length of the real one, and compile a vmlinux with its build id and that banner.
pretend() {
	pretended=$(printf '%-*s' ${#release} "$1" | tr ' ' x)
	python3 -c 'import sys; old, new = (arg.encode() for arg in sys.argv[1:])
sys.stdout.buffer.write(sys.stdin.buffer.read().replace(old, new))' "$release" "$pretended" \
		<"$RECORDING" >perf.data
	mkdir -p made/init
	echo "const char linux_banner[] = \"Linux version (gcc (Debian 1.2-3)) $2\";" >made/init/main.c
	(cd made && gcc -g -shared -nostdlib "-Wl,--build-id=0x$build_id" -o vmlinux "${@:3}" init/main.c)
}
