# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# An image grows past the limit on the size of files.
ulimit -c 0
"$@" sh -c 'ulimit -f 8; dd if=/dev/zero of=big.img bs=8k count=2 && echo done'
