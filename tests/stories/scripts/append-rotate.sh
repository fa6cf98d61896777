# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# root empties a log that has the append-only flag.
modprobe loop; truncate -s 8M img; mkfs.ext4 -q img; mkdir log; mount -o loop img log
seq 100 >log/audit.log; chattr +a log/audit.log
"$@" bash -c 'cp log/audit.log log/saved.1 && truncate -s 0 log/audit.log'
