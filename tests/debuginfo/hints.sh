#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What each distribution is told to do when lines or statements are missing.

# shellcheck source=tests/debuginfo/lib.sh
. "$(dirname "$0")/lib.sh"
use_recording
mkdir root/etc

# on ID ID_LIKE [ARG...]
on() {
	printf 'NAME="Some Linux"\nID=%s\nID_LIKE="%s"\n' "$1" "$2" >root/etc/os-release
	report "${@:3}"
}

pretend 6.8.0-45-generic '#45-Ubuntu SMP (Ubuntu 6.8.0-45.45-generic 6.8.12)'
on debian ''
has err ": sudo apt install linux-image-$pretended-dbg linux-source-6.8\$" \
	'--debuginfod=https://debuginfod.debian.net .*sudo drops DEBUGINFOD_URLS'
on linuxmint 'ubuntu debian'
has err "ddebs.*: sudo apt install linux-image-$pretended-dbgsym linux-source-6.8.0\$" ubuntu.com
on ubuntu debian -k made/vmlinux
has err '^No source was found' ': sudo apt install linux-source-6.8.0=6.8.0-45.45$'
on fedora ''
has err ": sudo dnf debuginfo-install kernel-$pretended\$" fedoraproject.org
on '"rocky"' 'rhel centos fedora'
has err 'dnf debuginfo-install' '--debuginfod=URL '
on '"amzn"' fedora
has err "sudo yum .* /usr/lib/debug/lib/modules/$pretended/vmlinux\$"
on '"sles"' suse
has err 'sudo zypper .* kernel-genericx*-debuginfo kernel-genericx*-debugsource$'
on arch ''
has err '--debuginfod=https://debuginfod.archlinux.org '
on unheard-of ''
has err 'give -k VMLINUX' '--debuginfod=URL '
lacks err 'To install'

# The user will paste the command.
pretend '6.8.0;reboot;' '#1'
on debian ''
has err '^No vmlinux was found'
lacks err 'To install'
