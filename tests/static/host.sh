#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# After guest.sh, which has left a recording and debuginfod's cache in BARE. No server has them now.

# shellcheck source=tests/debuginfo/lib.sh
. "$(dirname "$0")/../debuginfo/lib.sh"
RECORDING=$BARE/tmp/mount.data use_recording
line=$(<"$BARE/tmp/line")
mount --rbind /dev "$BARE/dev"
in_bare=(env -i HOME=/root PATH=/bin LANG=C.UTF-8 /usr/sbin/chroot "$BARE")

test_guests_cache() {
	HOME=$BARE/root report -i perf.data
	has out "^  $line " "$mount_statement"
}

test_debian_tarball() {
	put "$KERNEL/vmlinux" "/usr/lib/debug/boot/vmlinux-$release"
	put "$SOURCE_PACKAGE/usr/src" /usr/src
	report -i perf.data
	has out "^  $line " "$mount_statement"
}

test_views() {
	run 0 "${in_bare[@]}" perf-lbrsnap annotate --stdio -i /tmp/mount.data
	has out "$mount_statement" '\bj[a-z]+ '
}

screen_has() {
	tmux -S socket capture-pane -p | grep -qE "$1"
}

# There is no terminfo either.
test_tui() {
	tmux -S socket -f /dev/null new-session -d -x 120 -y 30 \
		"${in_bare[@]:0:2}" TERM=xterm-256color "${in_bare[@]:2}" perf-lbrsnap report -i /tmp/mount.data
	servers+=("$(tmux -S socket display-message -p '#{pid}')")
	await screen_has 'Snapshots: '
	tmux -S socket send-keys Enter
	await screen_has "$mount_statement"
}

# certify NAME KEY-TYPE [OPTION...]
certify() {
	run 0 openssl req -x509 -nodes -subj "/CN=$1" -keyout "$1.key" -out "$1.pem" -newkey "${@:2}"
}

test_https() {
	local ask=("${in_bare[@]}" perf-lbrsnap report --stdio -i /tmp/mount.data)

	certify root rsa:2048
	certify middle rsa:2048 -CA root.pem -CAkey root.key -addext keyUsage=keyCertSign
	certify localhost ec -pkeyopt ec_paramgen_curve:P-256 -CA middle.pem -CAkey middle.key \
		-addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE
	cat localhost.{key,pem} middle.pem >server.pem
	start_faulty 8443 server.pem
	rm -r "$BARE/root/.cache"

	# This is where SUSE keeps what it trusts.
	mkdir -p "$BARE/etc/ssl"
	cp /etc/ssl/certs/ca-certificates.crt "$BARE/etc/ssl/ca-bundle.pem"
	run 0 "${ask[@]}" --debuginfod=https://localhost:8443/plain
	cat root.pem >>"$BARE/etc/ssl/ca-bundle.pem"
	run 0 "${ask[@]}" --debuginfod=https://127.0.0.1:8443/plain
	# Neither an unknown authority nor another host's certificate is trusted.
	lacks faulty.log GET
	run 0 "${ask[@]}" --debuginfod=https://localhost:8443/plain
	has out "^  $line "
}

test_guests_cache
test_debian_tarball
test_views
test_tui
test_https
