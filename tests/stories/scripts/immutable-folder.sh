# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# root edits a file in place, but its folder is immutable, so the temporary file cannot be made.
modprobe loop; truncate -s 8M img; mkfs.ext4 -q img; mkdir etc; mount -o loop img etc
mkdir etc/sites-enabled; echo 'listen 80' >etc/sites-enabled/default; chattr +i etc/sites-enabled
"$@" sed -i s/80/8080/ etc/sites-enabled/default
