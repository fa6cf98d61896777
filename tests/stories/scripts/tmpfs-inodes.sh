# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A tmpfs has room for data, but the inodes that its nr_inodes option allows are used up.
mkdir sessions incoming; mount -t tmpfs -o size=32M,nr_inodes=12 none sessions; touch incoming/s{1..20}
cd sessions || exit
"$@" cp -r ../incoming .
