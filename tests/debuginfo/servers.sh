#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# --debuginfod, against elfutils' own server and against a faulty one.

# shellcheck source=tests/debuginfo/lib.sh
. "$(dirname "$0")/lib.sh"
use_recording
start_debuginfod
faulty=http://127.0.0.1:8003
start_faulty 8003
cached=home/.cache/debuginfod_client/$build_id

is_complete() {
	has out "$mount_line" "$mount_statement" "$module_line" "$module_statement"
	equal notices "$(grep -v '^Fetching' err)" ''
}

is_bare() {
	has out 'path_mount\+0x'
	lines 1 err '^No vmlinux was found'
}

test_consent() {
	DEBUGINFOD_URLS=$server report
	is_bare
	perf config "lbrsnap.debuginfod=$server"
	DEBUGINFOD_URLS=$server report --no-debuginfod
	is_bare
	lacks server.log ' GET '
	equal "the cache" "$(ls -A home)" .perfconfig

	report
	is_complete
	start_afresh
	report --debuginfod
	has err 'DEBUGINFOD_URLS is empty, and sudo drops it'
}

test_fetch_and_cache() {
	: >server.log
	DEBUGINFOD_URLS=$server report --debuginfod
	is_complete
	lines 2 server.log ' GET .*/debuginfo 200 '
	# The two files that are shown, and up to three headers with inline functions in them.
	lines 2-5 server.log ' GET .*/source/'

	: >server.log
	report
	is_complete
	report "--debuginfod=$server"
	is_complete
	lacks server.log ' GET .* 200 '

	mv home/.cache/debuginfod_client elsewhere
	DEBUGINFOD_CACHE_PATH=$PWD/elsewhere report
	is_complete
	mv elsewhere home/.debuginfod_client_cache
	report
	is_complete
}

test_perf_cache() {
	mkdir -p "home/.debug/.build-id/${build_id:0:2}/${build_id:2}"
	ln -s "$debug/vmlinux" "home/.debug/.build-id/${build_id:0:2}/${build_id:2}/elf"
	: >server.log
	report "--debuginfod=$server"
	is_complete
	lacks server.log "$build_id/debuginfo"
}

test_missing_then_found() {
	report "--debuginfod=$faulty/missing"
	is_bare
	has err "^$faulty/missing does not have this kernel's debug file"
	report "--debuginfod=$faulty/missing $server"
	is_complete
}

test_wrong_build() {
	report "--debuginfod=$faulty/wrong"
	is_bare
	has err "sent a file that is not this kernel's debug file"
	[ ! -e "$cached/debuginfo" ] || fail "the wrong file stays in the cache"
}

test_down() {
	report --debuginfod=http://127.0.0.1:8004
	is_bare
	lines 1 err '^Cannot fetch .* from http://127.0.0.1:8004: Connection refused'
}

test_stall() {
	: >faulty.log
	DEBUGINFOD_TIMEOUT=1 DEBUGINFOD_RETRY_LIMIT=0 report "--debuginfod=$faulty/stall"
	is_bare
	has err 'stalled while sending .*DEBUGINFOD_TIMEOUT'
	# The module is not asked for.
	lines 1 faulty.log GET
}

test_interrupt() {
	local status=0

	: >faulty.log
	env --default-signal perf lbrsnap report --stdio --symfs root "--debuginfod=$faulty/stall" \
		>out 2>err &
	await says faulty.log GET
	kill -INT $!
	wait $! || status=$?
	equal status $status 130
	equal "half a file" "$(find home -name 'debuginfo*' -type f -size +0)" ''
}

test_progress() {
	report "--debuginfod=$faulty/slow"
	lines 1 err '^Fetching the debug file of the kernel\.\.\.$'
	rm -r home/.cache
	script -qec "PERF_PAGER=cat perf --no-pager lbrsnap report --stdio --symfs root \
		--debuginfod=$faulty/slow" terminal >/dev/null </dev/null
	has terminal 'Fetching the debug file of the kernel: [0-9]+ of 3[0-9]{2} MB'
}

# The faulty server has only the kernel's debug file, as a real one has for Debian's kernels.
test_lacks_source() {
	mkdir root/etc
	echo ID=debian >root/etc/os-release
	report "--debuginfod=$faulty/plain"
	has out "$mount_line"
	has err 'does not have a source file' 'sudo apt install linux-source-6.12=6.12.[0-9]+-' \
		'not the debug file of dm_mod'
}

test_consent
for test in fetch_and_cache perf_cache missing_then_found wrong_build down stall interrupt \
	    progress lacks_source; do
	start_afresh
	"test_$test"
done
