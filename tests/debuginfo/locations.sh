#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Debug files and source where distributions install them, below --symfs.

# shellcheck source=tests/debuginfo/lib.sh
. "$(dirname "$0")/lib.sh"
use_recording
debian_version=$(grep -a -m 1 -oP '# *\d* SMP [A-Z_ ]*Debian \K[^ ]+' "$KERNEL/vmlinux")
upstream=${debian_version%%-*}

# make_tree FOLDER VERSION
make_tree() {
	local major minor patch

	IFS=. read -r major minor patch <<<"$2"
	mkdir -p "$1"
	(cd "$KERNEL/source" && cp --parents kernel/fork.c fs/namespace.c "$OLDPWD/$1")
	printf '\nVERSION = %s\nPATCHLEVEL = %s\nSUBLEVEL = %s\n' "$major" "$minor" "$patch" \
		>"$1/Makefile"
}

# make_tarball NAME SUFFIX VERSION [PACKAGE-VERSION]
make_tarball() {
	rm -rf "root/usr/src" "root/var" "$1"
	make_tree "$1" "$3"
	mkdir -p root/usr/src root/var/lib/dpkg
	tar -caf "root/usr/src/$1.tar.$2" "$1"
	[ $# = 3 ] || printf 'Package: %s\nStatus: install ok installed\nVersion: %s\n\n' \
		linux-base 4.9 "$1" "$4" >root/var/lib/dpkg/status
}

is_shown() {
	has out "$mount_line" "$mount_statement"
	equal notices "$(grep -v '^Unpacking' err)" ''
}

is_withheld() {
	has out "$mount_line"
	lacks out "$mount_statement"
	has err "$1"
}

test_fedora() {
	report --symfs "$PUBLISHED/root"
	is_shown
	has out "$module_line" "$module_statement"
	refused 255 '--symfs: perf.data is not a directory' report --symfs perf.data
}

test_vmlinux_paths() {
	local path

	pretend "$release" '#1'
	for path in /usr/lib/debug/boot/vmlinux-"$release"{,.debug} /boot/vmlinux-"$release" \
		     /usr/lib/debug/usr/lib/modules/"$release"/vmlinux{,.debug} \
		     {/usr,}/lib/modules/"$release"/build/vmlinux \
		     "/usr/lib/debug/.build-id/${build_id:0:2}/${build_id:2}.debug"; do
		start_afresh
		put "$PWD/made/vmlinux" "$path"
		report
		lacks err 'No vmlinux'
	done
}

test_modules() {
	local pack file=root/usr/lib/modules/$release/kernel/dm-mod.ko

	mkdir -p "${file%/*}"
	for pack in xz:xz zstd:zst gzip:gz; do
		"${pack%:*}" -1 <"$KERNEL/debug-modules/kernel/drivers/md/dm-mod.ko" >"$file.${pack#*:}"
		report
		has out "$module_line"
		truncate -s 100000 "$file.${pack#*:}"
		report
		lacks out "$module_line"
	done
}

test_debian_tarball() {
	local name=linux-source-6.12

	put "$KERNEL/vmlinux" "/usr/lib/debug/boot/vmlinux-$release"
	make_tarball $name xz "$upstream" "$debian_version"
	report
	is_shown
	# With no tar to be found, it can only come from the cache.
	run 0 env PATH=/nowhere "$(command -v perf)" lbrsnap report --stdio --symfs root
	is_shown

	# As under 'sudo -E', whose user must still be able to make a ~/.cache. Only root can tell.
	mkdir stranger
	if chown 1 stranger 2>/dev/null; then
		mkdir roots-home
		# shellcheck disable=SC2016 # for the inner shell
		HOME=$PWD/stranger run 0 unshare -m sh -c 'mount --bind roots-home ~root && exec "$@"' - \
			"$(command -v perf)" lbrsnap report --stdio --symfs root
		equal "the other user's home" "$(ls -A stranger)" ''
	fi

	make_tarball $name xz "$upstream" "$upstream-9"
	report
	is_withheld "tar.xz holds Linux $upstream-9, but the recording is of $debian_version"

	make_tarball $name xz 6.12.1
	touch -d yesterday root/usr/src/*.xz
	report
	is_withheld 'tar.xz holds Linux 6.12.1, but'
	equal "unpacked trees" "$(find home -name Makefile | wc -l)" 1

	truncate -s 20000 root/usr/src/*.xz
	report
	is_withheld 'tar.xz could not be unpacked: .*nexpected end'
	equal "unpacked trees" "$(find home -name Makefile | wc -l)" 0

	# A tree that was unpacked before an upgrade does not hide the new tarball.
	make_tarball $name xz "$upstream" "$debian_version"
	make_tree root/usr/src/$name 6.12.1
	report
	is_shown
}

# The tests below use a fake vmlinux, which has no lines to show. So the sign that a report has
# accepted the source is that it prints no notice.
accepts() {
	report -k made/vmlinux
	equal notices "$(grep -v '^Unpacking' err)" ''
}

rejects() {
	report -k made/vmlinux "${@:2}"
	has err "$1"
}

test_debian_6_1() {
	pretend 6.1.0-37-amd64 '#1 SMP PREEMPT_DYNAMIC Debian 6.1.140-1 (2025-05-22)'
	make_tree root/usr/src/linux-source-6.1 6.1.139
	rejects 'holds Linux 6.1.139, but the recording is of 6.1.140-1'
	rejects 'holds Linux 6.1.139' --source-dir root/usr/src/linux-source-6.1
	make_tree root/usr/src/linux-source-6.1 6.1.140
	accepts
}

test_ubuntu() {
	pretend 6.8.0-45-generic '#45-Ubuntu SMP Fri Aug 30 2024 (Ubuntu 6.8.0-45.45-generic 6.8.12)'
	make_tarball linux-source-6.8.0 bz2 6.8.12 6.8.0-47.47
	rejects 'holds Linux 6.8.0-47.47, but the recording is of 6.8.0-45.45,'
	make_tarball linux-source-6.8.0 bz2 6.8.12 6.8.0-45.45
	accepts
}

test_frozen_version() {
	local tree=/usr/src/debug/kernel-5.14.0-427.el9/linux-5.14.0-427.el9.x86_64

	pretend 5.14.0-427.el9.x86_64 '#1 SMP' "-fdebug-prefix-map=$PWD/made=$tree"
	make_tree root/usr/src/linux 5.14.0
	make_tree "root${tree//427/503}" 5.14.0
	rejects '^No source was found'
	make_tree "root$tree" 5.14.0
	rm "root$tree/Makefile"
	accepts
}

for test in fedora modules debian_tarball vmlinux_paths debian_6_1 ubuntu frozen_version; do
	start_afresh
	"test_$test"
done
