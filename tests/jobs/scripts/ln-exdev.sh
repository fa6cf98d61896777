# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A hard link crosses a bind mount.
mkdir a b
echo x >a/f
mount --bind b b
"$@" ln a/f b/f
