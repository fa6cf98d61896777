#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What is recorded in the guest for the unseen set: unseen-suites.sh PART FOLDER-FROM-BUILD-UNSEEN

# Each program gets an empty folder, and the guest's lasting folders are out of its reach.
alone() {
	# shellcheck disable=SC2016 # for the inner shell
	timeout -s KILL "$1" unshare -mni sh -c \
		'mount -t tmpfs none /tmp && cd /tmp && ip link set lo up; exec "$@"' - "${@:2}"
}

# The lines of tc-tests expect these names, and each expects a clean slate.
run_tc_tests() {
	local line table

	export TC=tc IP=ip DEV1=v0 DEV2=v1 DUMMY=d0 ETH=v0
	while read -r line; do
		ip -force -batch - <<<$'link del v0\nlink del d0\nlink add v0 type veth peer v1
			link add d0 type dummy'
		table=$(grep -oP '(?<=action )\w+' <<<"$line" | head -n 1)
		bash -c "$line; tc actions flush action $table" </dev/null
	done <"$1"
}

exec </dev/null >/dev/null 2>&1
case $1 in
liburing | selftests | libaio)
	for program in "$2/$1"/*; do
		# shellcheck disable=SC2016 # for the inner shell
		alone 8 sh -c 'mkdir testdir; echo test | tee testdir/rwfile testdir/rofile testdir/wofile
			exec "$0"' "$program"
	done ;;
keyutils)
	for test in $(cd "$2" && find keyutils/keyctl -name runtest.sh); do
		# shellcheck disable=SC2016 # for the inner shell
		alone 15 sh -c 'cp -r "$0" . && cd "$1" && AUTOMATED=1 exec bash runtest.sh' \
			"$2/keyutils" "${test%/*}"
	done ;;
network)
	for test in "$2"/network/*.sh; do
		# shellcheck disable=SC2016 # for the inner shell
		alone 70 sh -c 'cp "$0"/* . && exec bash "$1"' "$2/network" "${test##*/}"
	done ;;
tc)
	alone 600 bash -c "$(declare -f run_tc_tests); run_tc_tests $2/tc-tests" ;;
esac
true
