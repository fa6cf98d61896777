#!/bin/bash
# lbrsnap: a file: target finds its module's debug file below --symfs
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_guest
need_vmlinux
need_dm_mod

# Mounted, and not linked, the vmlinux does not lead to its modules. Only --symfs does.
mkdir -p root/usr/lib/debug
ln -s "$(dirname "$(realpath "$vmlinux")")/../lib" root/usr/lib/debug/lib
: >root/vmlinux
undo() {
	umount "$scratch/root/vmlinux"
}
mount --bind "$vmlinux" root/vmlinux
lbrsnap list --symfs root file:drivers/md/dm-ioctl.c
has out '^int ctl_ioctl\(.*\) @dm_mod$'
