# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# root writes to another user's file in a sticky directory.
echo 2 >/proc/sys/fs/protected_regular
mkdir -m 1777 t
touch t/f
chown 1234 t/f
"$@" sh -c "echo x >t/f"
echo 0 >/proc/sys/fs/protected_regular
